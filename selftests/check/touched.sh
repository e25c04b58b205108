#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The files that a command changes lie on the test disk, and appear at their own paths.
# test-tags: default-kernel
# shellcheck disable=SC2016,SC2088 # the commands expand their own variables; reports say ~/
# shellcheck source=selftests/lib/command.sh
. "${0%/*}/../lib/command.sh"

where=(--size 64M --faults power --runs undisturbed --max-states 20)

a_file_in_the_home_folder_is_on_the_disk()
{
	enter_folder
	export HOME=$scratch/home
	mkdir -p ~/app
	echo settings >~/app/rc
	echo KEY=read-secret | tee .env ~/app/other
	ln -s other ~/app/link
	check_shell 1 '. ./.env; . ~/app/link; echo new >~/app/tmp && mv ~/app/tmp ~/app/rc' --durable --fs "$1" \
		--view "test \$(stat -fc %T ~/app) != overlayfs && cat ~/app/rc" --out ../out
	expect_contains "$out" '~/app/rc'
	expect_equal "$(cat ~/app/rc)" settings
	if grep -r read-secret ../out; then fail 'a bystander is there'; fi
	expect_replays ../out RECURRED
}

# A worker in a VM is root, and learns from this variable who started the check.
the_command_is_the_user_who_started_the_check()
{
	enter_folder
	chmod a+rx "$tap_scratch"
	chown -R 4242:4243 .
	FICKLE_WORKER=1/1 FICKLE_USER=4242:4243 expect_status 0 fickle check --job=2:1:600000000000: --fs ext4 \
		"${where[@]}" -- sh -c 'test $(id -u):$(id -g) = 4242:4243 -a -O a -a -O config && echo more >>config'
	expect_contains "$out" 'files judged: config'
}

tap_test a_file_in_the_home_folder_is_on_the_disk ext4
tap_test a_file_in_the_home_folder_is_on_the_disk vfat
tap_test the_command_is_the_user_who_started_the_check
tap_done
