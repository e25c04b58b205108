#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# check-loop gives each mistake its verdict, and passes the corrected twin.
cd "$(dirname "$0")" || exit 1
# shellcheck source=selftests/lib/loop.sh
. ../lib/loop.sh

# catches EXAMPLE CASE VERDICT WORDS
catches()
{
	check 1 --case "$2" -- "$examples/$1"
	expect_equal "$(found)" "$2/$3"
	expect_contains "$out" "last events"
	expect_contains "$out" "$4"
}

twin_passes()
{
	passes "$examples/$1" --fixed
}

cat_passes_without_polling()
{
	passes cat
	expect_contains "$out" "never polled"
}

libuv_drops_the_tail_of_a_pty()
{
	pkg-config --max-version=1.44.99 libuv || skip "known only of libuv 1.44"
	check 1 -- "$examples/libraries/libuv-relay"
	expect_equal "$(found)" hang-up-short-reads/early-exit
	expect_contains "$out" "4097 bytes of input unread"
}

# misbehaves VERDICT SCRIPT
misbehaves()
{
	check 1 --case plain -- sh -c "$2"
	expect_equal "$(found)" "plain/$1"
}

one_cause_is_one_finding()
{
	check 1 -- head -c 100
	expect_equal "$(found)" plain/early-exit
	expect_contains "$out" "plain, burst, spurious,"
	cp "$scratch/report/report.json" "$scratch/old.json"
	check 0 --case burst,idle,mix-1 --baseline "$scratch/old.json" -- head -c 100
}

# catches_on_a_socket EXAMPLE CASE VERDICT
catches_on_a_socket()
{
	check 1 --socket --case "$2" -- "$examples/$1"
	expect_equal "$(found)" "$2/$3"
	expect_status 1 fickle replay "$scratch/report/$2-$3.loop"
	expect_contains "$out" "#1 "
	check 0 --socket -- "$examples/$1" --fixed
	expect_contains "$out" "14 cases tried, 3 skipped"
}

library_example_passes()
{
	"$examples/unit-test"
}

tap_test catches edge-reads-once burst hang "extra wake-up restores progress"
tap_test catches level-keeps-out idle spin "registered for OUT"
tap_test catches oneshot-not-rearmed plain hang "Re-arm EPOLLONESHOT"
tap_test catches quits-on-hup hang-up early-exit "61440 bytes of input unread"
tap_test catches uring-short-write short-writes wrong-bytes "where a write was short"
for example in edge-reads-once level-keeps-out oneshot-not-rearmed quits-on-hup uring-short-write; do
	tap_test twin_passes $example
done
tap_test one_cause_is_one_finding
tap_test catches_on_a_socket edge-reads-once burst hang
tap_test cat_passes_without_polling
tap_test libuv_drops_the_tail_of_a_pty
tap_test misbehaves wrong-bytes 'tr a b'
tap_test misbehaves wrong-bytes 'cat; sleep 0.5; echo more'
tap_test misbehaves wrong-bytes 'cat >/dev/null'
tap_test misbehaves early-exit 'head -n 1'
tap_test misbehaves early-exit 'kill -SEGV $$'
tap_test library_example_passes
tap_done
