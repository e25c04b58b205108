#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# States that the oracle cannot tell apart are judged once, and no others.
# shellcheck disable=SC2016 # the scenarios expand their own variables
. selftests/lib/tap.sh
. tests/host/lib/model.sh

chatter='for n in 1 2 3 4 5 6 7 8; do echo $n >>log; done'
logged=(--setup ': >log; : >data' --run "$chatter; echo x >data; sync data; echo saved")
saved='! test -s "$FICKLE_ACKS" || grep x data'

a_log_that_is_not_read_leaves_few_states()
{
	model 0 --faults power "${logged[@]}" --verify "$saved" --jobs "$1"
	expect_contains "$out" "PASS: all $(query .tried) states"
	power 0 "${logged[@]}" --verify "$saved" --no-skip-equal --max-states 40
	expect_contains "$out" 'PASS: nothing found (sampled 40 of'
}

# Only with its first and last write kept, and the second lost, which no first round has.
a_file_that_few_states_lead_to_gets_its_states_back()
{
	model 1 --faults power --setup 'echo 000 >a; echo 0 >late; : >log' --jobs "$1" \
		--run "$chatter"'; for n in 0 1 2; do printf 1 | dd of=a bs=512 seek=$n conv=notrunc; done; echo 1 1<>late' \
		--verify 'test "$(tr -cd 1 <a)" != 11 || test "$(head -c 513 a | tail -c 1)" = 1 || grep 1 late'
}

# The run leaves d/f damaged or missing for a while, and the first states that are judged have it whole.
each_way_to_look_counts()
{
	local scenario=(--setup 'mkdir d o; printf "#!/bin/sh\n" >d/f; ln -s d/f link; : >log'
		--run "$1; sync; $chatter" --verify "$2" --max-states 60)

	power 1 "${scenario[@]}"
	[ "$(query .equal)" -gt "$(($(query .tried) / 2))" ] || fail "too few states were equal in: $out"
}

# What a seed makes of a few calls, and of an oracle that looks at some files in some ways.
make_scenario()
{
	local names=(a b c d/a d/b) changes looks

	RANDOM=$1 run='' verify=''
	for _ in 1 2 3 4 5 6; do
		set -- "${names[RANDOM % 5]}" "${names[RANDOM % 5]}"
		changes=("echo $RANDOM >$1" "echo $RANDOM >>$1" "echo $RANDOM 1<>$1" "mv $1 $2" "ln $1 $2" "rm $1" "sync $1" 'echo ack')
		looks=("cat $1" "stat -c %s.%h $1" "test -e $1 && echo y" 'ls d' "mv $1 $2; cat $2" "test -s $1 || cat $2" ':' ':')
		run+="${changes[RANDOM % 8]}; " verify+="${looks[RANDOM % 8]}; "
	done
	# It accepts the clean run's end, and a third of all else.
	verify="{ $verify } 2>&1 | cksum"
	end=$(mkdir -p "$scratch/own/d" && cd "$scratch/own" && sh -c "$start; $run true" >/dev/null 2>&1 && sh -c "$verify")
	verify="sum=\$($verify); test \"\$sum\" = '$end' || test \$((\${sum% *} % 3)) = 0"
}

seeded_scenarios_have_the_same_findings_without_skipping()
{
	local start='mkdir -p d; echo 1 >a; echo 2 >b; echo 3 >d/a' flag results=()

	make_scenario "$1"
	for flag in --no-skip-equal --seed=1; do
		fickle check --fs posix --faults power --setup "$start" --run "$run true" --verify "$verify" \
			--max-states 25 "$flag" --out "$scratch/out" || [ $? != 2 ]
		results+=("$(jq -c '[.tried, ([.findings[].states] | add), ([.findings[].key] | sort)]' "$scratch/out/report.json")")
	done
	expect_equal "${results[1]}" "${results[0]}"
}

an_oracle_that_cannot_be_traced_is_not_watched()
{
	power 0 "${logged[@]}" --verify "strace -o /dev/null true && { $saved; }" --max-states 12
}

# Whatever the oracle leaves of it, the next state has the file as it should be.
a_large_file_is_put_back()
{
	power 0 --setup 'yes | head -c 5M >big' \
		--run 'for at in 7 3000000; do printf n | dd of=big bs=1 seek=$at conv=notrunc; echo $at; done' \
		--verify 'set -e; test "$(stat -c %s.%a.%h big)" = 5242880.644.1
			test -z "$(yes | cmp -l - big 2>/dev/null | grep -v "^ *\(8\|3000001\) ")"; '"$1"
	[ "$(query '.tried - .equal')" -ge 4 ] || fail "too few states were built in: $out"
}

a_loss_in_a_large_file_is_found()
{
	power 1 --setup 'yes | head -c 5M >big' --run 'printf n 1<>big; echo saved' \
		--verify '! test -s "$FICKLE_ACKS" || test "$(head -c 1 big)" = n'
}

damage='printf x 1<>d/f; sync; printf "#" 1<>d/f'
move='mv d/f o/g; sync; mv o/g d/f'
tap_test a_log_that_is_not_read_leaves_few_states 1
tap_test a_log_that_is_not_read_leaves_few_states 3
tap_test a_file_that_few_states_lead_to_gets_its_states_back 1
tap_test a_file_that_few_states_lead_to_gets_its_states_back 3
tap_test each_way_to_look_counts "$damage" 'grep "#" d/f'
tap_test each_way_to_look_counts "$damage" 'cd d && grep "#" /proc/self/cwd/../link'
tap_test each_way_to_look_counts "$damage" 'mv d e && ln e/f h && grep "#" h'
tap_test each_way_to_look_counts "$damage" 'f=$(mktemp) && mount --bind d/f $f && grep "#" $f'
tap_test each_way_to_look_counts 'truncate -s 0 d/f; sync; echo x >d/f' 'test -s d/f'
tap_test each_way_to_look_counts "$move" 'test -r d/f'
tap_test each_way_to_look_counts "$move" 'test "$(echo d/*)" = d/f'
tap_test each_way_to_look_counts "$move" '! rmdir d'
for seed in $(seq "$([ -n "${FICKLE_TEST_ALL-}" ] && echo 100 || echo 6)"); do
	tap_test seeded_scenarios_have_the_same_findings_without_skipping "$seed"
done
tap_test an_oracle_that_cannot_be_traced_is_not_watched
tap_test a_large_file_is_put_back 'printf x | dd of=big bs=1 seek=99999 conv=notrunc; echo more >>big'
tap_test a_large_file_is_put_back 'truncate -s 4097 big; chmod 600 big; ln big other'
tap_test a_large_file_is_put_back 'fallocate -p -l 8192 big'
tap_test a_large_file_is_put_back 'python3 -Sc "import mmap; f = open(\"big\", \"r+b\"); mmap.mmap(f.fileno(), 0)[9999] = 0"'
tap_test a_large_file_is_put_back 'rm big'
tap_test a_loss_in_a_large_file_is_found
tap_done
