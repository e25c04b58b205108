#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The far end of a stream and the pages of a file, from a shell.
# test-tags: default-kernel
# shellcheck source=selftests/lib/cli.sh
. "${0%/*}/../lib/cli.sh"

a_program_is_fed_drained_and_hung_up_on()
{
	device stream s --trace-events 100
	cat <>"$dev" >&0 &
	fickle wait s sleeping_readers
	fickle feed s 'one '
	printf two | fickle feed s --file - --end
	wait $!
	expect_equal "$(fickle drain s --bytes 2)|$(fickle drain s)" "on|e two"
	fickle feed s --hang-up --raise pri
	expect_contains "$(fickle trace s)" "feed = in,pri,out,hup,rdhup"
	refused "end" feed s more
	refused "limit of 64MiB" feed s --reopen --file /dev/zero
}

a_drain_whose_output_fails_leaves_the_rest_in_the_stream()
{
	device stream s
	printf '%01024d%s' 0 rest >"$dev"
	expect_status 2 bash -c 'fickle drain s >/dev/full'
	expect_contains "$err" "1028 bytes stay in the stream"
	# shellcheck disable=SC2016
	expect_status 2 bash -c 'ulimit -f 1; fickle drain s >"$0"' "$scratch/part"
	expect_equal "$(wc -c <"$scratch/part") $(fickle drain s)" "1024 rest"
}

# The drain cannot end before the stream has gone, since its output is larger than a pipe.
the_reader_of_a_drain_may_destroy_the_stream()
{
	dev=$(fickle create stream s --capacity 1m)
	head -c 256k /dev/zero >"$dev"
	expect_status 0 bash -o pipefail -c \
		'fickle drain s | { head -c 4k >/dev/null; fickle destroy s; wc -c; }'
	expect_equal "$out" $((252 * 1024))
}

# The listing is larger than a pipe, so the second write comes while it is being printed.
a_trace_does_not_chase_a_busy_program()
{
	local rest

	device stream s --trace-events 8000
	dd if=/dev/zero of="$dev" bs=1 count=3000 status=none
	rest=$(fickle trace s | {
		read -r _
		printf %77s '' >"$dev"
		tail -n 1
	})
	expect_contains "$rest" 'write 1 at 2999'
}

a_failed_writeback_is_lost_at_eviction()
{
	device file f --size 64k
	fickle inject f --op writeback --errno EIO --count 1
	printf new 1<>"$dev"
	expect_equal "$(fickle writeback f)" 1
	expect_status 1 sync "$dev"
	expect_blocks "$dev" n
	expect_equal "$(fickle evict f --length 4k)" 1
	expect_blocks "$dev" 0
}

tap_test a_program_is_fed_drained_and_hung_up_on
tap_test a_drain_whose_output_fails_leaves_the_rest_in_the_stream
tap_test the_reader_of_a_drain_may_destroy_the_stream
tap_test a_trace_does_not_chase_a_busy_program
tap_test a_failed_writeback_is_lost_at_eviction
tap_done
