#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Nothing that a checked program does reaches the machine, with root and without.
# shellcheck disable=SC2016 # the commands expand their own variables
. selftests/lib/tap.sh
. tests/host/lib/users.sh

# runs USER SCRIPT [OPTION...]: the script must succeed, in run and in verify.
runs()
{
	expect_status 0 "$1" fickle check --fs posix --faults power -j 1 --max-states 20 "${@:3}" \
		--run "set -e; $2; echo x >file" --verify "set -e; $2"
}

an_inherited_descriptor_is_closed()
{
	echo old >"$scratch/file"
	runs command '! (echo new >&7)' 7>>"$scratch/file"
	expect_equal "$(cat "$scratch/file")" old
}

# The build folder stands for any place on the machine.
nobody_listens_at_sockets_and_fifos()
{
	local place talk='import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])'

	place=$(mktemp -d "$BUILD/listening-XXXXXX")
	# shellcheck disable=SC2064 # it is local
	trap "rm -r '$place'" EXIT
	mkfifo -m 666 "$place/fifo"
	chmod 755 "$place"
	exec 5<>"$place/fifo"
	coproc /usr/bin/python3 -uc 'import os, socket, sys
os.umask(0); s = socket.socket(socket.AF_UNIX); s.bind(sys.argv[1]); s.listen(); print(); input()' "$place/socket"
	read -r <&"${COPROC[0]}"
	"$1" /usr/bin/python3 -c "$talk" "$place/socket" || skip "this user cannot reach $BUILD"
	runs "$1" "test -S '$place/socket'; echo leak 1<>'$place/fifo'; ! /usr/bin/python3 -c '$talk' '$place/socket'"
	echo end >&5
	expect_equal "$(head -n 1 <&5)" end
	echo >&"${COPROC[1]}"
}

a_change_ends_with_its_phase()
{
	mkdir -p "$scratch/home/folder"
	cd "$scratch/home/folder"
	HOME=$scratch/home runs "$1" "$2"
	expect_equal "$(find "$scratch/home" | wc -l)" 2
}

the_program_is_the_user_that_it_was()
{
	cd "$scratch"
	echo text >note
	unprivileged tar cf archive.tar note
	runs unprivileged "test \$(id -u):\$(id -g) = $(unprivileged id -u):$(unprivileged id -g)
		tar xf '$scratch/archive.tar' -C /tmp --transform s/note/note.\$\$/; ! touch /etc/mine /mine"
}

# in_mounts USER FOLDER: checks a command in FOLDER, beside a mount that lies below /tmp.
in_mounts()
{
	needs_root
	mkdir "$scratch/mounted"
	expect_status 1 unshare --mount bash -ec '
		mount -t tmpfs -o mode=755 test /run
		mount -t tmpfs test /dev/shm
		mount -t tmpfs test "$scratch/mounted"
		echo input >"$scratch/mounted/input"
		echo log >"$scratch/log"
		mkdir -p "$2" && cd "$2" && echo old >config && chmod -R a+rwX . "$scratch"
		"$1" fickle check --fs posix --faults power -j 1 --out out -- sh -ec "
			echo more >>$scratch/log; cat $scratch/mounted/input >config; echo x >>$scratch/mounted/input
			: >\$(mktemp)" || status=$?
		test -s out/report.json || exit 9
		test "$(cat config "$scratch/log" "$scratch/mounted/input" | xargs)" = "old log input" || exit 8
		exit $status' bash "$1" "$2"
	expect_contains "$out" 'config holds neither'
}

many_processes_under_the_usual_limit_on_descriptors()
{
	ulimit -Sn 64
	runs command 'test $(ulimit -Sn) = 64; mkfifo gate.$$
		for i in $(seq 100); do (: >f$i; exec cat gate.$$) & done
		while set -- f*; [ $# -lt 100 ]; do sleep 0.1; done'
}

a_tracer_that_cannot_work_is_named()
{
	expect_status 2 "$BUILD/tests/host/helpers/forbid" pidfd_getfd \
		fickle check --fs posix --kernel "$scratch/none" --run 'echo x >file' --verify :
	expect_contains "$err" 'cannot call pidfd_getfd: Operation not permitted'
	expect_contains "$err" 'so it runs in a VM'
}

# The setting is a file in a mount of the test's own, which also keeps a new /proc from being mounted.
apparmor_is_named()
{
	needs_root
	expect_status 3 unshare --mount bash -ec 'mount -t tmpfs -o mode=755 test /proc/sys/kernel
		echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
		unprivileged fickle check --fs posix --kernel "$scratch/none" --run "echo x >file" --verify :'
	expect_contains "$err" 'AppArmor restricts user namespaces'
}

tap_test an_inherited_descriptor_is_closed
for user in command unprivileged; do
	tap_test nobody_listens_at_sockets_and_fifos $user
	tap_test a_change_ends_with_its_phase $user 'for f in ~/new /tmp/new.x /dev/shm/new; do test ! -e $f; : >$f; done'
	tap_test a_change_ends_with_its_phase $user 'rm -r ~/folder ~'
	tap_test in_mounts $user /run/user/folder
	tap_test in_mounts $user /dev/shm/folder
done
tap_test the_program_is_the_user_that_it_was
tap_test many_processes_under_the_usual_limit_on_descriptors
tap_test a_tracer_that_cannot_work_is_named
tap_test apparmor_is_named
tap_done
