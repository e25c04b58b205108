#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The results that the manual gives for relays on libevent, asyncio and socat.
# test-tags: slow
cd "$(dirname "$0")" || exit 1
# shellcheck source=selftests/lib/loop.sh
. ../lib/loop.sh

libevent_passes()
{
	passes "$examples/libraries/libevent-relay"
}

asyncio_passes()
{
	passes "$examples/libraries/asyncio-relay.py"
}

socat_passes()
{
	passes socat -u STDIN STDOUT
}

passes_on_a_socket()
{
	check 0 --socket -- "$@"
	expect_contains "$out" "14 cases tried, 3 skipped"
}

tap_test passes_on_a_socket cat
tap_test passes_on_a_socket socat -u STDIN STDOUT
for example in level-keeps-out oneshot-not-rearmed quits-on-hup uring-short-write; do
	tap_test passes_on_a_socket "$examples/$example" --fixed
done
tap_test libevent_passes
tap_test asyncio_passes
tap_test socat_passes
tap_done
