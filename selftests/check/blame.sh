#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# On a real filesystem too, only the cause is blamed.
# test-tags: default-kernel
# shellcheck disable=SC2016 # the scenarios expand their own variables
# shellcheck source=selftests/lib/check.sh
. "${0%/*}/../lib/check.sh"

scenario=(--fs ext4 -j 1 --max-states 6 --setup ': >file; : >notes' --verify 'test ! -s "$FICKLE_ACKS" || test -s file')

a_harmless_fault_is_not_blamed()
{
	check 0 "${scenario[@]}" "${one_write[@]}" --cache kept \
		--run 'echo x >>notes; sync notes; echo x >>file; echo saved'
	expect_contains "$out" 'give --faults power'
}

a_filesystem_that_does_not_flush_is_blamed()
{
	check 3 "${scenario[@]}" "${undisturbed[@]}" -o ext4:nobarrier --run 'echo x >>file && sync file && echo saved'
	expect_contains "$out" 'the filesystem lost what a sync had saved'
}

tap_test a_harmless_fault_is_not_blamed
tap_test a_filesystem_that_does_not_flush_is_blamed
tap_done
