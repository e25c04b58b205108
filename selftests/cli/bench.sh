#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The benchmarks that need the module run, and find their data intact. No time is judged.
# test-tags: default-kernel
# shellcheck source=selftests/lib/tap.sh
. "${0%/*}/../lib/tap.sh"

finishes()
{
	fickle bench --json --rounds 1 --pairs 1 --slice 1ms "$@" >"$scratch/json"
	jq '.benchmarks[] | select(.status != "done")' "$scratch/json" >"$scratch/unfinished"
	expect_equal "$(<"$scratch/unfinished")" ""
	jq -e --argjson count $# '.emulated == (env.FICKLE_VM == "tcg" or (env.FICKLE_VM == null and .emulated)) and
		(.benchmarks | length == $count and all(.tables + .comparisons | length > 0))' "$scratch/json"
}

# A driver that stayed would have the next benchmark skipped as "already loaded".
failure_leaves_no_driver_loaded()
{
	[ -n "${FICKLE_VM-}" ] || skip "it loads other drivers only in fickle's VM"
	printf '#!/bin/sh\nexit 1\n' >"$scratch/fio"
	chmod +x "$scratch/fio"
	PATH=$scratch:$PATH expect_status 3 fickle bench --json --pairs 1 --slice 1ms \
		disk flush ${FICKLE_TEST_ALL:+log}
	expect_equal "$(jq -c '[.benchmarks[].reason] | unique' <<<"$out")" '["fio failed"]'
	expect_equal "$(grep -E '^(brd|null_blk) ' /proc/modules)" ""
}

tap_test failure_leaves_no_driver_loaded
tap_test finishes memory stream uring-cmd state-build depth-disk cold sync
# fio and the other drivers take long to start.
if [ -n "${FICKLE_TEST_ALL-}" ]; then
	tap_test finishes crash-state disk flush log rules depth-cache copy
fi
tap_done
