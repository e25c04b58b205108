#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Both fault families on each filesystem, on every kernel.
# shellcheck disable=SC2016 # the scenarios expand their own variables
# shellcheck source=selftests/lib/check.sh
. "${0%/*}/../lib/check.sh"

a_lost_record_is_caught_and_replayed()
{
	check_records 1 'buffered careless' --fs "$1" "${undisturbed[@]}" --max-states 1 \
		--out "$scratch"
	expect_contains "$out" 'file not synced: data'
	expect_status 1 fickle replay "$scratch/$1"-data-loss-*.fickle
	expect_contains "$out" 'record 1 is lost'
}

an_ignored_error_is_caught_once_the_cache_is_evicted()
{
	check_records 1 'buffered deaf 1' --fs "$1" "${one_write[@]}" --cache evicted
	expect_contains "$out" 'acknowledged after a failed sync: data'
	expect_contains "$out" 'data, 4 KiB at offset 0: failed'
	expect_contains "$out" 'with the page cache evicted.'
}

a_careful_program_passes()
{
	check_records none 'buffered careful' --fs "$1" --max-states 12
	expect_contains "$out" "pass $1/power"
	expect_contains "$out" "pass $1/fsync"
	expect_lacks "$out" warning
}

for fs in ext4 xfs btrfs; do
	tap_test a_lost_record_is_caught_and_replayed $fs
	tap_test an_ignored_error_is_caught_once_the_cache_is_evicted $fs
	tap_test a_careful_program_passes $fs
done
tap_done
