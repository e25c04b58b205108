# SPDX-License-Identifier: GPL-2.0-only
# For all tests of "fickle check".
# shellcheck shell=bash
# shellcheck disable=SC2154 # tap.sh sets these

# finds_nothing COMMAND...: succeeds if it passes, or only --max-states has kept it from that.
finds_nothing()
{
	local status=0 report

	report=$("$@") || status=$?
	echo "$report"
	[[ $status = 0 || $status.${report##*$'\n'} == '3.INCONCLUSIVE: --max-states ended the first round'* ]]
}

# expect_verdict STATUS ARGUMENT...: the status "none" is for a sample that must have no finding.
# Leaves the report in $out, on one line, so that wrapping hides nothing.
expect_verdict()
{
	local words

	if [ "$1" = none ]; then
		expect_status 0 finds_nothing fickle check "${@:2}"
	else
		expect_status "$1" fickle check "${@:2}"
	fi
	read -r -d '' -a words <<<"$out" || true
	out=${words[*]}
}

expect_lacks()
{
	[[ $1 != *"$2"* ]] || fail "'$2' is in: $1"
}
