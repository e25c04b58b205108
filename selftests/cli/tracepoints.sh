#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The module's events, as ftrace shows them.
# test-tags: default-kernel
# shellcheck source=selftests/lib/cli.sh
. "${0%/*}/../lib/cli.sh"

tracing=/sys/kernel/tracing

faults_flushes_cuts_and_wake_ups_are_traced()
{
	local seen

	grep -qw tracefs /proc/filesystems || skip "the kernel has no ftrace"
	mount -t tracefs none "$tracing"
	mounted=$tracing
	device disk d --size 1m
	echo 1 >"$tracing/events/fickle/enable"
	put A 0
	sync "$dev"
	put B 1
	fickle inject d --op write --errno EIO --count 1
	expect_status 1 put C 2
	fickle cut d
	device stream s
	fickle feed s one
	fickle feed s two --lose-wake
	echo 0 >"$tracing/events/fickle/enable"
	seen=$(<"$tracing/trace")
	expect_contains "$seen" "fickle_flush: d result=0"
	expect_contains "$seen" "fickle_fault: d write offset=8192 length=4096 rule=1 action=errno errno=5"
	expect_contains "$seen" "fickle_cut: d cached=4096 keep=none"
	expect_contains "$seen" "fickle_wake: s ready=in lost=0"
	expect_contains "$seen" "fickle_wake: s ready=in lost=1"
}

tap_test faults_flushes_cuts_and_wake_ups_are_traced
tap_done
