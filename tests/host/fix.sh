#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Which fault gets the blame, and the syncs that a report offers as its fix.
# shellcheck disable=SC2016 # the scenarios expand their own variables
. selftests/lib/tap.sh
. tests/host/lib/model.sh
. tests/host/lib/fix.sh

saved=(--verify 'test ! -s "$FICKLE_ACKS" || grep -q x file')

causes()
{
	query '[.findings[].extra.cause] | sort | join(" ")'
}

the_fix_works_and_needs_each_sync()
{
	find_fix
	expect_contains "$out" 'Tested fix'
	check_source 0 "$scratch/fixed.c" --fs posix
	for left_out in 1 2; do
		apply_fix "$scratch/bare.c" "$left_out" >"$scratch/less.c"
		check_source 1 "$scratch/less.c" --fs posix
	done
}

jobs_agree_on_one_fix()
{
	find_fix -j 3
}

a_stored_recording_gives_the_same_fix()
{
	find_fix --recording "$scratch/runs"
	find_fix --recording "$scratch/runs"
}

one_sync_serves_several_changes()
{
	power 1 --run 'echo x >other; sync other; echo x >file; sync file; echo saved' \
		--verify 'test ! -s "$FICKLE_ACKS" || cmp file other'
	expect_equal "$(query '[.fix.tested, .fix.syncs[].where] | join(" ")' | cut -d , -f 1)" 'true after the create file'
}

# At first a lost name hides that the data is not safe either.
the_fix_is_tested_beyond_the_findings()
{
	power 1 --run 'echo x >file; echo saved' "${saved[@]}" --max-states 1
	expect_equal "$(query '[.fix.tested, .fix.syncs[].of] | join(" ")')" 'true . file'
}

no_sync_mends_a_truncation()
{
	power 1 --setup 'echo old >file' --run 'echo new >file' --verify 'test -s file'
	expect_equal "$(query '[.fix.tested, (.fix.syncs | length)] | join(" ")')" 'false 0'
	expect_contains "$(query '.fix.remaining[]')" 'rename it over the old one'
}

an_ignored_error_remains()
{
	model 1 --faults power,fsync -j 1 --run 'echo x >file; sync file; echo saved' "${saved[@]}"
	expect_equal "$(query '[.fix.tested, .fix.syncs[].of] | join(" ")')" 'false .'
	expect_equal "$(causes)" 'ack-after-failed-sync directory-not-synced-after-create'
}

a_pass_has_no_fix()
{
	power 0 --run 'echo x >file; sync file .; echo saved' "${saved[@]}"
	expect_equal "$(query .fix)" null
}

a_harmless_fault_is_not_blamed()
{
	local flags=(-j 1 "${saved[@]}" --setup 'echo x >notes' --run 'echo x >>file && sync file || exit
		cat notes >copy; sync copy; echo saved')

	model 1 "${flags[@]}" --faults all
	expect_equal "$(causes)" directory-not-synced-after-create
	model 0 "${flags[@]}" --faults fsync,space,read,restart
	expect_contains "$out" 'give --faults power'
}

# SQLite's FULL does not sync its last unlink, and unlinks again as it gives up.
a_run_that_gives_up_is_not_blamed()
{
	model 0 "$BUILD/examples/sqlite-full" --faults space -j 1 --after 1 --before 2 --max-states 120
	expect_contains "$out" 'give --faults power'
}

a_failed_sync_of_a_folder_is_final()
{
	local flags=(--faults fsync --kind metadata -j 1 "${saved[@]}")

	model 0 "${flags[@]}" --run 'echo x >file; sync .; sync file && echo saved'
	model 1 "${flags[@]}" --run 'echo x >file; sync file && { sync .; echo saved; }'
}

an_ignored_write_is_one_finding()
{
	model 1 --faults space -j 1 --setup 'echo x >file' --verify 'grep -q x file' \
		--run 'true >new || exit; echo x >>new; sync new && mv new file && sync . && echo saved'
	expect_equal "$(causes)" write-error-ignored
}

a_rename_after_a_failed_sync_is_named()
{
	model 1 --faults fsync -j 1 --setup 'echo x >file' --verify 'grep -q x file' \
		--run 'echo xx >new; sync new; mv new file; sync .'
	expect_equal "$(query '.findings[].title')" 'renamed although its fsync failed: file'
}

a_failed_close_is_called_a_close()
{
	model 1 --faults fsync --kind close -j 1 --setup ': >file' "${saved[@]}" \
		--run 'echo x | cat >file; sync file && echo saved'
	expect_equal "$(causes)" close-error-ignored
}

# a_buffer_is_not_flushed BYTES AFTERWARDS
a_buffer_is_not_flushed()
{
	local code="import os; f = open('file', 'w'); [f.write('x') for _ in range($1)]; os.fsync(f.fileno()); $2"

	power 1 --setup ': >file' --run "python3 -c \"$code\"" \
		--verify "test ! -s \"\$FICKLE_ACKS\" || test \$(wc -c <file) = $1"
	expect_equal "$(query '.findings[].title')" 'written after its fsync: file'
}

a_second_record_is_no_buffer()
{
	power 1 --setup ': >file' "${saved[@]}" --run "python3 -c \"import os; f = os.open('file', os.O_WRONLY)
os.write(f, b'a'); os.fsync(f); os.write(f, b'x'); print('saved')\""
	expect_equal "$(query '.findings[].title')" 'file not synced: file'
}

tap_test the_fix_works_and_needs_each_sync
tap_test jobs_agree_on_one_fix
tap_test a_stored_recording_gives_the_same_fix
tap_test one_sync_serves_several_changes
tap_test the_fix_is_tested_beyond_the_findings
tap_test no_sync_mends_a_truncation
tap_test an_ignored_error_remains
tap_test a_pass_has_no_fix
tap_test a_harmless_fault_is_not_blamed
tap_test a_run_that_gives_up_is_not_blamed
tap_test a_failed_sync_of_a_folder_is_final
tap_test an_ignored_write_is_one_finding
tap_test a_rename_after_a_failed_sync_is_named
tap_test a_failed_close_is_called_a_close
tap_test a_buffer_is_not_flushed 9 "f.close(); print('saved')"
tap_test a_buffer_is_not_flushed 20000 "f.close(); print('saved')"
tap_test a_buffer_is_not_flushed 9 "print('saved', flush=True); f.close()"
tap_test a_second_record_is_no_buffer
tap_done
