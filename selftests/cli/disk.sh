#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Rules, power cuts, the log and clones of a disk, from a shell.
# test-tags: default-kernel
# shellcheck source=selftests/lib/cli.sh
. "${0%/*}/../lib/cli.sh"

only_the_nth_write_fails_and_the_trace_shows_it()
{
	device disk d --size 1m
	fickle trace d --start
	expect_equal "$(fickle inject d --op write --nth 2 --errno enospc)" 1
	put A 0
	expect_status 1 put B 1
	put C 2
	expect_equal "$(fickle inject d --list)" \
		"rule 1: --op write --nth 2 --count 1 --errno ENOSPC (matches 3, hits 1)"
	expect_contains "$(fickle trace d)" "write 4096 at 4096 (direct) [rule 1] = ENOSPC"
	fickle trace d --since 1 --json | jq -e 'map(.errno) == ["ENOSPC", null]'
	fickle inject d --remove 1
	expect_equal "$(fickle inject d --list)" ""
}

a_full_trace_says_how_much_it_dropped()
{
	device disk d --size 1m --trace-events 4
	for block in {0..9}; do
		put A "$block"
	done
	expect_status 0 fickle trace d
	expect_equal "$(wc -l <<<"$out")" 4
	expect_contains "$err" "d: 6 events are no longer in the trace"
}

a_held_write_waits_for_its_release()
{
	device disk d --size 1m
	fickle inject d --op write --hold
	expect_status 1 fickle wait d hits --rule 1 --timeout 0
	expect_equal "$err" "fickle: d: hits is 0 after 0"
	put A 1 &
	fickle wait d held
	expect_contains "$(fickle show d --json)" '"offset": 4096'
	expect_equal "$(fickle release d)" 1
	wait $!
}

a_rule_aims_at_a_range_of_a_file_and_restore_names_the_mount()
{
	device disk d --size 8m
	mkfs.ext4 -q -b 4096 "$dev"
	mkdir "$scratch/m n"
	mount "$dev" "$scratch/m n"
	mounted="$scratch/m n"
	printf %8192s '' >"$mounted/db"
	printf %8192s '' >"$mounted/other"
	sync "$mounted/db"
	fickle inject d --op write --path "$mounted/db" --offset 4k --length 4k --errno EIO
	printf x 1<>"$mounted/db"
	sync "$mounted/db" "$mounted/other"
	printf %8192s x 1<>"$mounted/db"
	expect_status 1 sync "$mounted/db"
	fickle cut d
	refused "already off" cut d
	refused "d is mounted on $mounted; unmount it" restore d
	umount "$mounted"
	mounted=
	fickle restore d
}

the_log_makes_clones_and_exports()
{
	device disk d --size 1m
	put A 0
	fickle log d --start
	put B 1
	printf 'saved\033\n' >"$dev.marks"
	put C 2
	refused "still recording" log d --export "$scratch/log"
	fickle log d --stop
	expect_contains "$(fickle log d)" '1  mark saved\x1b\x0a'

	own reordered
	expect_blocks "$(fickle clone d reordered --apply 1-2)" A0C
	refused "no entry 3" clone d failed --apply 2-3
	test ! -e /dev/fickle/failed

	fickle log d --export "$scratch/log"
	expect_blocks "$scratch/log/base.img" A00
	jq -e '.format == 1 and .complete and
		.entries[2].data == { position: 4103, offset: 8192, length: 4096 }' "$scratch/log/log.json"
	expect_blocks "$scratch/log/log.data" BsC

	fickle export d "$scratch/image" --view current
	refused "name a new file" export d "$scratch/image"
	fickle cut d
	fickle restore d
	expect_blocks "$dev" A00
	device disk copy --image "$scratch/image"
	expect_blocks "$dev" ABC
}

# The image goes to a filesystem whose first write is held, and meanwhile both ends change.
an_export_is_of_one_moment()
{
	local target exporter

	device disk target --size 16m
	target=$dev
	mkfs.ext4 -q "$target"
	mkdir "$scratch/mount"
	mount -o sync "$target" "$scratch/mount"
	mounted=$scratch/mount
	device "$1" d --size 1m
	put A 0
	put A 2
	fickle inject target --op write --io file --hold --count 1
	fickle export d "$mounted/image" --view current &
	exporter=$!
	fickle wait target held
	put B 0
	put B 2
	fickle release target
	wait "$exporter"
	expect_blocks "$mounted/image" A0A
}

# The second export is stopped as it opens its image.
without_room_for_a_clone_only_a_device_that_changes_is_refused()
{
	local limit=/sys/module/fickle/parameters/max_memory_mb before exporter status=0

	# Without it, nothing would open the pipe.
	command -v strace
	device disk d --size 4m
	dd if=/dev/urandom of="$dev" bs=2M count=1 oflag=direct status=none
	mkfifo "$scratch/calls"
	before=$(<"$limit")
	echo 1 >"$limit"
	fickle export d "$scratch/still" --view current <"$dev" || status=$?
	# LeakSanitizer cannot work under ptrace.
	ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 \
		strace -D -o "$scratch/calls" -P "$scratch/moved" -e inject=openat:signal=STOP \
		fickle export d "$scratch/moved" --view current 2>"$scratch/errors" &
	exporter=$!
	exec 7<"$scratch/calls"
	grep -q 'stopped by' <&7
	echo "$before" >"$limit"
	expect_equal "$status" 0
	cmp "$scratch/still" "$dev"
	put B 0
	kill -CONT "$exporter"
	wait "$exporter" || status=$?
	expect_equal "$status" 2
	expect_contains "$(<"$scratch/errors")" "d changed while it was saved"
	[ ! -e "$scratch/moved" ]
}

a_stored_part_that_is_not_whole_units_is_warned_of()
{
	device disk d --size 1m --unit 1k
	expect_status 0 fickle inject d --op write --errno EIO --stored 512
	expect_contains "$err" 'whole units of 1KiB'
	expect_status 0 fickle inject d --op write --errno EIO --stored 2k
	expect_equal "$err" ''
}

# probed NAME ARGUMENT...: as udev does, holds the new disk open while fickle fills it.
probed()
{
	local maker disk

	fickle "${@:2}" &
	maker=$!
	until { exec {disk}<"/dev/fickle/$1"; } 2>/dev/null; do
		kill -0 "$maker" || test -b "/dev/fickle/$1"
	done
	while kill -0 "$maker" 2>/dev/null && ! fickle wait "$1" waiting --timeout 50ms; do :; done
	exec {disk}<&-
	wait "$maker"
	own "$1"
}

a_new_disk_is_filled_though_udev_opens_it()
{
	yes | head -c 16M >"$scratch/image"
	device disk d --size 16m
	fickle log d --start
	dd if="$scratch/image" of="$dev" bs=4k oflag=direct status=none
	fickle log d --stop
	cd "$scratch"
	probed filled "$@"
	cmp "$scratch/image" /dev/fickle/filled
}

tap_test only_the_nth_write_fails_and_the_trace_shows_it
tap_test a_full_trace_says_how_much_it_dropped
tap_test a_held_write_waits_for_its_release
tap_test a_rule_aims_at_a_range_of_a_file_and_restore_names_the_mount
tap_test the_log_makes_clones_and_exports
tap_test an_export_is_of_one_moment disk
tap_test an_export_is_of_one_moment file
tap_test without_room_for_a_clone_only_a_device_that_changes_is_refused
tap_test a_stored_part_that_is_not_whole_units_is_warned_of
tap_test a_new_disk_is_filled_though_udev_opens_it create disk filled --image image
tap_test a_new_disk_is_filled_though_udev_opens_it clone d filled --apply 0-4095
tap_done
