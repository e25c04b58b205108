# SPDX-License-Identifier: GPL-2.0-only
# TAP for shell tests. Define functions, pass each to tap_test, and end with tap_done.
# shellcheck shell=bash

tap_count=0
tap_failures=0
tap_scratch=$(mktemp -d)
trap 'rm -rf "$tap_scratch"' EXIT
echo "TAP version 13"

# tap_test FUNCTION [ARGUMENT...]: one test. It runs in a subshell under "set -e", with an empty
# folder in $scratch. What it prints is shown only if it fails.
tap_test()
{
	local status log=$tap_scratch/log

	tap_count=$((tap_count + 1))
	scratch=$tap_scratch/$tap_count
	mkdir "$scratch"
	(
		set -eE
		trap 'echo "line $LINENO: failed: $BASH_COMMAND" >&2' ERR
		"$@"
	) >"$log" 2>&1 </dev/null
	status=$?
	if [ -f "$scratch.skip" ]; then
		echo "ok $tap_count $* # SKIP $(cat "$scratch.skip")"
	elif [ $status = 0 ]; then
		echo "ok $tap_count $*"
	else
		awk '{ print "# " $0 }' "$log"
		echo "not ok $tap_count $*"
		tap_failures=$((tap_failures + 1))
	fi
}

tap_done()
{
	echo "1..$tap_count"
	exit $((tap_failures > 0))
}

fail()
{
	echo "$*" >&2
	exit 1
}

skip()
{
	echo "$*" >"$scratch.skip"
	exit 0
}

# expect_status STATUS COMMAND...: leaves the command's output in $out and $err.
expect_status()
{
	local expected=$1 status=0

	shift
	"$@" >"$scratch.out" 2>"$scratch.err" || status=$?
	out=$(cat "$scratch.out")
	err=$(cat "$scratch.err")
	[ "$status" = "$expected" ] ||
		fail "status $status, not $expected, from: $*"$'\n'"$out"$'\n'"$err"
}

# expect_equal ACTUAL EXPECTED
expect_equal()
{
	[ "$1" = "$2" ] || fail "got '$1', not '$2'"
}

# expect_contains TEXT PART
expect_contains()
{
	[[ $1 == *"$2"* ]] || fail "'$2' is not in: $1"
}
