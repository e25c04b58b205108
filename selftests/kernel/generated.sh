#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# check-kernel passes sound subjects, and catches those that options make unsound.
# shellcheck source=selftests/lib/tap.sh
. "${0%/*}/../lib/tap.sh"

# check STATUS ARGUMENT...
check()
{
	expect_status "$1" fickle check-kernel --budget 1h --out "$scratch/out" "${@:2}"
}

query()
{
	jq -r "$1" "$scratch/out/report.json"
}

# This is also the test of the model, which must allow all that they leave.
passes()
{
	check 0 --max-workloads "$2" "$1"
	expect_equal "$(query "[.tried, .extra.states >= $2] | join(\" \")")" "$2 true"
}

# has_one_known_fault SUBJECT COUNT PATTERN: a longer run may meet the fault that current kernels
# have in its syncfs. PATTERN is for the workload, a colon and the title.
has_one_known_fault()
{
	fickle check-kernel --budget 1h --out "$scratch/out" --max-workloads "$2" "$1" || [ $? != 2 ]
	expect_equal "$(query "[.tried, .extra.states >= $2] | join(\" \")")" "$2 true"
	expect_equal "$(query '.findings[] | "\(.extra.workload): \(.title)"' | grep -Ev "$3")" ""
}

a_missing_flush_is_found_shrunk_and_replayed()
{
	check 1 --max-workloads 2 -o barrier=0 ext4
	expect_contains "$out" 'which was synced'
	expect_equal "$(query '.findings[0].events | length')" 2
	expect_status 1 fickle replay "$scratch/out/ext4-lost-write.workload"
	expect_contains "$out" 'which was synced'
}

# The script ends with the first byte of the file: 72 before the write, and 41 after.
a_reproducer_loses_only_what_was_not_flushed()
{
	check 1 --workload 'write a 0 4096; fdatasync a' -o barrier=0 ext4
	expect_status 0 unshare -m bash "$scratch/out/ext4-lost-fdatasync.sh"
	expect_contains "$out" '0000000 72'
	sed -i s/,barrier=0// "$scratch/out/ext4-lost-fdatasync.sh"
	expect_status 0 unshare -m bash "$scratch/out/ext4-lost-fdatasync.sh"
	expect_contains "$out" '0000000 41'
}

# The overwrite goes to a block that the disk still has at 4096.
a_write_behind_an_unsaved_collapse_is_no_finding()
{
	check 0 --workload 'rmdir d; collapse a 0 4096; write-sync a 0 4096' ext4
}

a_failed_write_fires()
{
	check 0 --workload 'write a 0 4096; fail 1; fsync a' ext4
	expect_equal "$(query .extra.failed_writes)" 1
}

damage_that_fsck_reports_is_a_finding_and_the_reproducer_runs()
{
	printf '#!/bin/sh\necho broken\nexit 4\n' >"$scratch/e2fsck"
	chmod +x "$scratch/e2fsck"
	PATH=$scratch:$PATH check 1 --workload 'write b 0 4096; fsync b' ext4
	expect_contains "$out" 'fsck finds damage'
	PATH=$scratch:$PATH expect_status 4 unshare -m bash "$scratch/out/ext4-fsck-write.sh"
	expect_contains "$out" broken
}

transcripts_repeat_and_a_change_is_found()
{
	check 0 --max-workloads 60 epoll io_uring
	cp "$scratch/out/report.json" "$scratch/old.json"
	check 0 --max-workloads 60 --baseline "$scratch/old.json" epoll io_uring
	sed -i 's/feed: 0/feed: 1/' "$scratch/old.json"
	check 1 --max-workloads 60 --baseline "$scratch/old.json" epoll
	expect_equal "$(query '.findings[].key')" epoll/changed-feed
	expect_status 1 fickle replay "$scratch/out/epoll-changed-feed.workload"
}

tap_test passes ext4 8
tap_test a_missing_flush_is_found_shrunk_and_replayed
tap_test a_failed_write_fires
tap_test a_write_behind_an_unsaved_collapse_is_no_finding
tap_test transcripts_repeat_and_a_change_is_found
if [ -n "${FICKLE_TEST_ALL-}" ]; then
	tap_test damage_that_fsck_reports_is_a_finding_and_the_reproducer_runs
	tap_test a_reproducer_loses_only_what_was_not_flushed
	tap_test has_one_known_fault ext4 200 'fail .*syncfs.*: a power cut undoes'
	tap_test has_one_known_fault xfs 100 'syncfs.*: a power cut undoes "write.* at byte'
fi
tap_done
