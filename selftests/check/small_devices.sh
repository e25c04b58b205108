#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# f2fs, vfat and exfat: their fsck, and whose fault a loss is.
# test-tags: default-kernel
# shellcheck disable=SC2016 # the scenarios expand their own variables
# shellcheck source=selftests/lib/check.sh
. "${0%/*}/../lib/check.sh"

needs()
{
	modprobe -q "$1" || grep -qw "$1" /proc/filesystems || skip "this kernel has no $1"
}

a_lost_record_is_the_programs_fault_and_replays()
{
	needs "$1"
	check_records 1 'buffered careless' --fs "$1" "${undisturbed[@]}" --max-states 1 \
		--out "$scratch"
	expect_contains "$out" 'file not synced: data'
	expect_status 1 fickle replay "$scratch/$1"-data-loss-*.fickle
}

# The file is from setup, and on FAT it has another inode number in each run.
a_fault_finds_its_file()
{
	needs "$1"
	check_records 1 'buffered deaf 1' --fs "$1" "${one_write[@]}" --cache evicted --max-states 2
	expect_contains "$out" 'acknowledged after a failed sync: data'
	expect_contains "$out" 'data, 4 KiB at offset 0: failed'
}

a_careful_program_passes()
{
	needs "$1"
	check_records none 'buffered careful' --fs "$1" --faults power,fsync --runs undisturbed --max-states 6
	expect_contains "$out" "pass $1/power"
	expect_contains "$out" "pass $1/fsync"
}

# Syncing the folder writes the freed clusters, but not the entry that still names them.
a_broken_chain_is_the_filesystems_fault()
{
	local replace='echo new >tmp && sync tmp && mv tmp file && sync .'
	local scenario=(--fs vfat --setup 'echo old >file' "${undisturbed[@]}" --max-states 1
		--verify '! test -s "$FICKLE_ACKS" || grep -q new file')

	needs vfat
	check 3 "${scenario[@]}" --run "$replace && echo saved"
	expect_contains "$out" '(filesystem-damage)'
	expect_contains "$out" 'fsck said | /work/file | Contains a free cluster'
	expect_lacks "$out" 'Dirty bit'
	check none "${scenario[@]}" --run "$replace && sync file && echo saved"
}

# fsck sees only an empty file. The log that was never synced is not to blame for it.
an_emptied_rename_is_the_filesystems_fault()
{
	needs vfat
	check 3 --fs vfat "${undisturbed[@]}" --max-states 1 \
		--run 'echo hi >log && echo new >tmp && sync tmp && mv tmp file && sync . && echo saved' \
		--verify '! test -s "$FICKLE_ACKS" || grep -q new file'
	expect_contains "$out" '(filesystem-damage)'
	expect_contains "$out" 'file is empty, though it was synced'
}

a_disk_that_fsck_gives_up_on_is_not_judged()
{
	needs exfat
	# It passes the starting state of the two runs without faults, and no other.
	printf '#!/bin/sh\necho >>"$0.used"\n[ $(wc -l <"$0.used") -gt 2 ] || exit 0\necho beyond repair\nexit 4\n' \
		>"$scratch/fsck.exfat"
	chmod +x "$scratch/fsck.exfat"
	PATH=$scratch:$PATH check 3 --fs exfat --run 'echo >file' --verify true "${undisturbed[@]}" --max-states 1
	expect_contains "$out" '(unmountable)'
	expect_contains "$out" 'beyond repair'
}

a_user_owns_all_files()
{
	needs vfat
	check none --fs vfat --user nobody --run 'echo >file' --verify 'touch other' "${undisturbed[@]}" \
		--max-states 1
}

for fs in f2fs vfat exfat; do
	tap_test a_lost_record_is_the_programs_fault_and_replays $fs
	tap_test a_fault_finds_its_file $fs
	tap_test a_careful_program_passes $fs
done
tap_test a_broken_chain_is_the_filesystems_fault
tap_test an_emptied_rename_is_the_filesystems_fault
tap_test a_disk_that_fsck_gives_up_on_is_not_judged
tap_test a_user_owns_all_files
tap_done
