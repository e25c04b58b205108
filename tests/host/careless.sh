#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The model's full disks, failed reads and write errors.
# shellcheck disable=SC2016 # the scenarios expand their own variables
. selftests/lib/check.sh
. selftests/lib/careless.sh

careless=$BUILD/selftests/check/helpers/careless

room_that_was_reserved_stays()
{
	twins write-reserved write-error-ignored --faults space
}

room_that_setup_reserved_stays()
{
	local flags=(--faults space --run "echo x >other; exec '$careless' store-reserved right"
		--verify '[ "$(tr -cd n <data | wc -c)" != 4096 ]')

	careless 1 none "${flags[@]}" --setup 'truncate -s 5000 data'
	careless 0 none "${flags[@]}" --setup 'fallocate -l 5000 data'
}

a_small_append_finds_no_room()
{
	local flags=(--faults space --setup 'echo old >data' --verify 'test ! -s "$FICKLE_ACKS" || grep -q x data')

	careless 1 none "${flags[@]}" --run 'echo x >>data; sync data && echo saved'
	careless 0 none "${flags[@]}" --run 'echo x >>data && sync data && echo saved'
}

an_error_is_not_lost_by_default()
{
	careless 0 'reopen wrong' --faults fsync
}

a_script_can_always_be_read()
{
	careless 0 none --faults read --run 'sh save && echo saved' \
		--setup 'echo x >source; echo "cp source data && sync data ." >save'
}

fs=posix
tap_test a_write_of_just_over_a_block_comes_back_short
tap_test a_store_into_a_hole_gets_sigbus
for call in copy_file_range sendfile splice; do
	tap_test a_copy_cannot_read $call
done
tap_test an_error_goes_with_its_inode
tap_test an_error_is_not_lost_by_default
tap_test each_file_that_was_open_hears_of_an_error
tap_test room_that_was_reserved_stays
tap_test room_that_setup_reserved_stays
tap_test a_small_append_finds_no_room
tap_test a_script_can_always_be_read
tap_done
