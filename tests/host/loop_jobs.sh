#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# check-loop reports the same with any number of jobs.
. selftests/lib/tap.sh

helpers=$BUILD/selftests/loop/helpers

# outcome STATUS JOBS MISTAKE CASES: prints all of the report that is not a time or a trace.
outcome()
{
	expect_status "$1" fickle check-loop --jobs "$2" --case "$4" --max-resets 2 --out "$scratch/$2" \
		--server "$helpers/line-server $3" --client "$helpers/line-client asks" >&2
	jq '.tried, .skips, (.cases[] | [.name, .result, .detail, .tried]),
		(.findings[] | [.key, .other_keys, .states, .cases, .extra])' "$scratch/$2/report.json"
}

# jobs_agree STATUS MISTAKE CASES TEXT
jobs_agree()
{
	local alone shared

	alone=$(outcome "$1" 1 "$2" "$3")
	shared=$(outcome "$1" 2 "$2" "$3")
	expect_equal "$shared" "$alone"
	expect_contains "$shared" "$4"
}

tap_test jobs_agree 1 read-is-a-line short-reads,eintr,reset,mix-2 server/mix-2/wrong-bytes
[ -z "${FICKLE_TEST_ALL-}" ] || tap_test jobs_agree 1 aborts-on-error reset server/reset/crash
tap_done
