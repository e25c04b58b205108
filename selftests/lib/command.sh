# SPDX-License-Identifier: GPL-2.0-only
# For tests of "fickle check" without verify. The test sets the array "where" to its options.
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # shared with the tests and tap.sh

# shellcheck source=selftests/lib/tap.sh
. "${BASH_SOURCE[0]%/*}/tap.sh"
# shellcheck source=selftests/lib/verdict.sh
. "${BASH_SOURCE[0]%/*}/verdict.sh"

# Ends a command that has written the file "tmp".
commit='sync tmp && mv tmp config && sync .'

enter_folder()
{
	mkdir "$scratch/files"
	cd "$scratch/files" || exit
	echo old >config
	seq 2000 >a
	seq 2 2001 >b
}

# check STATUS ARGUMENT...
check()
{
	expect_verdict "$1" --budget 10m "${where[@]}" "${@:2}"
}

# check_shell STATUS SCRIPT OPTION...
check_shell()
{
	check "$1" "${@:3}" -- sh -c "$2"
}

# expect_replays FOLDER TEXT: each finding there recurs, and one of them says TEXT.
expect_replays()
{
	local finding all=

	for finding in "$1"/*.fickle; do
		expect_status 1 fickle replay "$finding"
		all+=$out
	done
	expect_contains "$all" "$2"
}
