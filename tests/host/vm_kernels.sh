#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The ways to name a kernel, and starting without a good snapshot. Each needs a full boot.
# test-tags: slow timeout=1800
. selftests/lib/tap.sh

stock=$(scripts/kernel 6.1)

exact_release_boots()
{
	FICKLE_NO_SNAPSHOT=1 expect_status 0 fickle vm --kernel "${stock##*/}" --timeout 2m -- uname -r
	expect_equal "$out" "${stock##*/}"
}

build_folder_boots()
{
	local build

	build=$(realpath "$(scripts/kernel debug)/build")
	expect_status 0 fickle vm --kernel "$build" --no-module --timeout 20m -- \
		sh -c 'modprobe brd && uname -r && ! dmesg | grep "ACPI Error"'
	expect_equal "$out" "$(cat "$build/include/config/kernel.release")"
}

spoilt_snapshot_is_replaced()
{
	local vm=(env FICKLE_ACCEL=tcg fickle vm --kernel 6.1 --no-module --memory 333M --timeout 2m)
	local snapshot

	"${vm[@]}" -- true
	# Those of this shape are told by the size of their memory, which follows its name.
	snapshot=$(LC_ALL=C grep -laP 'pc\.ram\x00{4}\x14\xd0\x00\x00' "$stock"/snapshot-* |
		xargs ls -t | head -n 1)
	truncate -s 20M "$snapshot"
	expect_status 0 "${vm[@]}" -- echo once
	expect_equal "$out$err" once
	[ "$(stat -c %s "$snapshot")" -gt $((20 << 20)) ]
	rm "$snapshot"
}

# unknown_kernel_is_refused KERNEL WORDS
unknown_kernel_is_refused()
{
	expect_status 2 fickle vm --kernel "$1" -- true
	expect_contains "$err" "$2"
}

tap_test unknown_kernel_is_refused 5.4 "no kernel series 5.4"
tap_test unknown_kernel_is_refused 6.1.0-0-amd64 "no kernel 6.1.0-0-amd64"
tap_test unknown_kernel_is_refused 1.0-debug "no linux-source-1.0"
tap_test exact_release_boots
tap_test build_folder_boots
tap_test spoilt_snapshot_is_replaced
tap_done
