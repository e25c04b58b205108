#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The model's tested fix holds on a real filesystem.
# test-tags: slow
. selftests/lib/tap.sh
. tests/host/lib/model.sh
. tests/host/lib/fix.sh

the_fix_works_on_ext4()
{
	find_fix --seed 2
	check_source 1 "$scratch/bare.c" --fs ext4 --max-states 2
	check_source 0 "$scratch/fixed.c" --fs ext4 --max-states 40
}

tap_test the_fix_works_on_ext4
tap_done
