#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each way to a false alarm. States outside the model are the unit tests' concern.
# test-tags: default-kernel
# shellcheck disable=SC2016 # the scenarios expand their own variables
# shellcheck source=selftests/lib/check.sh
. "${0%/*}/../lib/check.sh"

# Its verify refuses a lost record, and also one that is later than the next to be acknowledged.
acknowledgements_are_exactly_those_before_the_cut()
{
	check_records 0 'buffered careful 6' --faults power --runs undisturbed,data-first
	expect_contains "$out" ' 0 skipped'
}

nothing_is_left_from_an_earlier_phase()
{
	cat >"$scratch/phase" <<-'SCRIPT'
		#!/bin/bash
		set -ex
		test ! -e /tmp/left -a ! -e /dev/shm/left -a ! -e /run/left -a ! -e /etc/left
		: >/tmp/left >/dev/shm/left >/run/left >/etc/left
		processes=(/proc/[0-9]*)
		test ${#processes[@]} = 2
		mapfile queues </proc/sysvipc/msg
		test ${#queues[@]} = 1
		ipcmk -Q
		[[ $(</proc/net/udp) != *:0035* ]]
		exec 3>/dev/udp/127.0.0.1/53
		[[ ! -s held || $(<held) -lt $$ ]]
		echo $$ >held
		set -m
		sleep 1000 >>held &
	SCRIPT
	chmod +x "$scratch/phase"
	check 0 "${undisturbed[@]}" --setup "exec $scratch/phase" --run "exec $scratch/phase" \
		--verify "exec $scratch/phase"
	[ ! -e /tmp/left ]
}

a_filesystem_that_does_not_mount_is_not_the_programs_fault()
{
	check 3 --fs btrfs --mount-options btrfs:nobarrier --faults power --runs metadata-first \
		--run 'mkdir folder' --verify : --max-states 30 --out "$scratch"
	expect_contains "$out" '(unmountable): the filesystem does not mount'
	expect_contains "$out" BTRFS
	expect_status 3 fickle replay "$scratch"/btrfs-unmountable-*.fickle
}

a_filesystem_that_gave_up_is_mounted_again_for_verify()
{
	check none --fs "$1" --faults fsync --kind metadata --lasting forever --errno eio \
		--run 'echo x >file && sync file && echo saved' --max-states 2 \
		--verify 'mkdir new && { ! test -s "$FICKLE_ACKS" || test -s file; }'
	expect_contains "$out" 'had to be mounted again'
}

a_program_that_stalls_or_crashes_on_the_error_has_done_no_wrong()
{
	local run="'$records' buffered careful 1 || $1"

	check_records 0 '' --run "$run" "${one_write[@]}" --cache kept --run-timeout 5s
	expect_contains "$out" '2 states tried'
}

a_verify_that_wavers_makes_no_finding_against_the_program()
{
	check 3 --run 'echo x >file' "${undisturbed[@]}" --verify "test -e file || ! $(once wavered)"
	expect_contains "$out" '(unstable): verify gave two answers'
}

a_verify_that_cannot_run_twice_gets_no_second_cut()
{
	check_records 0 'buffered careful 1' "${undisturbed[@]}" --second-cut \
		--verify "mkdir once && sync . && '$records' verify"
	expect_contains "$out" 'second cuts were given up'
}

tap_test acknowledgements_are_exactly_those_before_the_cut
tap_test nothing_is_left_from_an_earlier_phase
tap_test a_filesystem_that_does_not_mount_is_not_the_programs_fault
tap_test a_filesystem_that_gave_up_is_mounted_again_for_verify ext4
tap_test a_filesystem_that_gave_up_is_mounted_again_for_verify xfs
tap_test a_program_that_stalls_or_crashes_on_the_error_has_done_no_wrong 'sleep 1000'
tap_test a_program_that_stalls_or_crashes_on_the_error_has_done_no_wrong 'kill -SEGV 0'
tap_test a_verify_that_wavers_makes_no_finding_against_the_program
tap_test a_verify_that_cannot_run_twice_gets_no_second_cut
tap_done
