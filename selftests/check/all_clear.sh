#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each way to a false all-clear, and the warnings that guard against those we cannot close.
# test-tags: default-kernel
# shellcheck disable=SC2016 # the scenarios expand their own variables
# shellcheck source=selftests/lib/check.sh
. "${0%/*}/../lib/check.sh"

saved='! test -s "$FICKLE_ACKS" || test -s file'

no_sync_of_ours_saves_data_before_a_cut_that_follows_a_fault()
{
	check 0 --setup ': >other' --verify "$saved" "${one_write[@]}" --cache kept \
		--run 'echo x >file; echo saved; echo y >other; sync -d other || :' --fs xfs
	expect_contains "$out" 'some states were rejected that a power cut leaves without any other fault'
}

the_error_that_is_reported_once_is_left_for_verify()
{
	check_records 1 'background careful 1' "${one_write[@]}" --cache kept --out "$scratch" \
		--verify 'sync data'
	expect_contains "$out" 'with the page cache kept'
	expect_contains "$out" 'Input/output error'
	expect_status 1 fickle replay "$scratch"/*.fickle
	expect_contains "$out" 'run again'
	expect_contains "$out" RECURRED
}

the_page_cache_hides_a_loss_only_while_it_is_kept()
{
	check_records 1 'buffered deaf 1' "${one_write[@]}"
	expect_contains "$out" 'with the page cache evicted.'
	expect_contains "$out" 'with the page cache evicted while run went on.'
	expect_lacks "$out" 'with the page cache kept'
	expect_contains "$out" '4 states tried'
}

a_running_program_finds_its_cache_evicted()
{
	local run='echo new >>file; sync file || grep -q new file || echo gone'
	local scenario=(--setup 'echo old >file' --run "$run" --verify '! grep gone "$FICKLE_ACKS"')

	check 0 "${scenario[@]}" "${one_write[@]}" --cache evicted
	check 1 "${scenario[@]}" "${one_write[@]}" --cache evicted-running
}

one_verify_does_not_mend_the_state_for_the_next()
{
	check_records 1 'direct careless' "${undisturbed[@]}" --no-skip-equal \
		--verify "'$records' verify; s=\$?; '$records' buffered careful; exit \$s"
	expect_contains "$out" 'seen in 3 states'
	expect_lacks "$out" unstable
}

a_run_without_requests_has_no_fault_to_fire()
{
	check 3 --run 'echo x >file; echo saved' --verify "$saved" --faults fsync \
		--kind data,metadata,flush
	expect_contains "$out" 'INCONCLUSIVE: no fsync fault fired'
}

a_fault_that_misses_is_not_a_pass()
{
	check 3 --run "echo x >file; $(once missed) && sync file; true" --verify : "${one_write[@]}"
	expect_contains "$out" 'runs in which the fault did not fire'
}

a_run_that_writes_nothing_is_inconclusive()
{
	check 3 --run 'echo x >/tmp/file; echo saved' --verify :
	expect_contains "$out" 'run wrote nothing'
}

acknowledgements_held_in_a_buffer_get_a_warning()
{
	check_records none 'buffered careful | sort' "${undisturbed[@]}" --max-states 1 \
		--verify "! test -s \$FICKLE_ACKS || '$records' verify"
	expect_contains "$out" 'warning: all acknowledgements came at exit'
}

lines_in_one_write_get_a_warning_though_work_follows()
{
	check none --run 'echo x >file; sync file .; printf "saved\\nsaved\\n"; echo x >other' \
		--verify "$saved" "${undisturbed[@]}" --max-states 1
	expect_contains "$out" 'warning: acknowledgements came late'
}

a_path_that_owns_no_write_is_inconclusive()
{
	check 3 --setup ': >idle' --run 'echo x >file; sync file' --verify : --path idle
	expect_contains "$out" "matches none of run's files"
	# Compressed data is written from pages that are not the file's.
	check 3 --run 'head -c 64k /dev/zero >file; sync file' --verify : --path file \
		--fs btrfs --mount-options compress-force
	expect_contains "$out" 'no write is known to belong'
}

a_part_of_a_line_acknowledges_nothing()
{
	check 0 --run 'echo x >file; printf saved' --verify "$saved" "${undisturbed[@]}"
	expect_contains "$out" 'warning: nothing was acknowledged'
}

a_verify_that_accepts_anything_gets_a_warning()
{
	check_records 0 'buffered careless' --verify : "${undisturbed[@]}"
	expect_contains "$out" 'warning: verify also accepts the starting state'
}

# The flusher would write the file within a second.
background_writeback_is_off_and_comes_back()
{
	local timers=(/proc/sys/vm/dirty_{writeback,expire}_centisecs) before

	before=$(cat "${timers[@]}")
	tee "${timers[@]}" <<<10 >/dev/null
	check 1 --setup 'echo old >file' --run 'echo new 1<>file; sleep 1; sync .; echo saved' \
		--verify '! test -s "$FICKLE_ACKS" || grep -q new file' "${undisturbed[@]}"
	expect_equal "$(cat "${timers[@]}")" $'10\n10'
	echo "${before%$'\n'*}" >"${timers[0]}"
	echo "${before#*$'\n'}" >"${timers[1]}"
}

tap_test no_sync_of_ours_saves_data_before_a_cut_that_follows_a_fault
tap_test the_error_that_is_reported_once_is_left_for_verify
tap_test the_page_cache_hides_a_loss_only_while_it_is_kept
tap_test a_running_program_finds_its_cache_evicted
tap_test one_verify_does_not_mend_the_state_for_the_next
tap_test a_run_without_requests_has_no_fault_to_fire
tap_test a_fault_that_misses_is_not_a_pass
tap_test a_run_that_writes_nothing_is_inconclusive
tap_test acknowledgements_held_in_a_buffer_get_a_warning
tap_test lines_in_one_write_get_a_warning_though_work_follows
tap_test a_path_that_owns_no_write_is_inconclusive
tap_test a_part_of_a_line_acknowledges_nothing
tap_test a_verify_that_accepts_anything_gets_a_warning
tap_test background_writeback_is_off_and_comes_back
tap_done
