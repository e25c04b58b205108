#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle audit finds each unsafe way to save at its line, and is quiet on the safe ones.
. selftests/lib/tap.sh
. tests/host/lib/model.sh
. tests/host/lib/users.sh

saves=$PWD/tests/fixtures/audit/saves.py

# audit STATUS ARGUMENT...
audit()
{
	expect_status "$1" fickle audit --out "$scratch/out" "${@:2}"
}

each_mistake_is_reported_once_for_its_line()
{
	local way cause expected=
	local -A causes=(
		[truncates]=truncated-in-place [truncates_beside_a_safe_save]=truncated-in-place
		[renames_unsynced]=file-not-synced-before-rename [syncs_before_flush]=file-not-synced-before-rename
		[overwrites]=overwritten-in-place [unlinks_first]=removed-too-early [keeps_a_backup]=removed-too-early
	)

	for way in "${!causes[@]}"; do
		cause=${causes[$way]}
		expected+="$cause $(line_of "# $way\$" "$saves") 4"$'\n'
	done
	audit 1 -- python3 "$saves" "${!causes[@]}" "${!causes[@]}"
	expect_equal "$(query '.findings[] | (if .extra.cause | test("rename") then 1 else 0 end) as $at |
		"\(.extra.cause) \(.sites[$at].frames[0].line) \(.states)"' | sort)" "$(printf %s "$expected" | sort)"
	expect_contains "$(query '.findings[].diagnosis')" 'data has 0 bytes that are neither the old content (30 B) nor the new (20 B)'
}

safe_saves_are_quiet()
{
	audit 0 -- python3 "$saves" replaces replaces_after_a_sync_of_all replaces_synchronously appends \
		overwrites_one_sector cleans_up rotates has_no_name fills_a_cache allocates_first finds_a_stale_copy \
		fills_in_a_header
	expect_equal "$(query '.extra | "\(.rewrites) \(.needs_view) \(.idle_syncs)"')" '10 [] []'
}

what_a_journal_protects_needs_a_view()
{
	audit 0 -- python3 "$saves" has_a_journal clears_a_log uses_sqlite
	expect_equal "$(query '[.extra.needs_view[].file | sub(".*/"; "")] | sort | join(" ")')" \
		'changes d.db data p.db t.db w.db'
	expect_contains "$out" 'after a sync of data-journal'
}

a_sync_that_saves_nothing_is_listed()
{
	audit 0 -- python3 "$saves" syncs_twice
	expect_contains "$out" "3 syncs saved nothing (tests/fixtures/audit/saves.py:$(line_of '# syncs_twice' "$saves"))"
}

files_and_sources_can_be_ignored()
{
	audit 0 --ignore data -- python3 "$saves" truncates replaces
	audit 3 --ignore tests/fixtures -- python3 "$saves" truncates
	audit 1 --ignore other --ignore 'src/*' -- python3 "$saves" truncates
}

a_baseline_accepts_its_findings_and_no_others()
{
	audit 1 -- python3 "$saves" truncates
	cp "$scratch/out/baseline.txt" "$scratch"
	audit 0 --baseline "$scratch/baseline.txt" -- python3 "$saves" truncates
	audit 1 --baseline "$scratch/baseline.txt" -- python3 "$saves" truncates truncates_beside_a_safe_save
}

a_failing_suite_is_audited_and_changes_nothing()
{
	cd "$scratch"
	echo old >file
	audit 1 -- sh -c 'echo new >file; echo "1 test failed"; exit 4'
	expect_contains "$out" 'the command failed: it exited with status 4'
	expect_contains "$err" '1 test failed'
	expect_equal "$(cat file)" old
}

a_program_that_the_suite_builds_has_lines()
{
	cd "$scratch"
	echo old >file
	printf '#include <stdio.h>\nint main(void)\n{\n\treturn fputs("new", fopen("file", "w")) < 0;\n}\n' >save.c
	audit 1 -- sh -c 'cc -g -o save save.c && ./save'
	expect_equal "$(query '.findings[].sites[0].frames[0] | "\(.file):\(.line)"' | sed 's,.*/,,')" save.c:4
}

# A file with two names gets another inode as the layer copies it.
it_needs_no_privilege()
{
	cd "$scratch"
	echo old >file
	ln file other
	expect_status 1 unprivileged fickle audit -- sh -c 'echo newer >file'
	expect_contains "$out" 'write of 6 B at 0 to file'
}

what_cannot_be_audited_is_no_pass()
{
	audit 3 -- true
	audit 2 -- 'no such program'
	expect_contains "$err" 'put sh -c before'
	TRACED=a_ring_that_the_kernel_polls audit 3 -- sh -c "cd '$scratch'; exec '$BUILD/tests/unit/tracer_async'"
	expect_contains "$out" IORING_SETUP_SQPOLL
}

tap_test each_mistake_is_reported_once_for_its_line
tap_test safe_saves_are_quiet
tap_test what_a_journal_protects_needs_a_view
tap_test a_sync_that_saves_nothing_is_listed
tap_test files_and_sources_can_be_ignored
tap_test a_baseline_accepts_its_findings_and_no_others
tap_test a_failing_suite_is_audited_and_changes_nothing
tap_test a_program_that_the_suite_builds_has_lines
tap_test it_needs_no_privilege
tap_test what_cannot_be_audited_is_no_pass
tap_done
