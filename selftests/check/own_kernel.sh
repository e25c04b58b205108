#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Checks on a kernel that the user works on, which this guest stands for.
# shellcheck disable=SC2016 # the commands expand their own variables
# shellcheck source=selftests/lib/command.sh
. "${0%/*}/../lib/command.sh"

where=(--faults power --runs undisturbed --max-states 12 -j 1)

files_outside_the_folder_stay_as_they_are()
{
	local outside=/srv/fickle-test-$$

	enter_folder
	mkdir -p "$outside"
	echo mine >"$outside/rc"
	check 0 --fs ext4 --run "test ! -e /dev/fickle-control && echo x >>$outside/rc && echo x >file" \
		--verify "grep -qx mine $outside/rc && ! grep -q x $outside/rc && rm $outside/rc"
	expect_equal "$(cat "$outside/rc"; rm -r "$outside")" mine
	[ ! -e /run/fickle-check ]
}

# The tmpfs of Linux 6.1 refuses it. dd opens with the flag, and sets it on its standard input.
the_model_takes_direct_io()
{
	check 0 --fs posix --setup 'dd if=/dev/zero of=db bs=4k count=1 oflag=direct' \
		--run 'dd if=/dev/urandom of=db bs=4k count=1 oflag=direct conv=notrunc,fsync' \
		--verify 'dd of=/dev/null bs=4k iflag=direct <db'
}

tap_test files_outside_the_folder_stay_as_they_are
tap_test the_model_takes_direct_io
tap_done
