# SPDX-License-Identifier: GPL-2.0-only
# For tests of "fickle check". They stop at a number of states, never at a time.
# shellcheck shell=bash
# shellcheck disable=SC2034 # the tests use these

selftests=$(realpath "${BASH_SOURCE[0]%/*}/..")
# shellcheck source=selftests/lib/tap.sh
. "$selftests/lib/tap.sh"
# shellcheck source=selftests/lib/verdict.sh
. "$selftests/lib/verdict.sh"
examples=$selftests/../examples
records=$selftests/check/helpers/records

# One failed data write, and the undisturbed run alone.
one_write=(--faults fsync --kind data --lasting once --errno eio)
undisturbed=(--faults power --runs undisturbed)

# check STATUS ARGUMENT...: on ext4 alone, unless it names filesystems.
check()
{
	local where=(--fs ext4)

	[[ " $* " != *' --fs '* ]] || where=()
	expect_verdict "$1" --budget 10m --size 512M "${where[@]}" "${@:2}"
}

# check_records STATUS 'METHOD MANNER' ARGUMENT...
check_records()
{
	check "$1" --setup "exec '$records' setup" --run "exec '$records' $2" \
		--verify "exec '$records' verify" "${@:3}"
}

# once WORD: prints a command that succeeds only the first time. No file outlasts a sandbox.
once()
{
	echo "{ ! grep -qx $1 /proc/sys/kernel/domainname && echo $1 >/proc/sys/kernel/domainname; }"
}

# Sets $tried and $equal from the report.
count_states()
{
	[[ $out =~ ([0-9]+)\ states?\ tried(\ \(([0-9]+)\ equal)? ]] || fail "no count in: $out"
	tried=${BASH_REMATCH[1]}
	equal=${BASH_REMATCH[3]:-0}
}
