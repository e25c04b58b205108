# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

# build_provoke KERNEL: builds the module that has bugs on request, and prints its path.
build_provoke()
{
	local kernel out

	kernel=$(scripts/kernel "$1")
	out=$PWD/build/provoke/${kernel##*/}
	scripts/build-module "$kernel/build" tests/host/module "$out" && echo "$out/provoke.ko"
}
