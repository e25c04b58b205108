#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle check --view, and fickle init. On the model, with no VM.
# shellcheck disable=SC2016 # the commands expand their own variables
. selftests/lib/command.sh

where=(--fs posix --max-states 50)
power=(--faults power)
counter=(--setup 'echo 0 >config' --view 'cat config')

a_finding_shows_the_difference()
{
	enter_folder
	check_shell 1 'head -n 1999 a >tmp && mv tmp a' --view 'wc -l a; head -n 1 b' --out ../out
	expect_contains "$out" '(data-loss): file not synced before the rename: a'
	expect_contains "$out" 'has -, and this state +: | - 1999 a | + '
	expect_lacks "$out" '| - 2 '
	for format in report.json junit.xml report.html report.sarif; do
		expect_contains "$(cat "../out/$format")" 'not synced before the rename'
	done
	expect_replays ../out '- 1999 a'
	check_shell 0 'head -n 1999 a >tmp && mv tmp a' --view 'wc -l a; head -n 1 b' --baseline ../out
}

a_step_that_shows_is_not_atomic()
{
	local two_steps="echo half >tmp && $commit && echo new >tmp && $commit"

	enter_folder
	check_shell 1 "$two_steps" --view 'cat config' "${power[@]}"
	expect_contains "$out" '(not-atomic)'
	expect_lacks "$out" data-loss
	check 0 --run "$two_steps && echo saved" "${counter[@]}" "${power[@]}"
	expect_contains "$out" 'print a line for each commit'
}

acknowledgements_count()
{
	check 0 --run "for i in 1 2; do echo \$i >tmp && $commit && echo saved || exit; done" "${counter[@]}"
	check 1 --run 'echo 1 >tmp && sync tmp && mv tmp config && echo saved' "${counter[@]}"
	expect_contains "$out" 'directory not synced after the rename'
	expect_contains "$out" '| - 1 | + 0'
}

# The lines do not say which of the records failed.
a_run_may_leave_out_work_that_failed()
{
	check 0 --faults fsync --view 'ls | grep -v tmp; true' --kind data --run '
		for i in 1 2 3; do echo $i >tmp && sync tmp && mv tmp $i && sync . && echo ok; done; true'
}

a_failing_view_is_a_loss()
{
	enter_folder
	check_shell 1 'rm config && echo new >config' --view 'cat config' "${power[@]}"
	expect_contains "$out" '(data-loss)'
	expect_contains "$out" 'view exited with status 1'
}

a_weak_view_is_pointed_out()
{
	enter_folder
	check_shell 2 'echo new >config' --view false
	check_shell 2 'echo new >config' --view 'date +%N'
	expect_contains "$err" 'two different things'
	check_shell 0 'echo new >config' --view 'cat a'
	expect_contains "$out" 'view prints the same before and after'
	check_shell 0 "echo new >tmp && sync tmp && mv tmp c" --view 'cat c' "${power[@]}"
	expect_contains "$out" 'view fails on the live files at the start'
	check_shell 2 : --view : --verify :
}

init_writes_a_scenario_that_works()
{
	cd "$scratch"
	expect_status 0 fickle init 'new/my counter'
	expect_contains "$out" "fickle check --fs posix 'new/my counter'"
	check 0 'new/my counter'
	expect_lacks "$out" warning
	for sync in 'counter.new' '\.'; do
		rm -rf broken && cp -r 'new/my counter' broken
		sed -i "/sync $sync\$/d" broken/run
		check 1 broken "${power[@]}" --out out
	done
	rm -r broken
	expect_replays out 'view rejects the state'
}

init_never_overwrites()
{
	cd "$scratch"
	for name in run view verify.sh setup.py; do
		mkdir "$name.d"
		echo mine >"$name.d/$name"
		expect_status 2 fickle init --server "$name.d"
		expect_equal "$(cat "$name.d"/*)" mine
	done
	expect_status 2 fickle init run.d/run
	mkdir link && ln -s ../victim link/run
	expect_status 2 fickle init link
	[ ! -e victim ]
}

init_writes_a_scenario_for_redis()
{
	command -v redis-server >/dev/null || skip "redis-server is not installed"
	cd "$scratch"
	where=(--fs posix --max-states 6 --faults power)
	fickle init --server redis
	[ "$(cat redis/* | grep -vc '^#')" -le 10 ]
	check 0 redis --after 3
	sed -i 's/appendfsync always/appendfsync no/' redis/run
	check 1 redis --after 1 --before 3 --out out
	expect_replays out RECURRED
}

the_helpers_start_and_stop_a_server()
{
	local start="fickle-start 7000 socat TCP-LISTEN:7000,fork,reuseaddr"

	cd "$scratch"
	check 1 "${power[@]}" --out out --setup 'echo 0 >config' \
		--run "$start 'SYSTEM:echo 1 >>config; echo saved' && socat -u TCP:127.0.0.1:7000 - &&
			fickle-stop INT && ! socat -u TCP:127.0.0.1:7000 -" \
		--view "$start 'SYSTEM:cat config' && socat -u TCP:127.0.0.1:7000 -"
	expect_contains "$out" 'file not synced: config'
	expect_replays out '- 1'
}

# helper_says TEXT COMMAND
helper_says()
{
	check 2 --view : --run "$2"
	expect_contains "$err" "$1"
}

tap_test a_finding_shows_the_difference
tap_test a_step_that_shows_is_not_atomic
tap_test acknowledgements_count
tap_test a_run_may_leave_out_work_that_failed
tap_test a_failing_view_is_a_loss
tap_test a_weak_view_is_pointed_out
tap_test init_writes_a_scenario_that_works
tap_test init_never_overwrites
tap_test init_writes_a_scenario_for_redis
tap_test the_helpers_start_and_stop_a_server
tap_test helper_says 'ended with status 3 before it answered' 'fickle-start false sh -c "exit 3"'
tap_test helper_says 'must stay in the foreground' 'fickle-start 7000 true'
tap_test helper_says 'usage: fickle-start' 'fickle-start 7000'
tap_test helper_says 'no server is running' fickle-stop
tap_test helper_says 'usage: fickle-stop' 'fickle-stop NONSENSE'
tap_done
