#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle contracts, on a suite of samples that go wrong on request.
. selftests/lib/tap.sh
. tests/host/lib/kernels.sh

fixture=$PWD/tests/fixtures/contracts-1.json
series=a_fixture_with_a_very_long_name

make_suite()
{
	mkdir -p "$scratch/suite/demo"
	cp "$BUILD/tests/host/helpers/sample_contracts" "$scratch/suite/demo/sample"
	printf 'demo:sample\r\n' >"$scratch/suite/kselftest-list.txt"
}

# contracts WORD ARGUMENT...: the samples need no module, so they run right here.
contracts()
{
	[ -d "$scratch/suite" ] || make_suite
	SAMPLE=$1 FICKLE_NO_VM=1 fickle contracts --suite "$scratch/suite" "${@:2}"
}

names_select_by_whole_parts_or_globs()
{
	expect_status 0 contracts - --list
	expect_equal "$out" "demo/sample.promise
demo/sample.observation
demo/$series.one.series
demo/$series.and_a_variant_that_overflows_too.series"
	expect_status 0 contracts - --list one 'sample.pro*'
	expect_equal "$out" "demo/sample.promise"$'\n'"demo/$series.one.series"
	expect_status 0 contracts break observation
	expect_contains "$out" "1 contract tried"

	expect_status 2 contracts - promis
	expect_equal "$err" "fickle: promis: no such contract; did you mean 'promise'?"
	expect_status 255 contracts - --bisect promis
}

broken_promise_fails_in_every_format()
{
	expect_status 0 contracts -
	expect_status 1 contracts break --out "$scratch/out"
	expect_contains "$out" "The promise of sample(7) is broken."
	expect_contains "$(cat "$scratch/out/junit.xml")" 'tests="4" failures="1" errors="0"'
	expect_status 1 contracts break-and-stop
	expect_status 1 contracts break --json
	expect_contains "$out" '"verdict": "fail"'
}

skip_gives_its_reason_and_is_not_a_pass()
{
	expect_status 0 contracts skip
	expect_contains "$out" "skipped 1: no such feature"
	expect_status 3 contracts skip promise
}

# is_not_judged WORD REASON [ARGUMENT...]
is_not_judged()
{
	expect_status 3 contracts "$1" "${@:3}"
	expect_contains "$out" "$2"
	expect_status 3 contracts "$1" --baseline "$fixture" "${@:3}"
	expect_status 125 contracts "$1" --bisect --table "$scratch/table" "${@:3}"
	[ ! -e "$scratch/table" ]
}

missing_program_is_not_a_pass()
{
	make_suite
	echo demo:gone >>"$scratch/suite/kselftest-list.txt"
	expect_status 3 contracts -
	expect_contains "$err" "demo/gone: it lists no contracts (No such file or directory)"
}

# A program that does not know -l would run its tests on this machine.
other_programs_are_not_run()
{
	make_suite
	printf '#!/bin/sh\ntouch "%s"\n' "$scratch/ran" >"$scratch/suite/demo/script"
	chmod +x "$scratch/suite/demo/script"
	echo demo:script >>"$scratch/suite/kselftest-list.txt"
	expect_status 3 contracts - --list
	[ ! -e "$scratch/ran" ] || fail "it was run"
	expect_contains "$err" "demo/script: it does not use the kselftest harness"
}

collection_may_be_nested()
{
	make_suite
	mkdir "$scratch/suite/demo/inner"
	mv "$scratch/suite/demo/sample" "$scratch/suite/demo/inner"
	echo demo/inner:sample >"$scratch/suite/kselftest-list.txt"
	expect_status 1 contracts break demo/inner/sample.promise
}

damaged_list_drops_no_program()
{
	make_suite
	echo demo/other >>"$scratch/suite/kselftest-list.txt"
	expect_status 3 contracts -
	expect_contains "$err" "'demo/other' is not COLLECTION:PROGRAM"
}

run_without_a_report_leaves_no_old_one()
{
	expect_status 0 contracts - --out "$scratch/out"
	echo demo:gone >>"$scratch/suite/kselftest-list.txt"
	expect_status 3 contracts - --out "$scratch/out"
	expect_equal "$(ls "$scratch/out")" ""
}

# Its listing is too long to be read, which ends the command on the spot.
sudden_end_is_no_bad_commit()
{
	make_suite
	printf '#!/bin/sh\necho "# FIXTURE"; head -c 2M /dev/zero\n' >"$scratch/suite/demo/sample"
	expect_status 3 contracts -
	expect_status 125 contracts - --bisect
}

value_after_an_unfinished_line_counts()
{
	expect_status 1 contracts unfinished-line --baseline "$fixture"
	expect_contains "$out" "extra=1"
}

baseline_kernel_is_found_by_name_before_release()
{
	jq --arg name "$(uname -r)" '.extra |= (
		.kernels = [{ name: "./patched", release: $name }, { name: $name, release: $name }] |
		.contracts[].outcomes |= [.[0] + { result: "skip" }, .[0]])' \
		"$fixture" >"$scratch/two.json"
	expect_status 0 contracts - --baseline "$scratch/two.json"
}

baseline_fails_on_any_change_and_only_then()
{
	expect_status 0 contracts - --baseline "$fixture" --prove --repeat 2
	expect_status 1 contracts change --baseline "$fixture" --bisect
	expect_contains "$(tr -s ' \n' ' ' <<<"$out")" \
		'The baseline has "page=new"; now it is "page=<old> *".'
	expect_status 1 contracts skip --baseline "$fixture"
	expect_status 1 contracts break --baseline "$fixture"
	expect_status 0 contracts change --baseline "$fixture" promise

	expect_status 1 contracts break --out "$scratch/broken"
	expect_status 0 contracts break --baseline "$scratch/broken"
	expect_contains "$out" "accepted by the baseline"
	expect_status 1 contracts - --baseline "$scratch/broken/report.json"
}

change_must_come_again()
{
	touch "$scratch/once"
	expect_status 0 contracts "waver:$scratch/once" --baseline "$fixture"
	expect_contains "$out" 'waver=1, page=new" once'
	touch "$scratch/once"
	expect_status 3 contracts "slip:$scratch/once" --baseline "$fixture"
	expect_contains "$(tr -s ' \n' ' ' <<<"$out")" 'it gave "broken", but when run again "kept"'
	expect_status 3 contracts unstable --baseline "$fixture"
}

baseline_with_gaps_is_not_an_all_clear()
{
	sed 's/sample.promise/sample.retired/' "$fixture" >"$scratch/renamed.json"
	expect_status 3 contracts - --baseline "$scratch/renamed.json"
	expect_contains "$out" "the baseline has it, but the suite does not"
	expect_status 2 contracts - --baseline "$scratch/renamed.json" promise
	expect_contains "$err" "it has none of the selected contracts"

	expect_status 3 contracts crash --out "$scratch/crashed"
	expect_status 3 contracts - --baseline "$scratch/crashed"
}

bad_baseline_is_refused()
{
	local edit

	for edit in 's/"result": "pass"/"result": "fine"/' 's/"outcomes"/"results"/' \
		's/"page": "new"/"page": 1/' 's/"kernels"/"k"/' 's/"format": 1/"format": 99/' 20q; do
		sed "$edit" "$fixture" >"$scratch/bad.json"
		expect_status 2 contracts - --baseline "$scratch/bad.json"
		expect_contains "$err" "bad.json: "
	done
	expect_status 2 contracts - --baseline tests/fixtures/report-1.json
	expect_status 2 contracts - --baseline "$scratch/absent"
}

table_keeps_values_as_text()
{
	expect_status 0 contracts change --table "$scratch/table.rst"
	expect_contains "$(cat "$scratch/table.rst")" \
		'"``sample.observation``","(observed)","page=\<old\> \*'
}

kernels_are_compared_in_every_format()
{
	local name=demo/$series.one.series

	needs_kernel 6.1
	make_suite
	expect_status 0 fickle contracts --suite "$scratch/suite" --kernel 6.1 --kernel 6.12 \
		--out "$scratch/out" one promise
	expect_contains "$out" "$name (observation)
  6.1   is_6_1=yes
  6.12  is_6_1=no

1 of 2 contracts differs"
	expect_contains "$(tr -d ' \n' <"$scratch/out/report.json")" "\"differences\":[\"$name\"]"
	expect_contains "$(cat "$scratch/out/junit.xml")" "6.1: is_6_1=yes; 6.12: is_6_1=no"

	expect_status 0 fickle contracts --suite "$scratch/suite" --kernel 6.12 \
		--baseline "$scratch/out" one
	expect_status 2 fickle contracts --suite "$scratch/suite" --kernel 7.3-debug \
		--baseline "$scratch/out"
	expect_contains "$err" "it has several kernels, and none is 7.3-debug"
}

# lost_kernel_costs_one_contract WORD CONTRACT REASON [ARGUMENT...]
lost_kernel_costs_one_contract()
{
	make_suite
	SAMPLE=$1 expect_status 3 fickle contracts --suite "$scratch/suite" \
		--kernel "$FICKLE_KERNEL" --json "${@:4}"
	expect_equal "$(jq -r '.extra.contracts[] | select(.outcomes[0].result != "pass") |
		"\(.name): \(.outcomes[0].reason)"' <<<"$out")" "demo/sample.$2: the VM $3 while it ran alone"
}

wrong_kernel_is_refused()
{
	make_suite
	SAMPLE=power-off expect_status 2 fickle contracts --suite "$scratch/suite" \
		--kernel 6.12 --kernel ./no-such-kernel
	[[ $err != *$'\n'* ]] || fail "the first kernel was run: $err"
	expect_status 2 fickle contracts --suite "$scratch/suite" --kernel 6.1 --kernel 6.1
}

tap_test names_select_by_whole_parts_or_globs
tap_test broken_promise_fails_in_every_format
tap_test skip_gives_its_reason_and_is_not_a_pass
tap_test is_not_judged crash "it crashed"
tap_test is_not_judged kill-harness "demo/sample ended with status 137"
tap_test is_not_judged undeclared "it has neither PROMISE() nor OBSERVATION()"
tap_test is_not_judged bad-set-up "its set-up failed"
tap_test is_not_judged bad-promise-set-up "its set-up failed"
tap_test is_not_judged silent "it observed nothing"
tap_test is_not_judged twice "it recorded one key twice"
tap_test is_not_judged unstable "but run 2" --repeat 2
tap_test is_not_judged vacuous "breaking its premise changes nothing" --prove
tap_test is_not_judged abort "no expectation failed"
tap_test is_not_judged exit "no expectation failed"
tap_test is_not_judged broken-crash "with its premise broken: not judged: it crashed" --prove
tap_test is_not_judged broken-kill-harness "with its premise broken: not judged: demo/sample ended" --prove
tap_test is_not_judged broken-skip "with its premise broken: skipped" --prove
tap_test missing_program_is_not_a_pass
tap_test other_programs_are_not_run
tap_test collection_may_be_nested
tap_test damaged_list_drops_no_program
tap_test run_without_a_report_leaves_no_old_one
tap_test sudden_end_is_no_bad_commit
tap_test value_after_an_unfinished_line_counts
tap_test baseline_kernel_is_found_by_name_before_release
tap_test baseline_fails_on_any_change_and_only_then
tap_test change_must_come_again
tap_test baseline_with_gaps_is_not_an_all_clear
tap_test bad_baseline_is_refused
tap_test table_keeps_values_as_text
tap_test kernels_are_compared_in_every_format
tap_test lost_kernel_costs_one_contract power-off promise died
tap_test lost_kernel_costs_one_contract panic observation died --repeat 2 --prove
tap_test lost_kernel_costs_one_contract hang observation hung --hang 6s
tap_test wrong_kernel_is_refused
tap_done
