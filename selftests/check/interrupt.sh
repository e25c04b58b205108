#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# SIGINT and SIGTERM end check and check-loop with a report of what they have found.
# test-tags: default-kernel
# shellcheck disable=SC2016 # the scenarios expand their own variables
# shellcheck source=selftests/lib/check.sh
. "${0%/*}/../lib/check.sh"
# shellcheck source=selftests/lib/interrupt.sh
. "$selftests/lib/interrupt.sh"

an_interrupted_check_is_no_pass_and_restores_the_kernel()
{
	local setting=/proc/sys/vm/dirty_expire_centisecs before

	before=$(cat "$setting")
	export MARKS=$scratch
	expect_status 3 interrupt_check INT '] [1-9]' --verify true
	jq -e '.verdict == "inconclusive" and .incomplete and .tried > 0' "$scratch/report.json"
	expect_equal "$(cat "$setting")" "$before"
}

# an_interrupted_check_loop_reports STATUS FILTER: the program stalls in its second case.
an_interrupted_check_loop_reports()
{
	export MARKS=$scratch
	expect_status "$1" interrupt INT fickle check-loop --case plain,burst --patience 10m \
		--out "$scratch" -- sh -c \
		'mkdir "$MARKS/first" || { touch "$MARKS/waiting"; sleep 1000; }; exec $0' "$2"
	jq -e '.incomplete == "interrupted by SIGINT"' "$scratch/report.json"
	[ "$1" != 1 ] || test -s "$scratch/plain-wrong-bytes.loop"
}

tap_test an_interrupted_check_keeps_its_finding TERM
tap_test an_interrupted_check_is_no_pass_and_restores_the_kernel
tap_test an_interrupted_check_loop_reports 1 'tr a b'
tap_test an_interrupted_check_loop_reports 3 cat
tap_done
