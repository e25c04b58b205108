#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle as users get it: from packages or "make install", without the checkout, and through DKMS.
# test-tags: slow timeout=7200
. selftests/lib/tap.sh

checkout=$tap_scratch/checkout
debs=$tap_scratch/debs
home=$tap_scratch/home
version=$(fickle --version)
version=${version#fickle }

builds_and_installs_from_a_clone()
{
	git clone -q . "$checkout"
	make -C "$checkout" -j"$(nproc)" install DESTDIR="$tap_scratch/installed"
	make -C "$checkout" deb
	mv "$checkout/build/deb" "$debs"
	rm -rf "$checkout"
	dpkg-deb -x "$debs/fickle_${version}_amd64.deb" "$tap_scratch/unpacked"
}

lintian_is_silent()
{
	expect_status 0 lintian --allow-root --fail-on error,warning "$debs"/*.changes
}

# The user's cache starts with a copy of our kernel, which spares a download.
make_home()
{
	local kernel copy

	kernel=$(scripts/kernel 6.12)
	copy=$home/.cache/fickle/kernels/${kernel##*/}
	mkdir -p "$copy"
	tar -C "$kernel" -c --exclude='./*snapshot*' . | tar -C "$copy" -x
	ln -s "${kernel##*/}" "${copy%/*}/6.12"
	sed -i "s|$kernel/|$copy/|" "$copy/build/Makefile"
	chmod 755 "$tap_scratch"
	[ "$(id -u)" != 0 ] || chown -R nobody "$home"
}

# ordinary_user_checks_sqlite PREFIX
ordinary_user_checks_sqlite()
{
	local prefix=$tap_scratch/$1 as_user=()

	[ -d "$home" ] || make_home
	[ "$(id -u)" != 0 ] || as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	cd "$home"
	expect_status 1 "${as_user[@]}" env -i HOME="$home" PATH="$prefix/bin:/usr/bin:/bin" \
		fickle check "$prefix/share/fickle/examples/sqlite-full" --faults power --out report
	expect_equal "$(jq -r .verdict report/report.json)" fail
	rm -r report
}

packages_install_and_a_program_builds_against_them()
{
	fickle vm --timeout 10m -- sh -exc "
		dpkg -i $debs/fickle_*.deb $debs/libfickle0_*.deb $debs/libfickle-dev_*.deb
		/usr/bin/fickle list | grep disk0
		cc -o /tmp/unit-test examples/loop/unit-test.c \$(pkg-config --cflags --libs fickle)
		/tmp/unit-test"
}

# with_dkms KERNEL SOURCES COMMANDS: in a VM, COMMANDS add the module to DKMS; it must then load and
# go again. An emulated compiler takes over ten minutes, so DKMS builds SOURCES on the host.
with_dkms()
{
	local kernel release

	kernel=$(scripts/kernel "$1")
	release=$(cat "$kernel/release")
	PATH=$PATH:/usr/sbin unshare --map-root-user --mount sh -exc "
		mount --bind $scratch /var/lib/dkms
		mount --bind $tap_scratch/$2 /usr/src
		dkms build fickle/$version -k $release --kernelsourcedir $kernel/build"
	fickle vm --kernel "$1" --no-module --timeout 10m -- sh -exc "
		rm /lib/modules/$release/build
		$3
		cp -a $scratch/fickle/$version/$release /var/lib/dkms/fickle/$version
		dkms install fickle/$version
		modprobe fickle
		fickle list | grep disk0
		rmmod fickle
		dkms remove fickle/$version --all
		! modprobe fickle"
}

dkms_by_hand_on_6_12()
{
	with_dkms 6.12 installed/usr/src "dkms add $tap_scratch/installed/usr/src/fickle-$version"
}

dkms_from_the_package_on_6_1()
{
	local package=$debs/fickle-dkms_${version}_all.deb

	dpkg-deb -x "$package" "$tap_scratch/unpacked"
	with_dkms 6.1 unpacked/usr/src "dpkg -i $package"
}

tap_test builds_and_installs_from_a_clone
tap_test lintian_is_silent
tap_test ordinary_user_checks_sqlite installed/usr/local
tap_test ordinary_user_checks_sqlite unpacked/usr
tap_test packages_install_and_a_program_builds_against_them
tap_test dkms_by_hand_on_6_12
tap_test dkms_from_the_package_on_6_1
tap_done
