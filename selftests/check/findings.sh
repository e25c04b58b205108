#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What each recorded run reveals, and what findings say about it.
# test-tags: default-kernel
# shellcheck disable=SC2016 # the scenarios expand their own variables
# shellcheck source=selftests/lib/check.sh
. "${0%/*}/../lib/check.sh"

old_or_new='read -r word <file; test $word = new || { test $word = old && ! test -s "$FICKLE_ACKS"; }'

# replace STATUS STEPS ARGUMENT...
replace()
{
	check "$1" --setup 'echo old >file' --run "echo new >new; $2; echo saved" \
		--verify "$old_or_new" --faults power "${@:3}"
}

metadata_first_shows_a_rename_without_its_data()
{
	replace 0 'mv new file; sync .' --runs metadata-first
	replace 1 'mv new file; sync .' --runs metadata-first -o noauto_da_alloc
	expect_contains "$out" 'file not synced before the rename: file'
}

an_undisturbed_run_shows_a_directory_that_was_not_synced()
{
	replace 1 'sync new; mv new file' --runs undisturbed --max-states 1
	expect_contains "$out" 'directory not synced after the rename: file'
}

the_full_replace_passes()
{
	replace none 'sync new; mv new file; sync .' --max-states 15 "$@"
}

# The flag says that the record is complete.
data_first_shows_writes_out_of_order_and_shrinks_them()
{
	local scenario=(--setup 'echo old >record; echo old >flag; echo old >a; echo old >b'
		--run 'for file in a record b flag; do echo new 1<>$file; done'
		--verify 'read -r flag <flag; read -r record <record; test $flag = old -o $record = new')

	check 0 "${scenario[@]}" "${undisturbed[@]}"
	check 1 "${scenario[@]}" --faults power --runs data-first
	expect_contains "$out" 'writes not ordered: record'
	expect_contains "$out" 'Of 4 unflushed writes, it lost 1 and tore 0.'
	expect_contains "$out" 'affected record, 4 KiB at offset 0: lost'
	expect_contains "$out" 'FAIL: 1 finding'
}

a_write_tears_only_between_atomic_units()
{
	local scenario=(--setup 'printf %04096d 0 >file' "${undisturbed[@]}"
		--run 'printf 1%04094d1 0 1<>file; sync -d file'
		--verify 'read -r text <file; case $text in 0*0 | 1*1) ;; *) exit 1 ;; esac')

	check 0 "${scenario[@]}"
	check 1 "${scenario[@]}" --unit 512 --max-states 6
	expect_contains "$out" 'torn write: file'
}

a_fault_lasts_as_long_as_was_asked()
{
	local scenario=(--setup ': >one; : >two' --faults fsync --kind data --errno eio --cache kept
		--run 'echo 1 >>one; sync one || { echo 2 >>two; sync two || echo both; }'
		--verify '! grep both "$FICKLE_ACKS"')

	check 0 "${scenario[@]}" --lasting once,until-sync
	check 1 "${scenario[@]}" --lasting forever
	expect_contains "$out" 'and so did 1 more'
}

a_state_that_repair_mends_is_a_class_apart()
{
	check_records 1 'buffered careless 1' "${undisturbed[@]}" \
		--repair "echo mending; '$records' buffered careful 1"
	expect_contains "$out" '(needs-repair)'
	expect_contains "$out" 'repair said | mending'
	check_records 1 'buffered careless 1' "${undisturbed[@]}" --repair :
	expect_contains "$out" '(data-loss)'
}

a_baseline_accepts_only_what_it_knows()
{
	local verify='! test -s "$FICKLE_ACKS" || test -s one -o -s two'

	check 1 --run 'echo x >one; echo saved' --verify "$verify" "${undisturbed[@]}" --out "$scratch"
	check 0 --run 'echo y >one; echo other' --verify "$verify" --faults power --seed 2 \
		--baseline "$scratch/report.json"
	expect_contains "$out" 'accepted by the baseline'
	check 1 --run 'echo x >two; echo saved' --verify "$verify" "${undisturbed[@]}" \
		--baseline "$scratch/report.json"
}

# Release 0.1 wrote no identity or place, and missed a write that kept a file's size.
an_old_baseline_accepts_what_that_release_could_not_see()
{
	local scenario=("${undisturbed[@]}" --setup 'printf old | tee same grown; : >file'
		--verify '! test -s "$FICKLE_ACKS" || test -s file')
	local run='printf new 1<>same; echo x >>file; echo saved'

	check 1 "${scenario[@]}" --run "$run" --out "$scratch"
	expect_contains "$(jq -c '.findings[].extra.suspects' "$scratch/report.json")" file-not-synced:same
	jq '.findings[] |= (del(.identity, .place, .names, .suspects, .cases) | .extra.suspects = ["file-not-synced:file"])' \
		"$scratch/report.json" >"$scratch/old.json"
	check 0 "${scenario[@]}" --run "$run" --baseline "$scratch/old.json"
	check 1 "${scenario[@]}" --run "echo more >>grown; $run" --baseline "$scratch/old.json"
	expect_contains "$out" 'but not with file-not-synced:grown'
}

# A failed commit makes ext4 read-only, and the next mount loses what a cut would.
a_rename_that_a_mount_or_a_cut_undoes_is_one_finding()
{
	check 1 --setup 'echo old >file' --run 'echo new >tmp; sync tmp || exit; mv tmp file; echo saved; : >x; sync x' \
		--verify '! test -s "$FICKLE_ACKS" || grep new file' --faults power,fsync --runs undisturbed \
		--after 1 --max-states 10 --out "$scratch"
	expect_equal "$(jq -r '.findings[].extra.cause' "$scratch/report.json" | grep -c after-rename)" 1
}

a_hung_verify_is_killed_and_reported()
{
	check 1 --run 'echo x >file' --verify 'test -e file || sleep 1000' "${undisturbed[@]}" \
		--verify-timeout 3s
	expect_contains "$out" '(hang): verify hangs; verify rejects the starting state'
}

# Its recovery takes a record out of the journal before it has put it in the store.
a_second_cut_finds_an_unsafe_recovery()
{
	local scenario=(--setup ': >journal; : >store' "${undisturbed[@]}" --max-states 9
		--run 'echo record >journal; sync journal; echo saved'
		--verify 'if read -r line <journal; then
				: >journal; sync journal; echo "$line" >>store; sync store
			fi
			! test -s "$FICKLE_ACKS" || test -s store')

	check 0 "${scenario[@]}"
	check 1 "${scenario[@]}" --second-cut
	expect_contains "$out" 'While verify recovered from that, it was cut again'
}

a_lasting_fault_is_shrunk_to_the_writes_that_matter()
{
	check 1 --setup ': >one; : >two' --faults fsync --kind data --lasting forever --errno enospc \
		--cache evicted --run 'echo 1 >>one; sync one; echo 2 >>two; sync two || echo both; echo 1' \
		--verify '! test -s "$FICKLE_ACKS" || grep -q 1 one'
	expect_lacks "$out" '| both'
	expect_contains "$out" 'A write to one, 4 KiB at 0, failed with ENOSPC. run exited'
}

faults_keep_to_the_files_and_lines_they_are_aimed_at()
{
	local scenario=(--setup ': >safe; : >unsafe' "${one_write[@]}" --cache evicted
		--run 'echo 1 >safe; sync safe || exit; echo safe; echo 1 >unsafe; sync unsafe; echo unsafe'
		--verify 'while read -r file; do grep -q 1 $file || exit; done <"$FICKLE_ACKS"')

	check 0 "${scenario[@]}" --path 'sa*'
	check 0 "${scenario[@]}" --before safe
	check 1 "${scenario[@]}" --after safe
	expect_contains "$out" '2 states tried'
	check 3 "${scenario[@]}" --path nothing
}

# Its verify writes down each state that it is shown.
skipping_equal_states_loses_no_distinct_one()
{
	# No file outlasts a sandbox, so verify lists what it has seen in a setting of the guest's.
	local seen=/proc/sys/kernel/poweroff_cmd all
	local scenario=('sync new; mv new file' --fs "$1" --runs metadata-first --recording "$scratch"
		--verify "read -r a <file; test -e new && b=+ && read -r b <new; read -r c <\$FICKLE_ACKS
			set -- *; read -r l <$seen; s=\$#/\$a/\$b/\${c:+c}
			case \"\$l \" in *\" \$s \"*) ;; *) echo \"\$l \$s\" >$seen ;; esac; ($old_or_new)")

	echo - >"$seen"
	replace none "${scenario[@]}" --no-skip-equal --max-states 40
	count_states
	expect_equal "$equal" 0
	all=$(xargs -n 1 <"$seen" | sort)
	echo - >"$seen"
	replace 0 "${scenario[@]}"
	expect_contains "$out" ' 0 skipped'
	expect_equal "$(comm -13 <(xargs -n 1 <"$seen" | sort) - <<<"$all")" ''
	[ "$(wc -l <<<"$all")" -gt 4 ]
}

# Checks a write of three blocks to file $1. Sets $mounts, from how often ext4's root goes.
count_mounts()
{
	local event=$scratch/tracing/events/ext4/ext4_evict_inode

	mkdir -p "$scratch/tracing"
	mount -t tracefs none "$scratch/tracing" || skip "the kernel has no ftrace"
	: >"$scratch/tracing/trace"
	echo 'ino == 2' >"$event/filter"
	echo 1 >"$event/enable"
	check 0 --setup 'head -c 12k /dev/urandom >old' --verify : "${undisturbed[@]}" \
		--run "dd if=/dev/urandom of=$1 bs=12k count=1 conv=notrunc,fsync"
	echo 0 >"$event/enable"
	mounts=$(grep -c ext4_evict_inode "$scratch/tracing/trace")
	umount "$scratch/tracing"
	count_states
}

states_are_mounted_only_if_they_differ_in_what_is_read()
{
	local mounts others

	count_mounts old
	[ $((tried - equal)) -ge 8 ] || fail "an overwrite has 8 states: $out"
	# A run that makes a name is repeated, to learn whether that is random.
	others=$((mounts - tried + 1))
	count_mounts new
	expect_equal $((tried - (mounts - others))) 6
}

the_journal_is_small_unless_options_are_given()
{
	local scenario=(--size 4G --run 'echo x >file' "${undisturbed[@]}" --max-states 1)
	local most='grep -q "each up to $0 blocks" /proc/fs/jbd2/fickle*/info'

	check 0 "${scenario[@]}" --verify "sh -c '$most' '1[0-9]\{3\}'"
	check 0 "${scenario[@]}" --verify "sh -c '$most' '[45][0-9]\{3\}'" -o data=journal
}

shards_share_one_recording_and_leave_no_gap()
{
	local scenario=('direct careless 3' "${undisturbed[@]}" --recording "$scratch") sum=0

	check_records 0 "${scenario[@]}" --record-only
	for shard in 1/2 2/2; do
		check_records 1 "${scenario[@]}" --shard "$shard"
		count_states
		sum=$((sum + tried))
	done
	expect_equal "$sum" 8
	check_records 2 'direct careless 2' "${scenario[@]:1}"
	expect_contains "$err" 'recorded with another setup, run, user or disk'
}

# Its run fails if its data has been written back early.
a_recording_keeps_its_warnings_and_its_kernel()
{
	local scenario=(--run 'echo x >file; filefrag -v file | grep -q delalloc' --verify :
		--faults power --runs data-first --max-states 1 --recording "$scratch/runs")

	expect_status 0 setarch --uname-2.6 fickle check --fs ext4 --size 512M "${scenario[@]}" --record-only
	expect_contains "$err" 'the data-first run exited'
	check none "${scenario[@]}"
	expect_contains "$out" 'the data-first run exited'
	expect_contains "$out" 'runs were recorded on Linux 2.6'
}

tap_test metadata_first_shows_a_rename_without_its_data
tap_test an_undisturbed_run_shows_a_directory_that_was_not_synced
tap_test the_full_replace_passes --unit 512 -o data=writeback
tap_test the_full_replace_passes -o data=journal
tap_test data_first_shows_writes_out_of_order_and_shrinks_them
tap_test a_write_tears_only_between_atomic_units
tap_test a_state_that_repair_mends_is_a_class_apart
tap_test a_baseline_accepts_only_what_it_knows
tap_test an_old_baseline_accepts_what_that_release_could_not_see
tap_test a_rename_that_a_mount_or_a_cut_undoes_is_one_finding
tap_test a_hung_verify_is_killed_and_reported
tap_test a_second_cut_finds_an_unsafe_recovery
tap_test a_fault_lasts_as_long_as_was_asked
tap_test a_lasting_fault_is_shrunk_to_the_writes_that_matter
tap_test faults_keep_to_the_files_and_lines_they_are_aimed_at
tap_test skipping_equal_states_loses_no_distinct_one ext4
tap_test skipping_equal_states_loses_no_distinct_one btrfs
tap_test states_are_mounted_only_if_they_differ_in_what_is_read
tap_test the_journal_is_small_unless_options_are_given
tap_test shards_share_one_recording_and_leave_no_gap
tap_test a_recording_keeps_its_warnings_and_its_kernel
tap_done
