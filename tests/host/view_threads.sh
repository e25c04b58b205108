#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle check --view, where several threads work at once. With no VM.
# shellcheck disable=SC2016 # the commands expand their own variables
. selftests/lib/command.sh

where=(--fs posix --jobs 1 --setup 'printf old | tee a b' --view 'grep . a b')
writers=$BUILD/tests/host/helpers/two_writers

work_in_flight_is_not_demanded()
{
	check 0 --faults power --run "$writers"
}

an_error_that_ends_all_threads_is_no_finding()
{
	check 3 --faults fsync --run "$writers"
	expect_contains "$out" 'INCONCLUSIVE: give --verify'
}

work_that_was_acknowledged_is()
{
	check 1 --faults power --run "$writers careless $1"
	expect_contains "$out" "file not synced: $1"
	expect_contains "$out" 'FAIL: 1 finding'
}

one_printer_for_two_writers_needs_verify()
{
	check 3 --faults power --run "$writers one-printer"
	expect_contains "$out" 'INCONCLUSIVE: give --verify'
}

commands_in_a_row_are_no_threads()
{
	check 1 --faults power \
		--run 'for f in a b; do printf new | dd of=$f conv=notrunc; echo $f; sync $f; done'
	expect_contains "$out" 'FAIL: 2 findings'
	expect_lacks "$out" 'give --verify'
}

tap_test work_in_flight_is_not_demanded
tap_test an_error_that_ends_all_threads_is_no_finding
tap_test work_that_was_acknowledged_is a
tap_test work_that_was_acknowledged_is b
tap_test one_printer_for_two_writers_needs_verify
tap_test commands_in_a_row_are_no_threads
tap_done
