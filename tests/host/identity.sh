#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# One finding for each mistake, and baselines that know it again. With no VM.
# shellcheck disable=SC2016 # the commands expand their own variables
. selftests/lib/command.sh

where=(--fs posix --faults power --jobs 1)
stored=$PWD/tests/fixtures/baselines

a_baseline_of_a_release_still_holds()
{
	check 0 "$stored/log" --baseline "$stored/$1"
	expect_contains "$out" 'the baseline accepts 2'
	check 1 "$stored/log" --run '"$FICKLE_SCENARIO"/run audit.log' --baseline "$stored/$1"
	expect_contains "$out" '1 new finding; the baseline accepts 2'
}

a_line_of_the_text_accepts_one_finding()
{
	enter_folder
	cc -g -o ../sites "$OLDPWD/tests/fixtures/lines/sites.c"
	set -- --setup 'touch red green blue last' --run "$scratch/sites" \
		--verify 'for name in $(cat "$FICKLE_ACKS"); do test -s $name || exit; done'
	check 1 "$@" --out ../out
	expect_equal "$(grep -c "at 'main in sites.c'" ../out/baseline.txt)" 2
	expect_lacks "$(cat ../out/baseline.txt)" "$scratch"
	check 0 "$@" --baseline ../out/baseline.txt
	grep -v :last ../out/baseline.txt | sed 's/$/\r/' >../edited
	check 1 "$@" --baseline ../edited
	expect_contains "$out" '1 new finding; the baseline accepts 1'
}

# unsynced STATUS NAMES OPTION...: acknowledges each file before it syncs it.
unsynced()
{
	check "$1" --verify 'for name in $(cat "$FICKLE_ACKS"); do test -s $name || exit; done' \
		--run "for name in $2; do"' : >>$name; sync .; echo x >>$name; echo $name; sync $name; done' "${@:3}"
}

names_that_only_look_random_stay_apart()
{
	unsynced 1 'appState.json userPrefs.json' "$@" --out "$scratch"
	expect_contains "$out" 'FAIL: 2 findings'
	expect_status 1 fickle replay "$scratch"/*.fickle
	expect_equal "$(grep -c RECURRED <<<"$out")" 2
	grep appState "$scratch/baseline.txt" >"$scratch/known"
	unsynced 1 'appState.json userPrefs.json' "$@" --baseline "$scratch/known"
	expect_contains "$out" '1 new finding; the baseline accepts 1'
}

names_that_only_look_plain_are_learnt()
{
	local name='job-$(head -c 999 /dev/urandom | tr -cd g-z | head -c 9).dat'

	unsynced 1 "$name $name" --out "$scratch"
	expect_equal "$(tail -n +2 "$scratch/baseline.txt")" "'data-loss/file-not-synced:job-*.dat'"
	unsynced 0 "$name $name" --baseline "$scratch/baseline.txt"
	unsynced 1 "$name job-list.dat" --baseline "$scratch/baseline.txt"
}

threads_with_one_mistake_meet_their_baseline()
{
	local where=(--fs posix --faults 'power,fsync' --jobs 1 --max-states 70
		--setup 'touch red green blue' --verify 'while read -r name count; do
			read -r text <$name; test ${#text} -ge $count || exit; done <"$FICKLE_ACKS"')
	local program=$BUILD/tests/host/helpers/hasty_threads

	check 1 --run "$program" --out "$scratch"
	expect_contains "$out" 'FAIL: 1 finding'
	check 0 --run "$program" --baseline "$scratch/baseline.txt" --seed 2
	check 0 --run "$program careful"
}

tap_test threads_with_one_mistake_meet_their_baseline
tap_test names_that_only_look_random_stay_apart
tap_test names_that_only_look_random_stay_apart --setup 'touch appState.json userPrefs.json'
tap_test names_that_only_look_plain_are_learnt
tap_test a_baseline_of_a_release_still_holds release-1.json
tap_test a_baseline_of_a_release_still_holds release-2.json
tap_test a_line_of_the_text_accepts_one_finding
tap_done
