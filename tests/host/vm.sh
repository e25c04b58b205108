#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle vm, as a user sees it.
. selftests/lib/tap.sh
. tests/host/lib/kernels.sh
. tests/host/lib/provoke.sh

vm()
{
	fickle vm --no-module --timeout 2m "$@"
}

arguments_streams_and_status_pass_through()
{
	expect_status 42 vm -- sh -c 'printf "[%s]" "$@"; echo oh >&2; exit 42' - \
		'a b' '' "it's" '"q"' $'x\ny' '$HOME' '*' --cpus
	expect_equal "$out" $'[a b][][it\'s]["q"][x\ny][$HOME][*][--cpus]'
	expect_equal "$err" oh
}

fickle_is_on_the_guests_path()
{
	PATH=/usr/bin:/bin expect_status 0 "$BUILD/bin/fickle" vm --no-module -- fickle --version
	expect_equal "$out" "$(fickle --version)"
}

streams_are_binary_clean()
{
	head -c 1000000 /dev/urandom >"$scratch/in"
	vm -- tee /dev/stderr <"$scratch/in" >"$scratch/out" 2>"$scratch/err"
	cmp "$scratch/in" "$scratch/out"
	cmp "$scratch/in" "$scratch/err"
}

output_waits_for_a_slow_non_blocking_reader()
{
	local size

	size=$(perl -MFcntl -e 'fcntl STDOUT, F_SETFL, O_NONBLOCK; exec @ARGV' \
		fickle vm --no-module --timeout 2m -- head -c 300000 /dev/zero |
		dd bs=1 status=none | wc -c)
	expect_equal "$size" 300000
}

guest_has_our_files_but_keeps_only_rw_writes()
{
	local folder="$scratch/a b,c"

	mkdir -p "$folder/kept"
	echo before >"$folder/seen"
	cd "$folder"
	WORD='two words' expect_status 0 vm --rw kept -- sh -ec '
		pwd; echo "$WORD"; cat seen; ls /sys/class/net; cat /sys/class/net/lo/flags
		echo after >seen; echo new >lost; echo new >kept/file; echo "$PATH"'
	expect_contains "$out" "$folder"$'\ntwo words\nbefore\nlo\n0x9\n'"$PATH"
	expect_equal "$(cat seen kept/file)" $'before\nnew'
	[ ! -e lost ]
}

guests_differ_in_random_numbers_and_know_the_time()
{
	local first second start

	start=$(date +%s)
	first=$(vm -- od -An -N16 -tx8 /dev/urandom)
	second=$(vm -- sh -c 'od -An -N16 -tx8 /dev/urandom; date +%s')
	[ "$first" != "${second%$'\n'*}" ]
	[ "${second#*$'\n'}" -ge "$start" ]
	[ "${second#*$'\n'}" -le $(($(date +%s) + 1)) ]
}

background_process_and_unread_input_do_not_hold_it_up()
{
	expect_status 137 vm -- sh -c 'sleep 1000 & echo done; kill -9 $$' </dev/zero
	expect_equal "$out" "done"
}

closed_input_is_empty_and_own_name_resolves()
{
	expect_status 0 sh -c 'fickle vm --no-module --timeout 2m -- sh -c "$0" <&-' \
		'wc -c && getent hosts "$(uname -n)"'
	expect_contains "$out" $'0\n127.0.0.1'
}

program_for_a_recent_cpu_runs()
{
	[ "$HOSTTYPE" = x86_64 ] || skip "the program is for x86-64"
	cc -O2 -march=x86-64-v3 -maes -mpclmul -xc -o "$scratch/recent" - <<-'END'
		#include <immintrin.h>
		#include <stdio.h>
		int main(int one, char **argv)
		{
			__m256i sum = _mm256_add_epi32(_mm256_set1_epi32(one), _mm256_set1_epi32(41));
			__m128i zero = _mm_set1_epi32(one - 1), three = _mm_set1_epi64x(one + 2);

			printf("%d %x %d %d\n", _mm256_extract_epi32(sum, 7),
			       _mm_cvtsi128_si32(_mm_aesenclast_si128(zero, zero)),
			       _mm_cvtsi128_si32(_mm_clmulepi64_si128(three, three, 0)), _pdep_u32(one, 8));
		}
	END
	FICKLE_ACCEL=tcg expect_status 0 vm -- "$scratch/recent"
	expect_equal "$out" "42 63636363 5 8"
}

# Each change of this setting rewrites instructions in the scheduler, which the other CPU is running.
kernel_may_patch_itself_on_two_cpus()
{
	FICKLE_ACCEL=tcg expect_status 0 vm --cpus 2 -- sh -ec '
		while :; do /bin/true; done &
		while :; do /bin/true; done &
		for i in $(seq 600); do echo $((i % 2)) >/proc/sys/kernel/sched_schedstats; done
		nproc'
	expect_equal "$out" 2
}

# The overlay asks 9p for extended attributes, and copies them before a write.
unreadable_files_are_listed_and_marked_ones_written()
{
	local as_user=()

	needs_kernel "$1"
	[ "$(id -u)" != 0 ] || as_user=(setpriv --bounding-set "-dac_override,-dac_read_search")
	cd "$scratch"
	mkdir -m 0 closed
	echo old | tee secret >marked
	chmod 0 secret
	python3 -c 'import os; os.setxattr("marked", "user.mark", b"1")' || skip "no attributes in $scratch"
	expect_status 0 "${as_user[@]}" fickle vm --kernel "$1" --no-module --timeout 2m -- sh -ec '
		stat -c %A secret closed; echo new >>marked; cat marked; ! cat secret'
	expect_equal "$out" $'----------\nd---------\nold\nnew'
	rmdir closed
}

missing_command_is_127()
{
	expect_status 127 vm -- no-such-command
	expect_contains "$err" "cannot run no-such-command"
}

# kernel_bug_fails MESSAGE COMMAND...
kernel_bug_fails()
{
	expect_status 125 vm -- "${@:2}"
	expect_contains "$err" "$1"
}

warning_fails()
{
	kernel_bug_fails "provoked warning" insmod "$provoke" warn=1
}

warning_fails_with_a_silenced_console()
{
	kernel_bug_fails "reported a bug" sh -c 'dmesg -n 1; insmod "$0" warn=1' "$provoke"
}

oops_fails()
{
	kernel_bug_fails "NULL pointer dereference" insmod "$provoke" oops=1
}

panic_fails()
{
	kernel_bug_fails "Kernel panic" sh -c 'echo c >/proc/sysrq-trigger'
}

reboot_fails()
{
	kernel_bug_fails "stopped before its command ended" sh -c 'echo b >/proc/sysrq-trigger'
}

programs_words_in_the_log_are_no_bug()
{
	expect_status 0 vm -- sh -c 'echo "<0>WARNING: only words" >/dev/kmsg'
}

time_out_fails()
{
	expect_status 125 fickle vm --no-module --timeout 1s -- sleep 1000
	expect_contains "$err" "timed out after 1 s"
}

# signal_leaves_no_qemu SIGNAL
signal_leaves_no_qemu()
{
	local pid qemu

	mkfifo "$scratch/up"
	env --default-signal fickle vm --no-module --timeout 2m -- sh -c 'echo; sleep 1000' \
		>"$scratch/up" &
	pid=$!
	read -r <"$scratch/up"
	qemu=$(pgrep -P "$pid" qemu)
	kill -"$1" "$pid"
	expect_status $((128 + $(kill -l "$1"))) wait "$pid"
	for _ in {1..100}; do
		grep -qs '^State:.[^Z]' "/proc/$qemu/status" || return 0
		sleep 0.1
	done
	fail "QEMU $qemu is still there"
}

shell_gets_a_terminal()
{
	SHELL=/bin/sh expect_status 7 script -qec 'fickle vm --no-module --timeout 2m' /dev/null \
		<<<'test -t 0 && test -t 1 && echo "on a $(echo terminal)"; exit 7'
	expect_contains "$out" "on a terminal"
}

# refused WORDS ARGUMENT...
refused()
{
	expect_status 2 fickle vm "${@:2}" -- true
	expect_contains "$err" "$1"
	expect_equal "$(wc -l <<<"$err")" 1
}

provoke=$(build_provoke "${FICKLE_KERNEL:-default}")
tap_test arguments_streams_and_status_pass_through
tap_test fickle_is_on_the_guests_path
tap_test streams_are_binary_clean
tap_test output_waits_for_a_slow_non_blocking_reader
tap_test guest_has_our_files_but_keeps_only_rw_writes
tap_test guests_differ_in_random_numbers_and_know_the_time
tap_test background_process_and_unread_input_do_not_hold_it_up
tap_test closed_input_is_empty_and_own_name_resolves
tap_test program_for_a_recent_cpu_runs
tap_test kernel_may_patch_itself_on_two_cpus
tap_test unreadable_files_are_listed_and_marked_ones_written 6.1
tap_test unreadable_files_are_listed_and_marked_ones_written 6.12
tap_test missing_command_is_127
tap_test warning_fails
tap_test warning_fails_with_a_silenced_console
tap_test oops_fails
tap_test panic_fails
tap_test reboot_fails
tap_test programs_words_in_the_log_are_no_bug
tap_test time_out_fails
tap_test signal_leaves_no_qemu INT
tap_test signal_leaves_no_qemu KILL
tap_test shell_gets_a_terminal
tap_test refused "no kernel 'six'" --kernel six
tap_test refused "has no arch/" --kernel tests
tap_test refused "No such file" --rw no/such/folder
tap_test refused "not a folder" --rw Makefile
tap_test refused "cannot be writable" --rw /
tap_test refused --memory --memory 12
tap_test refused --cpus --cpus 0
tap_done
