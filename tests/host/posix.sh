#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle check --fs posix: what the model finds and lets pass, and how it runs on this machine.
# shellcheck disable=SC2016 # the scenarios expand their own variables
. selftests/lib/tap.sh
. tests/host/lib/model.sh

shuffle=$BUILD/selftests/check/helpers/shuffle
bbolt=(--run 'dd if=/dev/zero of=db bs=16k count=1 conv=fdatasync'
	--verify 'test ! -s db || test $(wc -c <db) = 16384')
must_be_saved=(--setup ': >file' --verify '! test -s "$FICKLE_ACKS" || grep -q x file')
unsynced=(--run 'echo x >file; echo saved' "${must_be_saved[@]}")

keys()
{
	query '[.findings[].key] | sort | join(" ")'
}

a_new_file_may_be_left_short()
{
	power 1 "${bbolt[@]}"
	expect_equal "$(keys)" posix/power/data-loss/torn-write:db
	expect_contains "$out" 'from the model of POSIX: the program relies on one write reaching the disk whole'
}

a_program_that_syncs_all_passes_and_its_careless_twin_does_not()
{
	local scenario=(--setup "exec '$shuffle' setup" --verify "exec '$shuffle' verify" --max-states 100)

	model none "${scenario[@]}" --faults power,fsync,space,read --run "exec '$shuffle' careful $1 12"
	power 1 "${scenario[@]}" --run "exec '$shuffle' careless $1 12"
}

a_name_needs_a_sync_of_its_folder()
{
	local verify=(--verify '! test -s "$FICKLE_ACKS" || test -s d/file' --setup 'mkdir d')

	power 1 "${verify[@]}" --run 'echo x >d/file; sync d/file .; echo saved'
	expect_contains "$(keys)" directory-not-synced-after-create
	power 0 "${verify[@]}" --run 'echo x >d/file; sync d/file d; echo saved'
	power 0 "${verify[@]}" --run 'echo x >d/file; sync -f .; echo saved'
}

a_folder_is_not_removed_with_a_file_in_it()
{
	power 0 --setup 'mkdir d e; echo x >d/file' --run 'mv d/file e; rmdir d' --verify 'grep -q x ?/file'
}

# ext4 does this.
a_synchronous_write_saves_only_the_size_that_it_needs()
{
	local scenario=(--setup ': >file'
		--run 'head -c 8192 /dev/zero >>file; echo x | dd of=file conv=notrunc oflag=dsync; echo saved')

	power 0 "${scenario[@]}" --verify '! test -s "$FICKLE_ACKS" || grep -q x file'
	power 1 "${scenario[@]}" --verify '! test -s "$FICKLE_ACKS" || test $(wc -c <file) = 8192'
	expect_equal "$(query '.findings[0].tree[0].state_size')" 512
}

a_second_sync_does_not_make_up_for_a_failed_one()
{
	model 1 --faults fsync "${must_be_saved[@]}" --run 'echo x >file; { sync file || sync file; } && echo saved'
	expect_contains "$out" 'a second one succeeded'
	model 0 --faults fsync "${must_be_saved[@]}" --run 'echo x >file; sync file && echo saved'
	model 0 --faults fsync "${must_be_saved[@]}" \
		--run 'for try in 1 2; do echo x >file; sync file && echo saved && break; done'
}

close_fails_only_on_request()
{
	local careless=(--faults fsync "${must_be_saved[@]}" --run 'echo x | cat >file; sync file && echo saved')

	model 0 "${careless[@]}"
	model 1 "${careless[@]}" --kind close
	expect_contains "$out" 'close of file'
	model 0 --faults fsync --kind close "${must_be_saved[@]}" \
		--run 'echo x | cat >file && sync file && echo saved'
}

garbage_comes_only_on_request()
{
	local scenario=(--run 'echo x >file' --verify '! test -e file || test -z "$(tr -d "x\0" <file)"')

	power 0 "${scenario[@]}"
	power 1 "${scenario[@]}" -o posix:garbage
}

a_rename_may_leave_both_names()
{
	local scenario=(--setup 'echo x >a' --run 'mv a b; sync .' --verify '! test -e a -a -e b')

	power 1 "${scenario[@]}"
	expect_contains "$out" 'a rename left both names'
	power 0 "${scenario[@]}" -o posix:whole-renames
}

a_finding_replays()
{
	local file

	power 1 "${bbolt[@]}"
	file=$scratch/out/$(query '.findings[0].replay')
	expect_status 1 fickle replay "$file"
	expect_status 0 fickle replay "$file" --verify true
	SHELL=/bin/sh fickle replay "$file" --shell <<<'echo "it has $(wc -c <db) bytes"' >"$scratch/shell" 2>&1 || true
	expect_contains "$(cat "$scratch/shell")" "it has $(query '.findings[0].tree[0].state_size') bytes"
	model 1 --faults fsync "${must_be_saved[@]}" --run 'echo x >file; sync file; echo saved'
	expect_status 1 fickle replay "$scratch/out/$(query '.findings[0].replay')"
}

jobs_share_the_same_states()
{
	local alone

	power 1 "${bbolt[@]}"
	alone="$(query .tried) $(keys)"
	model 1 "${bbolt[@]}" --faults power -j 3
	expect_equal "$(query .tried) $(keys)" "$alone"
}

shards_share_one_recording()
{
	local whole tried=0 shard

	power 1 "${bbolt[@]}" --recording "$scratch/runs"
	whole=$(query .tried)
	for shard in 1/2 2/2; do
		fickle check --fs posix --faults power "${bbolt[@]}" --recording "$scratch/runs" --shard "$shard" \
			--out "$scratch/out" || [ $? = 1 ]
		expect_contains "$(query '.notes[]')" 'runs were taken from'
		tried=$((tried + $(query .tried)))
	done
	expect_equal "$tried" "$whole"
}

a_baseline_accepts_its_findings_and_no_others()
{
	power 1 "${bbolt[@]}"
	cp "$scratch/out/report.json" "$scratch/baseline.json"
	power 0 "${bbolt[@]}" --baseline "$scratch/baseline.json"
	power 1 "${unsynced[@]}" --baseline "$scratch/baseline.json"
}

a_second_cut_catches_a_careless_recovery()
{
	local scenario=(--setup 'echo x >file' --run 'touch other')

	power 0 "${scenario[@]}" --verify 'grep -q x file && echo x >file'
	power 1 "${scenario[@]}" --verify 'grep -q x file && echo x >file' --second-cut
	expect_contains "$out" 'cut again'
	power 0 "${scenario[@]}" --verify 'grep -q x file && rm -f new && echo x >new && sync new && mv new file' --second-cut
}

what_the_trace_misses_is_no_pass()
{
	local chain='import mmap, os
mmap.mmap(os.open("file", os.O_RDWR), 0).madvise(mmap.MADV_REMOVE)'

	power 3 --setup 'echo x >file' --run "python3 -c '$chain'" --verify true
	expect_contains "$out" 'in a way that the trace does not show (madvise with MADV_REMOVE)'
	TRACED=a_ring_that_the_kernel_polls power 3 --run "exec '$BUILD/tests/unit/tracer_async'" --verify true
	expect_contains "$out" 'some requests pass unseen (io_uring_setup with IORING_SETUP_SQPOLL)'
}

a_32_bit_program_is_no_pass()
{
	[ "$(uname -m)" = x86_64 ] || skip "the program is for x86"
	printf '.globl _start\n_start: mov $1, %%eax; mov $0, %%ebx; int $0x80\n' |
		cc -m32 -nostdlib -static -x assembler -o "$scratch/small" -
	"$scratch/small" || skip "this kernel runs no 32-bit programs"
	power 3 --run "echo x >file; '$scratch/small'" --verify true
	expect_contains "$out" '32-bit program'
}

# Only root can become another user; anyone else is unprivileged already.
unprivileged()
{
	if [ "$(id -u)" != 0 ]; then
		"$@"
		return
	fi
	chmod a+rx "$tap_scratch"
	chown -R 65534:65534 "$scratch"
	setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

it_needs_no_privilege()
{
	cp "$BUILD/bin/fickle" "$scratch"
	cd "$scratch"
	expect_status 1 unprivileged ./fickle check --fs posix --faults power -j 2 "${bbolt[@]}" --out out "$@"
	expect_equal "$err" ''
	expect_equal "$(keys)" posix/power/data-loss/torn-write:db
	expect_status 1 unprivileged ./fickle replay out/*.fickle
	expect_status 0 unprivileged ./fickle check --fs posix -j 1 "${must_be_saved[@]}" "$@" \
		--run "test \$(id -un) = ${2:-$(unprivileged id -un)} && echo x >file && sync file && echo saved"
}

# The build folder stands for any place that has no cover of its own.
the_users_files_stay_as_they_are()
{
	local elsewhere before

	elsewhere=$(mktemp -d "$BUILD/untouched-XXXXXX")
	chmod 777 "$elsewhere"
	mkdir "$scratch/"{home,here,beside}
	cp "$BUILD/bin/fickle" "$scratch"
	echo old | tee "$scratch/"{home,here,beside}/file "$elsewhere/file"
	before=$(grep -r '' "$scratch/"{home,here,beside} "$elsewhere")
	cd "$scratch/here"
	expect_status 1 "$1" env HOME="$scratch/home" ../fickle check --fs posix --faults power -j 1 -- sh -c \
		'for d in . "$HOME" "$@"; do echo new >"$d/file"; echo new >"$d/more"; done; true' sh \
		"$scratch/here" "$scratch/beside" "$elsewhere"
	expect_equal "$(grep -r '' "$scratch/"{home,here,beside} "$elsewhere"; rm -r "$elsewhere")" "$before"
}

tap_test a_new_file_may_be_left_short
for seed in $(seq "$([ -n "${FICKLE_TEST_ALL-}" ] && echo 12 || echo 2)"); do
	tap_test a_program_that_syncs_all_passes_and_its_careless_twin_does_not "$seed"
done
tap_test a_name_needs_a_sync_of_its_folder
tap_test a_folder_is_not_removed_with_a_file_in_it
tap_test a_synchronous_write_saves_only_the_size_that_it_needs
tap_test a_second_sync_does_not_make_up_for_a_failed_one
tap_test close_fails_only_on_request
tap_test garbage_comes_only_on_request
tap_test a_rename_may_leave_both_names
tap_test a_finding_replays
tap_test jobs_share_the_same_states
tap_test shards_share_one_recording
tap_test a_baseline_accepts_its_findings_and_no_others
tap_test a_second_cut_catches_a_careless_recovery
tap_test what_the_trace_misses_is_no_pass
tap_test a_32_bit_program_is_no_pass
tap_test it_needs_no_privilege
tap_test it_needs_no_privilege --user daemon
tap_test the_users_files_stay_as_they_are command
tap_test the_users_files_stay_as_they_are unprivileged
tap_done
