#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# check-loop accuses no correct program, says when it cannot tell, and heeds its options.
cd "$(dirname "$0")" || exit 1
# shellcheck source=selftests/lib/loop.sh
. ../lib/loop.sh

waits_for()
{
	check 0 --case already-there --patience 5m -- helpers/slow-relay "$1"
}

follows_a_pipeline()
{
	check 0 --case burst,back-pressure -- sh -c 'cat | cat'
}

allows_output_to_be_buffered()
{
	check 0 --case byte-by-byte -- sed ''
}

kills_a_program_that_stays()
{
	check 0 --case plain,half-close --patience 200ms -- sh -c 'cat; exec sleep 4242'
	expect_contains "$out" "did not exit"
	expect_status 1 pgrep -fx 'sleep 4242'
}

closing_acknowledges_the_end()
{
	check 0 --case plain -- helpers/staying-relay closes
	expect_contains "$out" "did not exit"
	check 1 --case plain -- helpers/staying-relay
	expect_equal "$(found)" plain/hang
}

long_sleep_is_no_verdict()
{
	check 3 --patience 200ms -- sh -c 'sleep 1000; cat'
	expect_contains "$out" "raise --patience"
	expect_contains "$out" "15 skipped"
	expect_equal "$(found)" ""
}

long_computation_is_no_verdict()
{
	check 3 --case plain --timeout 300ms -- sh -c 'while :; do :; done'
	expect_contains "$out" "raise --timeout"
}

# doubts WHAT COMMAND...: the command waits for ever, but the checker cannot know that.
doubts()
{
	check 3 --case plain --patience 3s -- "${@:2}"
	expect_contains "$out" "$1"
}

server_may_yet_answer()
{
	expect_status 3 helpers/waits-outside serve "$scratch/socket" \
		fickle check-loop --case plain --patience 3s -- helpers/waits-outside connect "$scratch/socket"
	expect_contains "$out" "Unix"
}

client_may_yet_call()
{
	doubts Unix helpers/waits-outside listen "$scratch/socket"
}

fifo_may_yet_be_written()
{
	mkfifo "$scratch/fifo"
	doubts FIFO helpers/waits-outside open "$scratch/fifo"
}

inherited_pipe_may_yet_fill()
{
	exec 7< <(exec sleep 1000)
	trap 'kill $!' EXIT
	doubts inherited sh -c 'read -r answer <&7'
}

inherited_pipe_may_yet_drain()
{
	exec 7> >(exec sleep 1000)
	trap 'kill $!' EXIT
	doubts "raise --patience" sh -c 'cat /dev/zero >&7'
}

outsider_may_yet_act()
{
	echo word >"$scratch/file"
	exec 7> >(exec sleep 1000)
	trap 'kill $!' EXIT
	check 3 --case plain --patience 500ms -- helpers/waits-outside "$1" "$scratch/file"
	expect_contains "$out" "$2"
}

# careful WAY CASES [OPTION]
careful()
{
	check 0 --case "$2" "${@:3}" -- helpers/careful-relay "$1"
	expect_contains "$out" ", 0 skipped"
}

own_channels_do_not_hide_a_hang()
{
	# Like the pipe that a test runner leaves open for its own messages.
	exec 7> >(cat)
	check 1 --case plain -- helpers/waits-outside itself
	expect_equal "$(found)" plain/hang
}

timer_does_not_hide_a_missed_edge()
{
	# shellcheck disable=SC2016
	check 1 --case burst --patience 500ms -- sh -c 'sleep 1000 & exec "$0"' \
		"$examples/edge-reads-once"
	expect_equal "$(found)" burst/hang
}

uses_other_descriptors()
{
	check 0 --case plain --in-fd 3 --out-fd 4 -- sh -c 'echo noise; exec cat <&3 >&4'
	check 0 --case half-close,hang-up --in-fd 5 --out-fd 5 -- sh -c 'exec cat <&5 >&5'
	expect_contains "$out" "1 skipped"
}

baseline_accepts_old_findings()
{
	check 1 --case hang-up -- "$examples/quits-on-hup"
	cp "$scratch/report/report.json" "$scratch/old.json"
	check 0 --case hang-up --baseline "$scratch/old.json" -- "$examples/quits-on-hup"
	check 1 --case hang-up-short-reads --baseline "$scratch/old.json" -- "$examples/quits-on-hup"
}

findings_replay()
{
	check 1 --case plain -- head -n 1
	expect_contains "$out" "fickle replay $scratch/report/plain-early-exit.loop"
	for file in "$scratch/report/plain-early-exit.loop" finding-1.loop finding-2-socket.loop; do
		expect_status 1 fickle replay "$file"
		expect_contains "$out" "before the end of its input"
	done
	head -n 5 finding-1.loop >"$scratch/cut.loop"
	expect_status 2 fickle replay "$scratch/cut.loop"
	expect_contains "$err" "not a whole finding"
}

spent_budget_is_no_pass()
{
	check 3 --budget 1ns --case plain,burst -- cat
	expect_contains "$out" "0 cases tried, 2 skipped"
	expect_contains "$out" "raise --budget"
	check 0 --budget 1h --case plain -- cat
}

refuses_wrong_usage()
{
	check 2 --case bursts -- cat
	expect_contains "$err" "no such case"
	check 2 -- ./no-such-program
	expect_contains "$err" "no-such-program: cannot run it: No such file"
}

for way in nanosleep epoll timerfd socket alarm posix-timer ring-timeout ring-wait thread child ticking; do
	tap_test waits_for $way
done
tap_test waits_for no-main-thread
tap_test waits_for ticking-after-thread
tap_test server_may_yet_answer
tap_test client_may_yet_call
tap_test fifo_may_yet_be_written
tap_test inherited_pipe_may_yet_fill
tap_test inherited_pipe_may_yet_drain
tap_test outsider_may_yet_act inotify inotify
tap_test outsider_may_yet_act futex "another process"
tap_test outsider_may_yet_act signal "a signal"
tap_test outsider_may_yet_act sigwait "another process"
tap_test outsider_may_yet_act full inherited
tap_test careful records byte-by-byte,mix-1,mix-2,mix-3
tap_test careful records byte-by-byte,mix-1 --socket
tap_test careful so-error error-alone,reset
tap_test careful so-error reset --socket
tap_test own_channels_do_not_hide_a_hang
tap_test follows_a_pipeline
tap_test allows_output_to_be_buffered
tap_test kills_a_program_that_stays
tap_test closing_acknowledges_the_end
tap_test long_sleep_is_no_verdict
tap_test long_computation_is_no_verdict
tap_test timer_does_not_hide_a_missed_edge
tap_test uses_other_descriptors
tap_test baseline_accepts_old_findings
tap_test findings_replay
tap_test spent_budget_is_no_pass
tap_test refuses_wrong_usage
tap_done
