#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Any program: each way of writing, other users, and scenarios as people save them.
# test-tags: default-kernel
# shellcheck disable=SC2016 # the scenarios expand their own variables
# shellcheck source=selftests/lib/check.sh
. "${0%/*}/../lib/check.sh"

writing_by()
{
	check_records 1 "$1 careless" "${undisturbed[@]}" --max-states 1
	expect_contains "$out" 'file not synced: data'
	check_records 1 "$1 deaf 1" "${one_write[@]}" --cache evicted
	expect_contains "$out" 'data, 4 KiB at offset 0: failed'
	expect_contains "$out" 'acknowledged after a failed sync: data'
	check_records 0 "$1 careful 1" --faults power,fsync --kind data --lasting once --errno eio --cache evicted \
		--runs data-first
	expect_contains "$out" ' 0 skipped'
	expect_lacks "$out" unseen
}

an_owner_that_cannot_be_known_is_not_guessed()
{
	check_records 1 'direct careless 1' "${undisturbed[@]}" --fs btrfs -o nodatacow --max-states 1
	expect_contains "$out" 'an O_DIRECT write whose file cannot be known'
}

another_user_can_write_and_reopen_its_output()
{
	check 1 --user nobody "${undisturbed[@]}" \
		--run 'id -un >file; read -r who <file; echo "$who" >/dev/stdout; echo ok >/dev/stderr' \
		--verify 'test "$USER" = nobody && { ! grep nobody "$FICKLE_ACKS" || test -O file; }'
	expect_contains "$out" 'acknowledged | nobody'
	expect_contains "$out" 'run said | ok'
}

a_temporary_name_is_found_again_in_each_run()
{
	check 1 "${one_write[@]}" --cache evicted --path file \
		--run 'new=$(mktemp new.XXXXXX); echo x >$new; sync $new; mv $new file; sync .; echo saved' \
		--verify '! test -s "$FICKLE_ACKS" || grep -q x file'
	expect_contains "$out" 'renamed although its fsync failed: file'
}

scripts_work_as_they_were_saved()
{
	local folder="$scratch/my scenario's"

	mkdir "$folder"
	echo 'word=kept' >"$folder/words"
	printf '\xef\xbb\xbf#!/bin/sh\r\n. "${0%%/*}/words"\r\necho $word >file\r\necho saved\r\n' \
		>"$folder/run"
	printf '. "$FICKLE_SCENARIO/words"\n! test -s "$FICKLE_ACKS" || grep -x $word file\n' \
		>"$folder/verify.sh"
	check 1 "$folder" "${undisturbed[@]}" --out "$scratch/out"
	expect_contains "$out" 'file not synced: file'
	grep -q $'\r' "$folder/run"

	rm -r "$folder"
	expect_status 1 fickle replay "$scratch"/out/*.fickle
	expect_contains "$out" 'the copy in the finding'
	expect_contains "$out" 'file: No such file'
}

# a_script_that_cannot_run_is_named CAUSE FILE CONTENT
a_script_that_cannot_run_is_named()
{
	printf %b "$3" >"$scratch/$2"
	test -f "$scratch/verify" || echo : >"$scratch/verify"
	check 2 "$scratch" --run 'echo x >file' "${undisturbed[@]}" --max-states 1
	expect_contains "$err" "$scratch/$2: $1"
}

a_program_too_large_to_copy_is_told_the_limit()
{
	echo '#!/bin/sh' >"$scratch/setup"
	truncate -s 257M "$scratch/setup"
	check 2 "$scratch" --run : --verify :
	expect_contains "$err" 'limit of 256MiB'
}

# setup_is_understood CONTENT: the script must reach its "exit 7".
setup_is_understood()
{
	printf %b "$1" >"$scratch/setup"
	check 2 "$scratch" --run : --verify :
	expect_contains "$err" 'setup exited with status 7'
	expect_lacks "$err" warning
}

a_broken_scenario_gets_status_2()
{
	check 2 --run 'echo x >file' --verify : "${@:2}"
	expect_contains "$err" "$1"
	expect_equal "$out" ''
}

tap_test writing_by direct
tap_test writing_by dsync
tap_test writing_by mmap
tap_test writing_by uring
tap_test writing_by thread
tap_test an_owner_that_cannot_be_known_is_not_guessed
tap_test another_user_can_write_and_reopen_its_output
tap_test a_temporary_name_is_found_again_in_each_run
tap_test scripts_work_as_they_were_saved
tap_test a_script_that_cannot_run_is_named 'empty' verify '\xef\xbb\xbf\r\n'
tap_test a_script_that_cannot_run_is_named 'neither a program nor plain text' setup '\xff\xfe:\x00\n\x00'
tap_test a_script_that_cannot_run_is_named 'neither a program nor plain text' setup ':\x00\n\x00'
tap_test a_script_that_cannot_run_is_named 'would not be run' Setup.SH :
tap_test a_script_that_cannot_run_is_named 'would not be run' repair.sh.txt :
tap_test a_program_too_large_to_copy_is_told_the_limit
tap_test setup_is_understood '\x23 CR alone\rexit 7\r'
tap_test setup_is_understood '\n  \x23!/bin/bash\n[[ -v BASH ]] && exit 7\n'
tap_test setup_is_understood ': LF\n: CRLF\r\nexit 7\n'
tap_test a_broken_scenario_gets_status_2 'setup exited with status 3' --setup 'exit 3'
tap_test a_broken_scenario_gets_status_2 'by their whole path' --run ./program
tap_test a_broken_scenario_gets_status_2 '| why not' --verify 'echo why not; exit 1'
tap_test a_broken_scenario_gets_status_2 'raise --run-timeout' --run 'sleep 1000' --run-timeout 1s
tap_test a_broken_scenario_gets_status_2 'run printed no such line' --after never
tap_test a_broken_scenario_gets_status_2 "Unknown parameter 'nonsense'" -o nonsense
tap_test a_broken_scenario_gets_status_2 'mkfs.ext4 failed' --mkfs-options '-b 3'
tap_test a_broken_scenario_gets_status_2 'printed more than 1 MiB' --log-limit 1M --run yes
tap_done
