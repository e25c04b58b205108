#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each timing and each family finds its own kind of mistake, and lets the fixed twin pass.
# test-tags: default-kernel
# shellcheck disable=SC2016 # the scenarios expand their own variables
# shellcheck source=selftests/lib/check.sh
. "${0%/*}/../lib/check.sh"

mistakes=$selftests/check/helpers/mistakes
once=(--faults fsync --lasting once --errno eio)

# check_case STATUS 'CASE MANNER [ENGINE]' ARGUMENT...
check_case()
{
	check "$1" --setup "exec '$mistakes' setup" --run "exec '$mistakes' $2" \
		--verify "exec '$mistakes' ${2%% *} verify" --fs "$fs" -j 1 --max-states 16 \
		--out "$scratch/out" "${@:3}"
}

# The last check's finding with this cause recurs.
expect_cause()
{
	local file

	file=$(jq -r --arg cause "$1" 'first(.findings[] | select(.extra.cause == $cause)).replay' \
		"$scratch/out/report.json")
	[ -n "$file" ] || fail "no finding has the cause $1: $out"
	local out
	expect_status 1 fickle replay "$scratch/out/$file"
	expect_contains "$out" RECURRED
}

# pair 'CASE [ENGINE]' CAUSE ARGUMENT...: leaves the report on the mistake in $out.
pair()
{
	local name engine

	read -r name engine <<<"$1"
	check_case none "$name right $engine" "${@:3}"
	check_case 1 "$name wrong $engine" "${@:3}"
	expect_cause "$2"
}

a_record_of_two_writes_is_cut_between_them()
{
	local flags=(--faults power --fs "$fs" -j 1 --max-states 12 --out "$scratch/out"
		--verify 'test ! -s log || grep -qx aaabbb log')

	check none "${flags[@]}" --run 'printf "aaabbb\n" >>log; sync log .; echo ok'
	check 1 "${flags[@]}" --run 'printf aaa >>log; printf "bbb\n" >>log; sync log .; echo ok'
	expect_cause cut-between-calls
}

a_later_file_is_written_back_first()
{
	pair two-files writes-not-ordered --faults power --runs mixed
}

part_of_a_large_write_is_written_back()
{
	pair large-write torn-write --faults power --runs in-order
}

writes_through_io_uring_are_written_back()
{
	pair 'steps uring' cut-between-calls --faults power --runs in-order
}

stores_to_a_mapping_are_written_back()
{
	pair stores file-not-synced --faults power --runs data-first
}

a_request_stays_in_flight()
{
	pair "early-ack $1" ack-before-completion --faults power --runs in-flight
}

requests_complete_in_any_order()
{
	pair "$1 $2" requests-not-ordered --faults power --runs in-flight
}

a_failed_flush_loses_cached_writes()
{
	pair flush-again ack-after-failed-sync "${once[@]}" --kind flush --cache kept
	expect_contains "$out" 'the disk dropped the data'
}

a_failed_write_lands_in_part()
{
	pair no-change ack-after-failed-sync "${once[@]}" --kind data --cache kept
	expect_contains "$out" 'after 8 KiB of it had landed'
}

a_write_fails_in_the_background()
{
	pair sync-all write-error-not-collected "${once[@]}" --kind background --cache evicted
	expect_contains "$out" 'in background writeback'
}

the_power_goes_while_a_program_handles_an_error()
{
	pair all-again truncated-in-place "${once[@]}" --kind data --cache kept
}

a_fault_ends_at_the_failed_sync()
{
	local flags=(--faults fsync --kind data --errno eio --cache kept)

	check_case none "try-twice right $1" "${flags[@]}" --lasting until-sync
	check_case 1 "try-twice right $1" "${flags[@]}" --lasting forever
}

eviction_takes_mapped_pages()
{
	check_case none 'dirty-again wrong' "${once[@]}" --kind data --cache kept
	pair dirty-again ack-after-failed-sync "${once[@]}" --kind data --cache evicted-running
}

eviction_takes_the_inode_and_its_error()
{
	local flags=("${once[@]}" --kind background --run 'echo new 1<>data' --verify 'sync data')

	check_case 1 none "${flags[@]}" --cache kept
	check_case none none "${flags[@]}" --cache evicted
}

# Within one boot, data that was never synced can be trusted.
a_cut_brings_a_new_boot_id()
{
	local id=/proc/sys/kernel/random/boot_id
	local flags=("${undisturbed[@]}" --run "cat $id >first; sync first; echo x >second; echo ok")
	local saved='test ! -s "$FICKLE_ACKS" || test -s second'

	check_case 1 none "${flags[@]}" --verify "$saved"
	check_case none none "${flags[@]}" --verify "$saved || ! cmp first $id"
}

a_full_filesystem_fails_a_write_or_shortens_it()
{
	pair save-much write-error-ignored --faults space
	expect_contains "$out" ENOSPC
	expect_cause short-write-ignored
}

a_read_fails()
{
	pair copy read-error-ignored --faults read
	expect_contains "$out" 'could not be read'
	expect_lacks "$out" 'Finding 2'
}

a_restart_follows_a_kill()
{
	pair skip-done recovery-trusts-unsynced-data --faults restart
}

a_restart_follows_a_failed_sync()
{
	pair sync-done recovery-trusts-unsynced-data --faults restart
	expect_contains "$out" 'and run stopped'
}

a_run_that_cannot_start_twice_is_inconclusive()
{
	check_case 3 none --faults restart --verify : --run 'set -eC; echo x >once; sync once'
	expect_contains "$out" 'run cannot start twice'
	check_case none none --faults restart --verify : --run 'set -e; echo x >once; sync once'
}

fs=${FS:-ext4}
tap_test a_record_of_two_writes_is_cut_between_them
tap_test a_later_file_is_written_back_first
tap_test part_of_a_large_write_is_written_back
tap_test writes_through_io_uring_are_written_back
tap_test stores_to_a_mapping_are_written_back
for engine in aio uring poll-aio poll-uring; do
	tap_test a_request_stays_in_flight $engine
done
tap_test requests_complete_in_any_order two-requests aio
tap_test requests_complete_in_any_order two-requests uring
tap_test requests_complete_in_any_order sleep-between aio
tap_test requests_complete_in_any_order work-between uring
tap_test a_failed_flush_loses_cached_writes
tap_test a_failed_write_lands_in_part
tap_test a_write_fails_in_the_background
tap_test the_power_goes_while_a_program_handles_an_error
for engine in sync aio uring; do
	tap_test a_fault_ends_at_the_failed_sync $engine
done
tap_test eviction_takes_mapped_pages
tap_test eviction_takes_the_inode_and_its_error
tap_test a_cut_brings_a_new_boot_id
tap_test a_full_filesystem_fails_a_write_or_shortens_it
tap_test a_read_fails
tap_test a_restart_follows_a_kill
tap_test a_restart_follows_a_failed_sync
tap_test a_run_that_cannot_start_twice_is_inconclusive
tap_done
