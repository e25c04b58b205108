#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The pairs of examples that the demo and the tutorial rest on.
# test-tags: default-kernel
# shellcheck disable=SC2016 # the scenarios expand their own variables
# shellcheck source=selftests/lib/check.sh
. "${0%/*}/../lib/check.sh"

sqlite_full_loses_a_commit_and_extra_does_not()
{
	check 1 "$examples/sqlite-full" --faults power --max-states 1
	expect_contains "$out" 'directory not synced after the unlink: db-journal'
	check none "$examples/sqlite-extra" --faults power --max-states 12
	expect_lacks "$out" warning
}

retrying_fsync_is_caught_and_exiting_passes()
{
	check 1 "$examples/fsync-retry" --faults fsync --max-states 2
	expect_contains "$out" 'failed with EIO, a second one succeeded'
	check none "$examples/fsync-exit" --faults fsync --max-states 10
}

tap_test sqlite_full_loses_a_commit_and_extra_does_not
tap_test retrying_fsync_is_caught_and_exiting_passes
tap_done
