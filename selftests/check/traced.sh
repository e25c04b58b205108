#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Calls that the tests of the tracer cannot make on the host.
# test-tags: default-kernel
# shellcheck source=selftests/lib/check.sh
. "$(dirname "$0")/../lib/check.sh"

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
	tap_test calls_that_a_tmpfs_lacks_are_traced_on btrfs
	tap_test a_sync_of_everything_is_traced
fi
tap_test calls_that_a_tmpfs_lacks_are_traced_on xfs
tap_done
