#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fio writes to a disk through each engine, and verifies before and after a power cut.
# test-tags: slow
# shellcheck source=selftests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

run_fio()
{
	fio --name=job --filename=/dev/fickle/fio --direct=1 --rw=randwrite --bsrange=512-64k \
		--size=16m --iodepth=16 --verify=crc32c --verify_state_save=0 --verify_fatal=1 "$@"
}

verifies()
{
	fickle create disk fio --size 32M --unit 512
	trap 'fickle destroy fio' EXIT
	run_fio --ioengine="$1" --end_fsync=1
	fickle cut fio
	fickle restore fio
	run_fio --ioengine="$1" --verify_only

	# It would have noticed: what was not flushed is missed.
	fickle destroy fio
	fickle create disk fio --size 32M
	run_fio --ioengine="$1"
	fickle cut fio
	fickle restore fio
	expect_status 1 run_fio --ioengine="$1" --verify_only
	expect_contains "$err" "verify"
}

tap_test verifies psync
tap_test verifies libaio
tap_test verifies io_uring
tap_done
