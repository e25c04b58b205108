#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Short writes, stores without room, failed copies and lost errors on real filesystems.
# test-tags: slow default-kernel
# shellcheck source=selftests/lib/check.sh
. "${0%/*}/../lib/check.sh"
# shellcheck source=selftests/lib/careless.sh
. "$selftests/lib/careless.sh"

careless=$selftests/check/helpers/careless

fat_is_full_at_the_default_size()
{
	fs=vfat twins append short-write-ignored --faults space --size 4G
}

fs=ext4
tap_test a_write_of_just_over_a_block_comes_back_short
tap_test a_store_into_a_hole_gets_sigbus
tap_test a_copy_cannot_read copy_file_range
tap_test an_error_goes_with_its_inode
tap_test each_file_that_was_open_hears_of_an_error
tap_test fat_is_full_at_the_default_size
tap_done
