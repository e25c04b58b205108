#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What the scripts say on systems that lack something. Those without apt are played by a PATH.
. selftests/lib/tap.sh

# pretend MANAGER...: from here on, "on_it" runs a command with these as the only package managers.
pretend()
{
	local tool

	mkdir "$scratch/bin"
	for tool in awk bash dirname grep mkdir readlink realpath sort; do
		ln -s "$(command -v "$tool")" "$scratch/bin"
	done
	printf '#!/bin/sh\necho 6.99.0-1-made-up\n' >"$scratch/bin/uname"
	# All is installed but json-c.
	for tool; do
		printf '#!/bin/sh\nfor last; do :; done\ncase $last in json-c*) %s; exit 1;; esac\n' \
			'[ "$1" != -T ] || echo "$last"' >"$scratch/bin/$tool"
	done
	find "$scratch/bin" -type f -exec chmod +x {} +
}

on_it()
{
	PATH=$scratch/bin XDG_CACHE_HOME=$scratch/cache "$@"
}

# setup_names COMMAND MANAGER...
setup_names()
{
	pretend "${@:2}"
	expect_status 2 on_it scripts/setup test
	expect_equal "$err" "fickle: packages are missing; run: $1"
}

default_is_the_hosts_kernel_without_apt()
{
	pretend dnf
	expect_status 2 on_it scripts/kernel default
	expect_contains "$err" "the default is the host's own"
	expect_contains "$err" "sudo dnf install kernel-6.99.0-1-made-up"
	# A choice that did not work is not kept.
	expect_equal "$(ls "$scratch/cache/fickle/kernels")" ""
}

series_needs_apt()
{
	pretend pacman
	expect_status 2 on_it scripts/kernel 6.12
	expect_contains "$err" "give host"
}

# A guest is a machine whose /boot and /lib/modules we may spoil.
installed_kernel_says_what_it_lacks()
{
	expect_status 0 fickle vm --no-module --timeout 4m -- bash -c '
		release=$(uname -r)
		ask() { "$@" scripts/kernel host; echo "status $?"; }
		export XDG_CACHE_HOME=/dev/shm
		rm -f "/boot/vmlinuz-$release" "/lib/modules/$release/vmlinuz"
		ask
		install -D -m 0 /dev/null "/boot/vmlinuz-$release"
		ask setpriv --bounding-set -dac_override,-dac_read_search
		echo "kernel/none.ko:" >"/lib/modules/$release/modules.dep.bin"
		ask
		rm "/lib/modules/$release/build"
		ask'
	expect_equal "$(sort -u <<<"$out")" "status 2"
	expect_contains "$err" "no image in /boot"
	expect_contains "$err" "run: sudo chmod a+r /boot/vmlinuz-"
	expect_contains "$err" "it has no 9pnet_virtio driver"
	expect_contains "$err" "its headers are missing; run: sudo "
}

# ci_refuses WORDS TEXT
ci_refuses()
{
	expect_status 2 scripts/ci "$scratch/report" "$2"
	expect_contains "$err" "$1"
}

tap_test setup_names "sudo dnf install json-c-devel" dnf rpm
tap_test setup_names "sudo pacman -S --needed json-c" pacman
tap_test default_is_the_hosts_kernel_without_apt
tap_test series_needs_apt
tap_test installed_kernel_says_what_it_lacks
tap_test ci_refuses "does not start with check" ""
tap_test ci_refuses "close each quote" "check --run 'echo"
tap_done
