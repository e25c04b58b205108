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

# ask STATUS MISTAKE WAY OPTION...
ask()
{
	check "$1" --server "helpers/line-server $2" --client "helpers/line-client $3" "${@:4}"
}

# server_fails MISTAKE WAY CASE VERDICT FUNCTION
server_fails()
{
	ask 1 "$1" "$2" --case "$3"
	expect_equal "$(found)" "server/$3/$4"
	expect_contains "$out" "$5() at "
	expect_contains "$out" "line-server.c:"
}

# twin_passes MISTAKE WAY COVERAGE OPTION...
twin_passes()
{
	ask 0 "$1" "$2" "${@:4}"
	expect_contains "$out" "$3"
}
