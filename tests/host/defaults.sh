#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What fickle check does when it is told nothing, and what it refuses. On the model.
# shellcheck disable=SC2016 # the scenarios expand their own variables
. selftests/lib/command.sh

where=(--fs posix)
counted='for n in $(cat "$FICKLE_ACKS"); do test "$(cat count)" -ge $n || exit; done'
count='n=$(cat count) && n=$((n + 1)) && echo $n >tmp && sync tmp && mv tmp count && sync . && echo $n'

a_record_tears_between_sectors()
{
	local scenario=(--faults power --setup 'head -c 1024 /dev/zero >db'
		--run 'yes | dd of=db bs=1k count=1 iflag=fullblock conv=notrunc'
		--verify 'n=$(tr -d "\0" <db | wc -c); test $n = 0 || test $n = 1024')

	check 1 "${scenario[@]}"
	expect_contains "$out" 'torn write'
	check 0 "${scenario[@]}" --unit 4096
}

a_secret_is_never_open_to_others()
{
	enter_folder
	chmod 600 config
	check_shell 1 'echo new >tmp && chmod 600 tmp && sync -d tmp && mv tmp config' --faults power --out ../out
	expect_contains "$out" 'config has mode 644, which is open to more users'
	expect_replays ../out 'has mode 644'
	check_shell 0 "echo new >tmp && chmod 600 tmp && $commit" --faults power
	check_shell 0 'chmod 644 config' --faults power
}

a_file_that_is_read_and_appended_to_needs_a_view()
{
	enter_folder
	check_shell 3 'wc -l <config >/dev/null && echo more >>config' --faults power
	expect_contains "$out" 'INCONCLUSIVE: give --view: config can end in zeroes'
	check_shell 0 'wc -l <a >/dev/null && echo more >>config' --faults power
}

a_failed_read_of_an_untouched_file_is_tried()
{
	enter_folder
	check_shell 1 "$1; $commit" --faults read --out ../out
	expect_contains "$out" 'went on after a failed read: a'
	expect_replays ../out 'config holds neither'
	check_shell 0 "$1 && $commit" --faults read
}

# A move to another folder is saved in two parts, and both are lost.
a_lost_rename_is_called_lost()
{
	check 1 --faults power --setup 'mkdir d' --run 'echo x >tmp && sync tmp . && mv tmp d/file && : >d/done && sync d' \
		--verify '! test -e d/done || test -e d/file'
	expect_lacks "$out" 'both names'
}

# A failed sync leaves a log that repair mends. The cut that follows loses its folder besides.
a_cut_is_not_blamed_on_a_sync_that_does_other_harm()
{
	check 1 --faults fsync --kind data --lasting once --errno eio \
		--run 'mkdir d && for n in 1 2; do echo $n >>d/log && sync d/log && echo $n || exit; done' \
		--verify '! test -s "$FICKLE_ACKS" || { grep -q 1 d/log && test "$(tr -cd "\0" <d/log | wc -c)" = 0; }' \
		--repair 'sed -i "s/\x0//g" d/log'
	expect_contains "$out" '(needs-repair)'
	expect_lacks "$out" '(data-loss)'
}

a_file_with_the_same_content_is_no_backup()
{
	enter_folder
	cp config twin
	check_shell 1 'echo new >config && echo new >tmp && sync tmp && mv tmp twin' --faults power
	expect_contains "$out" 'FAIL: 1 finding'
	expect_lacks "$out" needs-repair
}

a_scenario_gets_every_family()
{
	check 0 --setup 'echo 0 >count' --run "$count" --verify "$counted" --out "$scratch/out" \
		--lasting once --errno eio --max-states 150
	expect_equal "$(jq -r '[.cases[] | select(.tried > 0).name] | join(" ")' "$scratch/out/report.json")" \
		'posix/power posix/fsync posix/space posix/read posix/restart'
}

a_lock_that_outlasts_a_kill_is_a_finding()
{
	local scenario=(--faults restart --setup 'echo 0 >count' --verify "$counted" --max-states 60)

	check 1 "${scenario[@]}" --run "mkdir lock && $count && rmdir lock" --out "$scratch/out"
	expect_contains "$out" '(needs-repair): run does not start again after a kill'
	expect_replays "$scratch/out" 'RECURRED: run does not start again'
	check 0 "${scenario[@]}" --run "flock count.lock sh -c '$count'"
}

a_run_that_cannot_start_twice_gets_no_restart()
{
	local scenario=(--run 'mkdir once && echo x >once/file' --verify true)

	check 0 "${scenario[@]}"
	expect_contains "$out" 'restart was not tried: it fails when run is started again'
	check 3 "${scenario[@]}" --faults restart
	expect_contains "$out" 'INCONCLUSIVE: run cannot start twice'
}

a_run_that_fits_only_once_is_not_said_to_fail()
{
	check 0 --run 'head -c 40k /dev/urandom >file' --verify true --log-limit 64k
	expect_contains "$out" 'restart was not tried: it writes more than --log-limit'
}

# Its second run counts from 1 again, and so takes back the 2 with no fault at all.
a_run_that_starts_over_gets_no_restart()
{
	check 0 --setup 'echo 0 >count' --verify "$counted" --max-states 60 \
		--run 'for n in 1 2; do echo $n >tmp && sync tmp && mv tmp count && sync . && echo $n || exit; done'
	expect_contains "$out" 'restart was not tried: its files are rejected'
}

without_a_vm_the_verdict_is_the_models()
{
	local scenario=(--faults power --run 'echo x >file' --verify true)

	where=()
	FICKLE_KERNEL=$scratch/none check 0 "${scenario[@]}"
	expect_contains "$out" 'only on the model, since no VM could be started'
	FICKLE_KERNEL=$scratch/none check 2 "${scenario[@]}" --fs posix,ext4
}

the_models_findings_do_not_wait_for_a_vm()
{
	enter_folder
	where=()
	FICKLE_KERNEL=$scratch/none fickle check -j 1 --faults power -- sh -c 'echo new >config' >../said 2>&1 || true
	expect_equal "$(grep -oE '^Finding 1|no kernel|^finding 1 was seen' ../said | uniq | xargs)" \
		'Finding 1 no kernel finding 1 was seen'
}

a_worker_that_gives_up_says_why()
{
	[[ $BUILD != *sanitize ]] || skip "the sanitizers need all of the address space"
	ulimit -v $((128 * 1024))
	check 3 --jobs 1 --run 'dd if=/dev/zero of=file bs=8M count=16' --verify true
	expect_contains "$out" 'INCONCLUSIVE: out of memory'
}

an_option_that_the_model_lacks_is_refused()
{
	check 2 "$@" --run 'echo x >file' --verify true
	expect_contains "$err" "$*: the model's only options are -o posix:garbage"
}

endless_output_is_refused()
{
	[[ $BUILD == *sanitize ]] || ulimit -v $((1024 * 1024))
	check 2 --jobs 1 --run "echo x >file; $1" --verify true
	expect_contains "$err" 'run printed more than'
}

tap_test a_record_tears_between_sectors
tap_test a_secret_is_never_open_to_others
tap_test a_file_that_is_read_and_appended_to_needs_a_view
tap_test a_failed_read_of_an_untouched_file_is_tried 'tr 1 2 <a >tmp'
tap_test a_failed_read_of_an_untouched_file_is_tried 'cat a b >tmp'
tap_test a_lost_rename_is_called_lost
tap_test a_cut_is_not_blamed_on_a_sync_that_does_other_harm
tap_test a_file_with_the_same_content_is_no_backup
tap_test a_scenario_gets_every_family
tap_test a_lock_that_outlasts_a_kill_is_a_finding
tap_test a_run_that_cannot_start_twice_gets_no_restart
tap_test a_run_that_fits_only_once_is_not_said_to_fail
tap_test a_run_that_starts_over_gets_no_restart
tap_test without_a_vm_the_verdict_is_the_models
tap_test the_models_findings_do_not_wait_for_a_vm
tap_test a_worker_that_gives_up_says_why
tap_test an_option_that_the_model_lacks_is_refused -o posix:garbge
tap_test an_option_that_the_model_lacks_is_refused -o sync
tap_test an_option_that_the_model_lacks_is_refused --mkfs-options posix:-b
tap_test endless_output_is_refused yes
tap_test endless_output_is_refused 'cat /dev/zero'
tap_done
