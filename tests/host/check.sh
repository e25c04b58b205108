#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle check and replay from the host: refusals, VMs, jobs, and stored files.
# shellcheck disable=SC2016 # the scenarios expand their own variables
. selftests/lib/tap.sh
. selftests/lib/verdict.sh
. selftests/lib/interrupt.sh

unsynced=(--run 'echo x >file; echo saved' --verify '! test -s "$FICKLE_ACKS" || test -s file')

refused()
{
	expect_status 2 fickle "${@:2}"
	expect_contains "$err" "$1"
	expect_equal "$(wc -l <<<"$err")" 1
}

wrong_usage_gets_one_line()
{
	refused 'no run command' check
	refused 'no verify command' check --run :
	refused 'No such file' check nowhere
	refused 'not a folder' check examples/sqlite-full/run
	refused 'no program named run' check examples
	refused 'no such user' check "${unsynced[@]}" --user nobody-at-all
	refused 'K from 1 to N' check "${unsynced[@]}" --shard 0/2
	refused 'K from 1 to N' check "${unsynced[@]}" --shard 3/2
	refused 'EIO or ENOSPC' check "${unsynced[@]}" --errno eio,eperm
	refused 'power of two' check "${unsynced[@]}" --unit 1000
	refused 'too small for xfs' check "${unsynced[@]}" --fs ext4,xfs --size 64M
	refused 'is empty' check --run : --verify ''
	refused 'given twice' check "${unsynced[@]}" --fs ext4 --fs xfs
	refused 'given twice' check "${unsynced[@]}" --errno eio --errno enospc
	refused zfs check "${unsynced[@]}" --fs zfs
	refused 'give --recording' check "${unsynced[@]}" --record-only
	refused Makefile check "${unsynced[@]}" --baseline Makefile
	refused 'cannot hold the report' check "${unsynced[@]}" --out Makefile/out
}

a_damaged_finding_is_refused_before_any_vm()
{
	head -c 5000 tests/fixtures/finding-1.fickle >"$scratch/short"
	refused truncated replay "$scratch/short"
	refused "not a finding's file" replay tests/fixtures/report-1.json
	refused 'a recording, not a finding' replay tests/fixtures/recording-1/*.recording
	refused 'not a file' replay tests
}

findings_of_format_1_replay()
{
	expect_status 1 fickle replay tests/fixtures/finding-1.fickle
	expect_contains "$out" 'file is lost'
	expect_status 0 fickle replay tests/fixtures/finding-1.fickle --verify 'test ! -e file'
	expect_status 1 fickle replay tests/fixtures/finding-1-live.fickle
	expect_contains "$out" 'run again'
}

a_shell_opens_in_the_state()
{
	out=$(SHELL=/bin/sh fickle replay tests/fixtures/finding-1.fickle --shell \
		<<<'echo "[$(ls)] [$(cat "$FICKLE_ACKS")]"')
	expect_contains "$out" '[] [saved]'
}

# The stored run wrote "then"; today's writes "now".
a_recording_of_format_1_is_explored()
{
	cp -r tests/fixtures/recording-1 "$scratch/recording"
	WORD=now expect_status 1 fickle check --fs ext4 --size 16M --faults power --runs undisturbed \
		--recording "$scratch/recording" --run 'echo $WORD >file; sync file; echo saved' \
		--verify '! grep -s then file'
	expect_contains "$out" '| then'
}

# check_unsynced FOLDER FLAG...
check_unsynced()
{
	local report=$scratch/$1/report.json

	expect_status 1 fickle check --fs ext4 "${unsynced[@]}" --faults power --runs undisturbed,metadata-first \
		--out "$scratch/$1" "${@:2}"
	expect_equal "$(jq -r '.findings[].key' "$report")" ext4/power/data-loss/file-not-synced:file
	expect_equal "$(cd "$scratch/$1" && echo *.fickle)" "$(jq -r '.findings[].replay' "$report")"
	jq -e '.extra.states_per_second > 0 and .extra.first_finding_seconds > 0' "$report"
}

jobs_give_one_report_and_one_file_for_each_finding()
{
	check_unsynced out --jobs 2
}

# Counts compare only within one recording: a write in the same clock tick as the file's creation
# leaves mtime alone, and so that run has a journal commit fewer.
jobs_try_the_same_states_as_one()
{
	local counts='[.format, .verdict, .seed, .tried, .skipped, [.findings[] | .key, .states]]'

	check_unsynced two --recording "$scratch/runs" --jobs 2
	check_unsynced one --recording "$scratch/runs"
	expect_equal "$(jq -c "$counts" "$scratch/two/report.json")" \
		"$(jq -c "$counts" "$scratch/one/report.json")"
}

an_emulated_guest_is_ready_for_speed()
{
	FICKLE_ACCEL=tcg expect_verdict none --fs ext4 --faults power --max-states 1 \
		--kernel "$FICKLE_KERNEL" --run 'test $(nproc) = 1 && for n in $(seq 200); do echo >$n; done' \
		--verify 'grep "^cpu1 [1-9]" /proc/stat && ! grep crc32c_intel /proc/modules && ! grep cx16 /proc/cpuinfo'
}

a_killed_check_leaves_no_recording()
{
	local pid

	TMPDIR=$scratch fickle check --fs ext4 "${unsynced[@]}" --run 'sleep 1000' --jobs 2 &
	pid=$!
	until pgrep -P "$pid" >/dev/null; do sleep 0.1; done
	compgen -G "$scratch/fickle-check-*"
	kill -KILL "$pid"
	timeout 60 sh -c 'while test -e "$0"/fickle-check-*; do sleep 0.1; done' "$scratch"
}

a_dead_vm_is_inconclusive()
{
	expect_status 3 fickle check --fs ext4 --run 'echo c >/proc/sysrq-trigger' --verify : --out "$scratch" \
		--kernel "$FICKLE_KERNEL"
	expect_contains "$out" 'INCONCLUSIVE: the VM died'
	expect_equal "$(jq -r .verdict "$scratch/report.json")" inconclusive
}

tap_test wrong_usage_gets_one_line
tap_test a_damaged_finding_is_refused_before_any_vm
tap_test findings_of_format_1_replay
tap_test a_shell_opens_in_the_state
tap_test a_recording_of_format_1_is_explored
tap_test jobs_give_one_report_and_one_file_for_each_finding
tap_test jobs_try_the_same_states_as_one
tap_test an_emulated_guest_is_ready_for_speed
tap_test a_killed_check_leaves_no_recording
tap_test an_interrupted_check_keeps_its_finding INT
tap_test a_dead_vm_is_inconclusive
tap_done
