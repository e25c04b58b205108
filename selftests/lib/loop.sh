# SPDX-License-Identifier: GPL-2.0-only
# For the tests of check-loop, which run in their collection's folder.
# shellcheck shell=bash disable=SC2034,SC2154

# shellcheck source=selftests/lib/tap.sh
. ../lib/tap.sh

examples=$(realpath ../../examples/loop)
[ -x "$examples/edge-reads-once" ] || echo "# the examples are not built in $examples"

# check STATUS ARGUMENT...: runs check-loop, and leaves its report in $scratch/report.
check()
{
	local status=$1

	shift
	expect_status "$status" fickle check-loop --out "$scratch/report" "$@"
}

# The keys of the last check's findings, on one line.
found()
{
	sed -n 's/^ *"key": *"\(.*\)",*$/\1/p' "$scratch/report/report.json" | paste -sd ' '
}

passes()
{
	check 0 -- "$@"
	expect_contains "$out" "17 cases tried, 0 skipped"
}
