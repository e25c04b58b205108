#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle check on workloads that are big, long or slow.
# test-tags: slow timeout=3000
# shellcheck disable=SC2016 # the scenarios expand their own variables
. selftests/lib/tap.sh

# check_some STATUS ARGUMENT...: two timings and a fault, so that several big runs are made.
check_some()
{
	expect_status "$1" fickle check --fs ext4 --jobs 1 --faults power,fsync --runs undisturbed,data-first \
		--max-states 34 --out "$scratch" "${@:2}"
	echo "$out"
	jq -e '.tried > 2 and .skipped > 0' "$scratch/report.json"
}

a_gibibyte_is_checked()
{
	check_some 0 \
		--run 'for n in 1 2 3 4 5 6 7 8; do
			dd if=/dev/zero of=$n bs=1M count=128 conv=fsync status=none && echo $n || exit
		done' \
		--verify 'for n in $(cat "$FICKLE_ACKS"); do
			test $(stat -c %s $n) = 134217728 || exit
		done'
}

a_hundred_thousand_lines_are_checked()
{
	check_some 1 --setup ': >log' \
		--run 'exec perl -MIO::Handle -e "\$| = 1; open F, q(>>log); F->autoflush;
			for (1 .. 100000) { print F qq(\$_\n); F->sync if \$_ % 1000 == 1; print qq(\$_\n) }"' \
		--verify 'test $(wc -l <log) -ge $(wc -l <"$FICKLE_ACKS")'
	expect_equal "$(jq '[.findings[].acks_total] | max' "$scratch/report.json")" 100000
}

a_run_past_the_default_limit_is_refused()
{
	expect_status 2 fickle check --fs ext4 --run 'exec dd if=/dev/zero of=file bs=1M oflag=direct' \
		--verify : --run-timeout 20m
	expect_contains "$err" "more than the log's limit of 1.5 GiB"
}

a_slow_recovery_is_not_a_hang()
{
	expect_status 0 fickle check --fs ext4 --run 'echo x >file' --verify 'test -e file || sleep 12' \
		--faults power --runs undisturbed
}

# It hangs for a dozen different contents, and loses the second file.
a_hang_leaves_time_for_other_findings()
{
	expect_status 1 fickle check --fs posix --faults power --budget 60s --jobs 1 --setup 'echo >a; echo >b' \
		--run 'for n in $(seq 12); do echo $n >>a; done; echo end >>a; sync a; echo x >b; echo saved' \
		--verify 'grep -q end a || ! grep -q . a || sleep 1000; ! test -s "$FICKLE_ACKS" || grep x b'
	expect_contains "$out" '(hang)'
	expect_contains "$out" '(data-loss)'
}

tap_test a_gibibyte_is_checked
tap_test a_hundred_thousand_lines_are_checked
tap_test a_run_past_the_default_limit_is_refused
tap_test a_slow_recovery_is_not_a_hang
tap_test a_hang_leaves_time_for_other_findings
tap_done
