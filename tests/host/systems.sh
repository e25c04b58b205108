#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What the scripts say on systems that lack something. Those without apt are played by a PATH.
. selftests/lib/tap.sh

# pretend MANAGER...: from here on, "on_it" runs a command with these as the only package managers.
pretend()
{
	local tool

	mkdir "$scratch/bin"
	for tool in awk bash dirname flock grep mkdir readlink realpath sort; do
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

harness_needs_apt_or_a_tree()
{
	pretend dnf
	KERNEL_SOURCE='' expect_status 2 on_it scripts/kernel-tools
	expect_contains "$err" "set KERNEL_SOURCE"
}

# add_package NAME DEPENDS FILE...: to the archive in $scratch/mirror. The files hold its name.
add_package()
{
	local tree=$scratch/tree/$1 file

	mkdir -p "$tree/DEBIAN" "$scratch/mirror"
	for file in "${@:3}"; do
		install -D -m 600 /dev/stdin "$tree/$file" <<<"$1"
	done
	printf '%s\n' "Package: $1" "Version: 1" "Architecture: all" "Depends: ${2:-base-files}" \
		"Maintainer: none" "Description: made up" >"$tree/DEBIAN/control"
	dpkg-deb -Znone -b "$tree" "$scratch/mirror/$1.deb"
	mkdir -p "$lists"
	{
		cat "$tree/DEBIAN/control"
		printf 'Filename: %s\nSize: %s\nSHA256: %.64s\n\n' "$1.deb" \
			"$(stat -c %s "$scratch/mirror/$1.deb")" "$(sha256sum "$scratch/mirror/$1.deb")"
	} >>"$lists/Packages"
}

# An archive with Ubuntu's names and layout, behind a list of mirrors as on GitHub's runners.
ubuntus_hwe_kernel_is_the_default_if_its_own_is_too_old()
{
	local release kernel lists

	command -v apt-get >/dev/null || skip "there is no apt"
	unshare -rm true || skip "there are no user namespaces"
	lists=$scratch/mirror/dists/jammy/main/binary-$(dpkg --print-architecture)
	for release in 5.15.0-9 6.8.0-9 6.8.0-10; do
		add_package "linux-hwe-headers-$release" "" "usr/src/linux-hwe-headers-$release/Makefile"
		add_package "linux-headers-$release-generic" "linux-hwe-headers-$release" \
			"usr/src/linux-headers-$release-generic"/{Makefile,.config}
		release+=-generic
		add_package "linux-image-$release" "linux-modules-$release" "boot/vmlinuz-$release"
		add_package "linux-modules-$release" "" "lib/modules/$release/usual"
		add_package "linux-modules-extra-$release" "" "lib/modules/$release/extra"
	done
	add_package linux-image-6.8.0-11-generic ""
	add_package linux-image-generic linux-image-5.15.0-9-generic
	add_package linux-image-generic-hwe-22.04 linux-image-6.8.0-9-generic

	mkdir "$scratch/keys"
	touch "$scratch/keys/ubuntu-archive-keyring.gpg"
	echo UBUNTU_CODENAME=jammy >"$scratch/os-release"
	echo "file:$scratch/mirror" >"$scratch/mirrors.txt"
	echo "deb mirror+file:$scratch/mirrors.txt jammy main" >"$scratch/sources.list"
	printf '%s;\n' "Dir::Etc::SourceList \"$scratch/sources.list\"" 'Dir::Etc::SourceParts "/none"' \
		'Acquire::AllowInsecureRepositories "1"' 'APT::Get::AllowUnauthenticated "1"' >"$scratch/apt.conf"
	kernel=$(APT_CONFIG=$scratch/apt.conf XDG_CACHE_HOME=$scratch unshare -rm sh -ec '
		mount --bind "$0/os-release" /etc/os-release
		mount --bind "$0/keys" /usr/share/keyrings
		scripts/kernel default' "$scratch")
	expect_equal "$(readlink "$scratch/fickle/kernels/default")" 6.8
	expect_equal "$(cat "$kernel"/{image,lib/modules/*/{usual,extra},build/../linux-hwe*/Makefile} | xargs)" \
		"$(echo linux-{image,modules,modules-extra}-6.8.0-10-generic linux-hwe-headers-6.8.0-10)"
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
		ask setpriv --reuid "$(stat -c %u .)" --bounding-set -dac_override,-dac_read_search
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

# zboot_image_is_unpacked TOOL: the header is that of drivers/firmware/efi/libstub/zboot-header.S.
zboot_image_is_unpacked()
{
	{ printf '%56sARMd' '' && seq 10000; } >"$scratch/Image"
	"$1" <"$scratch/Image" | perl -0777 -ne 'print pack("a4 a4 V V x8 a4072", "MZ", "zimg", 4096, length, "'"$1"'"),
		$_, "more of the EFI program"' >"$scratch/vmlinuz"
	bash -c '. scripts/lib.sh; unpack_image "$0/vmlinuz" "$0/unpacked" /dev/null' "$scratch"
	cmp "$scratch/Image" "$scratch/unpacked"
}

failed_build_names_the_kernels_compiler()
{
	mkdir "$scratch/kernel" "$scratch/source"
	touch "$scratch/kernel/Module.symvers" "$scratch/source/Kbuild"
	echo 'CONFIG_CC_VERSION_TEXT="x86_64-linux-gnu-gcc-99 (Ubuntu 99.1.0) 99.1.0"' >"$scratch/kernel/.config"
	expect_status 1 scripts/build-module "$scratch"/{kernel,source,out}
	expect_contains "$err" "built with gcc-99, which is missing"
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
tap_test ubuntus_hwe_kernel_is_the_default_if_its_own_is_too_old
tap_test harness_needs_apt_or_a_tree
tap_test installed_kernel_says_what_it_lacks
tap_test zboot_image_is_unpacked zstd
tap_test zboot_image_is_unpacked gzip
tap_test failed_build_names_the_kernels_compiler
tap_test ci_refuses "does not start with check" ""
tap_test ci_refuses "close each quote" "check --run 'echo"
tap_done
