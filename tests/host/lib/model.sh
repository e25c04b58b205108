# SPDX-License-Identifier: GPL-2.0-only
# For tests of "fickle check --fs posix".
# shellcheck shell=bash
# shellcheck disable=SC2154,SC2034 # these are shared with tap.sh and the tests

. selftests/lib/verdict.sh

sources=tests/fixtures/lines

# model STATUS ARGUMENT...: leaves the report's files in $scratch/out.
model()
{
	expect_verdict "$1" --fs posix --out "$scratch/out" "${@:2}"
}

power()
{
	model "$1" --faults power -j 1 "${@:2}"
}

query()
{
	jq -r "$1" "$scratch/out/report.json"
}

# line_of PATTERN FILE
line_of()
{
	grep -n "$1" "$2" | cut -d : -f 1
}

check_store()
{
	power 1 --run "exec '$scratch/store'" --verify '! test -e store || test -s store'
}

# Checks $scratch/store against the marks in its source, $1.
expect_lines()
{
	local mark
	local -A at

	for mark in lost caller overtakes; do
		at[$mark]=$1:$(line_of "/[/*] $mark" "$1")
	done
	check_store
	expect_equal "$(query '[.findings[].sites | .[0].frames[0, 1], .[1].frames[0] | "\(.file):\(.line)"] |
		join(" ")' | sed "s|$PWD/||g")" "${at[lost]} ${at[caller]} ${at[overtakes]}"
	expect_contains "$(query '.findings[].sites[0].frames[0].function')" fill
	expect_contains "$out" "belongs between ${at[caller]} and ${at[overtakes]}."
}
