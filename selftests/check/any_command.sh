#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle check without verify, on ext4.
# test-tags: default-kernel
# shellcheck disable=SC2016 # the commands expand their own variables
# shellcheck source=selftests/lib/command.sh
. "${0%/*}/../lib/command.sh"

where=(--fs ext4 --size 64M)

a_rewrite_in_place_is_found_and_then_mended()
{
	enter_folder
	echo "echo new >$PWD/config" >save
	check 1 --faults power,space --max-states 14 --out out -- sh save
	expect_contains "$out" 'fail ext4/power'
	expect_contains "$out" 'fail ext4/space'
	expect_equal "$(cat config)" old
	expect_replays out 'config holds neither'
	echo "echo new >tmp && $commit" >save
	check 0 --again out --faults power,space --out out
	expect_contains "$out" 'earlier finding 1 (ext4/'
	expect_equal "$(jq -c '[.extra.again[].status] | unique' out/report.json)" '["gone"]'
}

a_safe_replacement_passes_in_every_family()
{
	enter_folder
	check_shell none "{ tr 1 2 <a && date +%N; } >tmp && $commit" --durable --runs undisturbed --max-states 24
	for family in power fsync space read; do
		expect_contains "$out" "pass ext4/$family"
	done
}

# ignores FAMILY TEXT
ignores()
{
	enter_folder
	check_shell 1 "tr 1 2 <a >tmp; $commit" --faults "$1" --max-states 6 --out ../out
	expect_contains "$out" "$2"
	expect_replays ../out 'config holds neither'
}

stopping_at_a_failed_read_is_not_the_mistake()
{
	enter_folder
	echo new >a
	check_shell 1 'tr 1 2 <a >config' --faults read --max-states 1
	expect_contains "$out" 'file truncated before its new content was safe: config'
}

an_unsynced_result_matters_only_with_durable()
{
	enter_folder
	check_shell none 'echo more >>config; sync' --faults fsync --kind data --max-states 4
	check_shell 1 'echo more >>config; sync' --faults fsync --kind data --max-states 4 --durable
}

a_server_is_started_for_run_and_view()
{
	local start='fickle-start 7000 socat TCP-LISTEN:7000,reuseaddr'
	local ask='socat -u TCP:127.0.0.1:7000 -'

	check 1 --faults power --runs undisturbed --max-states 2 --out "$scratch" --setup 'echo 0 >config' \
		--run "$start 'SYSTEM:echo 1 >>config; echo saved' && $ask" \
		--view "$start OPEN:config,rdonly && $ask"
	expect_replays "$scratch" '- 1'
}

# Only verify can do without a second run.
memory_for_one_run_is_named_as_the_cause()
{
	local limit=/sys/module/fickle/parameters/max_memory_mb
	local save="head -c 20M /dev/zero | tr '\0' x >tmp && $commit"

	enter_folder
	# shellcheck disable=SC2064 # the limit as it is now
	trap "echo $(<"$limit") >$limit" EXIT
	echo 32 >"$limit"
	check_shell 2 "$save"
	expect_contains "$err" 'one run fitted, but not a second beside it'
	check none --run "$save && echo saved" --faults power --runs undisturbed --max-states 1 \
		--verify '! test -s "$FICKLE_ACKS" || test -s config'
	expect_contains "$out" 'memory was too short for a second run'
}

tap_test a_rewrite_in_place_is_found_and_then_mended
tap_test a_safe_replacement_passes_in_every_family
tap_test ignores read 'went on after a failed read: a'
tap_test ignores space 'went on after a failed write'
tap_test stopping_at_a_failed_read_is_not_the_mistake
tap_test an_unsynced_result_matters_only_with_durable
tap_test a_server_is_started_for_run_and_view
tap_test memory_for_one_run_is_named_as_the_cause
tap_done
