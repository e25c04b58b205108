#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Findings name the lines of code at fault, and explain themselves.
# shellcheck disable=SC2016 # the scenarios expand their own variables
. selftests/lib/tap.sh
. tests/host/lib/model.sh

every_report_names_the_lines_of_the_example()
{
	local source=examples/store-no-sync/run.c rename save flush

	rename=$(line_of 'rename("' "$source")
	save=$(line_of 'save(version' "$source")
	flush=$(line_of fflush "$source")
	power 1 "$BUILD/examples/store-no-sync"
	expect_contains "$out" "in save() at $source:$rename from main() at $source:$save"
	expect_contains "$out" "in main() at $source:$flush"
	expect_contains "$out" "belongs between $source:$save and $source:$flush."
	expect_equal "$(query '[.findings[].sites[].frames[0] | .function, .line] | join(" ")')" \
		"save $rename main $flush"
	expect_equal "$(jq -r '[.runs[0].results[] | (.locations, .relatedLocations)[].physicalLocation |
		.artifactLocation.uri, .region.startLine] | join(" ")' "$scratch/out/report.sarif")" \
		"$source $rename $source $flush"
	expect_contains "$(cat "$scratch/out/report.html")" "$source:$rename"
	expect_contains "$(cat "$scratch/out/report.html")" "$source:$flush"
	model 0 "$BUILD/examples/store-sync"
}

c_has_lines()
{
	cc -g "$@" -o "$scratch/store" "$sources/store.c"
	expect_lines "$sources/store.c"
}

a_stripped_program_has_its_name_and_an_offset()
{
	local offset

	cc -g -o "$scratch/full" "$sources/store.c"
	strip -o "$scratch/store" "$scratch/full"
	check_store
	[[ $out =~ in\ store\+(0x[0-9a-f]+) ]] || fail "no offset in: $out"
	offset=${BASH_REMATCH[1]}
	expect_contains "$(addr2line -e "$scratch/full" "$offset")" "store.c:$(line_of 'lost \*' "$sources/store.c")"
}

a_script_has_its_commands()
{
	power 1 --run 'seq 3 | dd of=new status=none; mv new store' --verify '! test -e store || test -s store'
	expect_equal "$(query '[.findings[].sites[].command] | join(", ")')" "dd 'of=new' 'status=none', mv new store"
}

# The same mistake, once in a loop over three names and once more further down.
findings_go_by_their_sites_and_not_by_names()
{
	cc -g -o "$scratch/sites" "$sources/sites.c"
	power 1 --setup 'touch red green blue last' --run "exec '$scratch/sites'" \
		--verify 'for name in $(cat "$FICKLE_ACKS"); do test -s $name || exit; done'
	expect_equal "$(query '[.findings[].sites[0].frames[0].line] | sort | join(" ")')" \
		"$(line_of 'write(' "$sources/sites.c" | xargs)"
}

a_log_that_is_emptied_before_the_snapshot_is_renamed()
{
	power 1 --setup 'echo data >log' --verify 'grep -qs data log snapshot' \
		--run 'cp log snapshot.new; sync snapshot.new .; : >log; sync log; mv snapshot.new snapshot; sync .'
	expect_equal "$(query '[.findings[].sites[].call] | join("; ")')" \
		'truncate log to 0 B; rename snapshot.new to snapshot'
	expect_contains "$(query '.findings[].events[].text')" 'rename snapshot.new to snapshot'
}

leveldb_leaves_its_old_log_unsynced()
{
	cc -g -o "$scratch/leveldb" "$sources/leveldb.c" -lleveldb
	power 1 --setup "exec '$scratch/leveldb' 0" --run "exec '$scratch/leveldb' 3" \
		--verify "exec '$scratch/leveldb'" --max-states 1000
	query '.findings[].diagnosis' | grep -E 'db/[0-9]+\.log was never synced|no sync of db/[0-9]+\.log' ||
		fail "$out"
}

long_output_is_counted_exactly()
{
	power 1 --run 'echo x >file; echo saved' --max-states 3 \
		--verify 'seq 100000; ! test -s "$FICKLE_ACKS" || test -s file'
	expect_equal "$(query '.findings[0].outputs[] | select(.name == "verify") | .lines')" 100001
	[[ $out =~ \(([0-9]+)\ earlier\ lines\)\ \|\ ([0-9]+) ]] || fail "$out"
	expect_equal $((BASH_REMATCH[1] + 1)) "${BASH_REMATCH[2]}"
}

many_lost_files_are_not_blamed_on_one()
{
	power 1 --setup 'touch $(seq -f file%g 20)' --run 'for name in *; do echo x >$name; done; echo saved' \
		--verify '! test -s "$FICKLE_ACKS" || grep -q x file*' --max-states 1
	expect_contains "$out" 'and 19 other files'
}

a_newline_in_a_name_stays_on_its_line()
{
	power 1 --run $'echo x >"one\ntwo"; echo saved' --verify '! test -s "$FICKLE_ACKS" || test -s one*two'
	expect_contains "$(query '.findings[0].diagnosis')" 'one\x0atwo'
	if sed 1d "$scratch.out" | grep -E '^ *two'; then
		fail "a line is broken"
	fi
}

tap_test every_report_names_the_lines_of_the_example
tap_test c_has_lines -O0
tap_test c_has_lines -O2
tap_test c_has_lines -O2 -static
tap_test a_stripped_program_has_its_name_and_an_offset
tap_test a_script_has_its_commands
tap_test findings_go_by_their_sites_and_not_by_names
tap_test a_log_that_is_emptied_before_the_snapshot_is_renamed
tap_test leveldb_leaves_its_old_log_unsynced
tap_test long_output_is_counted_exactly
tap_test many_lost_files_are_not_blamed_on_one
tap_test a_newline_in_a_name_stays_on_its_line
tap_done
