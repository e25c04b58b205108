#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle check --again, and the advice on files that a command cannot reach. With no VM.
# shellcheck disable=SC2016 # the commands expand their own variables
. selftests/lib/command.sh

where=()

find_one()
{
	enter_folder
	echo 'echo new >config' >save
	check 1 --fs posix --faults power --out ../out -- sh save
}

still_there_and_gone()
{
	find_one
	check 1 --again ../out/report.json --faults power --out ../out
	expect_contains "$out" 'earlier finding 1 (posix/power: file truncated'
	expect_contains "$out" 'is still there'
	expect_equal "$err" ''
	cd ..
	check 1 --again out --faults power --from files -- sh ./save
	expect_contains "$out" 'is still there'
	cd files
	echo "echo new >tmp && $commit" >save
	check 0 --again ../out --out ../later --max-states 60
	expect_contains "$out" 'config) is gone'
	expect_equal "$(jq -r '.extra.again[0].status' ../later/report.json)" gone
}

# this_checkout_is_checked FILTER: that turns the report into one of some release.
this_checkout_is_checked()
{
	find_one
	jq "$1" ../out/report.json >../report.json
	cp -r . ../copy
	echo "echo new >tmp && $commit" >save
	cd ../copy
	check 1 --again ../report.json --faults power
	expect_contains "$out" 'is still there'
}

a_whole_path_into_another_checkout_is_refused()
{
	enter_folder
	echo 'echo new >config' >save
	check 1 --fs posix --faults power --out ../out -- sh "$PWD/save"
	cp -r . ../copy
	cd ../copy
	check 2 --again ../out
	expect_contains "$err" "its commands name $scratch/files"
}

code_that_did_not_run_is_not_called_mended()
{
	find_one
	check_shell 3 'echo new >tmp && sync tmp && mv tmp a' --again ../out --faults power
	expect_contains "$out" 'no longer touches its file'
}

one_finding_is_tried_alone()
{
	local number

	enter_folder
	printf 'echo other >a\necho new >config\n' >save
	check 1 --fs posix --faults power --out ../out -- sh save
	number=$(jq '[.findings[].key | endswith(":config")] | index(true) + 1' ../out/report.json)
	sed -i "2s/.*/echo new >tmp; ${commit//&&/;}/" save
	check 0 --again ../out --finding "$number"
	expect_contains "$out" "earlier finding $number (posix/power: file truncated before its new content was safe: config) is gone"
	expect_lacks "$out" "earlier finding $((3 - number))"
	check 1 --again ../out --finding $((3 - number))
	expect_contains "$out" 'a) is still there'
	check 2 --again ../out --finding 3
	expect_contains "$err" 'has 2 findings'
	check_shell 2 : --finding 1
}

# not_tried OPTION...: the mistake is still there, but these hide it.
not_tried()
{
	find_one
	check 3 --again ../out "$@"
	expect_contains "$out" 'not fully tried'
}

a_fault_is_tried_only_with_all_its_states()
{
	local fault=(--faults fsync --kind data --lasting once --errno eio)

	enter_folder
	check_shell 1 'echo new >tmp; sync tmp; mv tmp config' --fs posix "${fault[@]}" --out ../out
	check_shell 3 "echo new >tmp && $commit" --again ../out "${fault[@]}" --max-states 2
	expect_contains "$out" 'not fully tried'
	check_shell 0 "echo new >tmp && $commit" --again ../out "${fault[@]}"
}

the_conditions_are_kept()
{
	enter_folder
	check_shell 1 'head -c 1024 b | dd of=a bs=1024 conv=notrunc' --fs posix --unit 512 --out ../out
	check 1 --again ../out
	expect_contains "$out" 'is still there'
	check_shell 1 'echo new >c' --fs posix --durable --out ../out
	check_shell 1 'echo new >c' --again ../out
}

the_old_place_comes_first()
{
	local many="for i in \$(seq 10); do : >f\$i.x; ln f\$i.x \$(echo \$i | tr 0-9 g-p); done"

	enter_folder
	many+="; sync; echo new >config; sync; $(sed 's/f\$/e$/g; s/g-p/q-z/' <<<"$many")"
	check_shell 1 "$many" --fs posix --faults power --path config --out ../out
	check_shell none "$many" --fs posix --faults power --max-states 8
	check 1 --again ../out --max-states 8
}

a_scenario_is_found_again()
{
	cd "$scratch"
	fickle init counter
	cp counter/run fixed
	sed -i '/sync \.$/d' counter/run
	check 1 counter --fs posix --faults power --out out
	cp fixed counter/run
	check 0 --again out --max-states 150
	expect_contains "$out" 'is gone'
}

a_report_of_the_first_release()
{
	check 2 --again tests/fixtures/report-1.json
	expect_contains "$err" 'name the scenario or the command as well'
	find_one
	cd ..
	jq '.extra = {} | .findings[] |= {key, class, title, case, extra: {}}' out/report.json >old.json
	check 1 --again old.json --from files -- sh save
	expect_contains "$out" 'is still there'
}

a_program_out_of_reach_gets_a_hint()
{
	cd "$scratch"
	echo ': >made' >app
	chmod +x app
	check 2 --view ls --run ./app
	expect_contains "$err" 'by their whole path, or from $FICKLE_SCENARIO'
	check 0 --faults power --view ls --run '"$FICKLE_SCENARIO"/app'
	check 0 --faults power --view ls --run ./app --from .
}

tap_test still_there_and_gone
tap_test this_checkout_is_checked .
tap_test this_checkout_is_checked '.extra.scenario |= (.from = .cwd | del(.cwd))'
tap_test a_whole_path_into_another_checkout_is_refused
tap_test code_that_did_not_run_is_not_called_mended
tap_test one_finding_is_tried_alone
tap_test not_tried --max-states 1
tap_test not_tried --faults fsync
tap_test not_tried --path a
tap_test a_fault_is_tried_only_with_all_its_states
tap_test the_conditions_are_kept
tap_test the_old_place_comes_first
tap_test a_scenario_is_found_again
tap_test a_report_of_the_first_release
tap_test a_program_out_of_reach_gets_a_hint
tap_done
