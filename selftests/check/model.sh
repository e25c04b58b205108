#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The model of POSIX against real filesystems: it must allow every state that they leave.
# test-tags: default-kernel
# shellcheck source=selftests/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

shuffle=$selftests/check/helpers/shuffle

# compare STATUS LISTER FS SEED STEPS STATES
compare()
{
	"$shuffle" "$2" "$4" "$5" >"$scratch/list"
	check "$1" --fs "$3" --faults power --max-states "$6" --seed "$4" --setup "exec '$shuffle' setup" \
		--run "exec '$shuffle' careless $4 $5" --verify "exec '$shuffle' among '$scratch/list'"
}

the_model_allows_all_that_is_left_by()
{
	compare none allowed "$@"
	count_states
	[ $((tried - equal)) -ge 5 ] || fail "too few states: $out"
}

a_model_that_keeps_calls_in_order_is_too_kind()
{
	compare 1 prefixes ext4 1 12 20
}

# The check compares the files that follow from the trace with the live ones.
calls_that_a_tmpfs_lacks_are_traced_on()
{
	local steps='cp --reflink=always a b; cp --reflink=always c a'

	[ "$1" != xfs ] || steps+='; fallocate -c -o 4096 -l 4096 b; fallocate -i -o 0 -l 4096 b'
	check none --fs "$1" "${undisturbed[@]}" --max-states 1 --setup 'seq 9000 >a; seq 5 >c' --view true \
		--run "set -e; $steps; fallocate -z -o 100 -l 50000 b"
	expect_lacks "$out" 'trace does not show'
}

# Not on the host, where it would wait for all of the machine's disks.
a_sync_of_everything_is_traced()
{
	check 0 --fs posix --faults power -j 1 --run 'echo x >file; sync; echo saved' \
		--verify "! test -s \$FICKLE_ACKS || test -s file"
}

if [ -n "${FICKLE_TEST_ALL-}" ]; then
	for seed in 1 32 45; do
		for fs in ext4 xfs btrfs; do
			tap_test the_model_allows_all_that_is_left_by $fs $seed 12 100
		done
	done
	tap_test a_model_that_keeps_calls_in_order_is_too_kind
	tap_test calls_that_a_tmpfs_lacks_are_traced_on btrfs
	tap_test a_sync_of_everything_is_traced
else
	tap_test the_model_allows_all_that_is_left_by ext4 1 8 18
fi
tap_test calls_that_a_tmpfs_lacks_are_traced_on xfs
tap_done
