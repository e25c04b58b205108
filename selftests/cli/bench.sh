#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The benchmarks that need the module run, and find their data intact. No time is judged.
# test-tags: default-kernel
# shellcheck source=selftests/lib/tap.sh
. "${0%/*}/../lib/tap.sh"
# shellcheck source=selftests/lib/bench.sh
. "${0%/*}/../lib/bench.sh"

# measures NAME:TABLES:COMPARISONS...
measures()
{
	"${program:-fickle}" bench --json --rounds 1 --pairs 1 --slice 1ms "${@%%:*}" >"$scratch/json"
	expect_measured "$scratch/json" "$*"
	[ -z "${FICKLE_VM-}" ] || jq -e '.emulated == (env.FICKLE_VM == "tcg")' "$scratch/json"
}

measures_itself()
{
	command -v fickle-perf || skip "fickle-perf is only in a checkout"
	program=fickle-perf measures "$@"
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
tap_test measures memory:0:2 stream:0:3 uring-cmd:0:3 depth-disk:3:0 cold:1:0 sync:1:0
tap_test measures_itself state-build:0:2 ${FICKLE_TEST_ALL:+crash-state:0:1}
# fio and the other drivers take long to start.
if [ -n "${FICKLE_TEST_ALL-}" ]; then
	tap_test measures disk:0:2 flush:0:1 log:0:1 rules:0:2 depth-cache:3:0 copy:1:0
fi
tap_done
