#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make install and uninstall, and what they put in place.
. selftests/lib/tap.sh

stage="$tap_scratch/a stage"
prefix=$stage/opt/f
version=$(fickle --version)
version=${version#fickle }

installs_for_everyone()
{
	(umask 077 && make install DESTDIR="$stage" PREFIX=/opt/f)
	expect_equal "$(find "$prefix" ! -perm -o+r -o -type d ! -perm -o+x)" ""
	expect_equal "$(find "$prefix" -xtype l -o -lname '/*')" ""
	expect_equal "$("$prefix/bin/fickle" --version)" "fickle $version"
}

every_file_that_the_command_asks_for_is_installed()
{
	local names name

	names=$(grep -rhoP 'data_path\("\K[^"]+' userspace)
	for name in $names; do
		ls -d "$prefix/lib/fickle/$name"
	done
}

library_links_through_pkg_config()
{
	local flags

	ln -s "$stage" "$scratch/root"
	read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$scratch/root \
		PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig pkg-config --cflags --libs fickle)
	printf '#include <fickle.h>\nvoid *volatile f = fickle_open;\nint main(void) { return !f; }\n' |
		cc -Wall -Werror -xc - -o "$scratch/user" "${flags[@]}"
	LD_LIBRARY_PATH=$prefix/lib "$scratch/user"
	expect_contains "$(readelf -d "$scratch/user")" "[libfickle.so.0]"
}

library_exports_its_header_with_versions()
{
	local declared exported

	declared=$(cc -E -P -I"$prefix/include" "$prefix/include/fickle.h" |
		grep -v '^static' | sed -n 's/^\([a-z].*[ *]\|\)\(fickle_[a-z0-9_]*\)(.*/\2/p' | sort -u)
	exported=$(nm -D --defined-only "$prefix/lib/libfickle.so" |
		awk '$2 != "A" { print $3 }' | sed 's/@@FICKLE_[0-9.]*$/ /' | sort)
	[ -n "$declared" ]
	diff <(echo "${declared//$'\n'/ $'\n'} ") <(echo "$exported")
}

every_option_is_in_a_man_page()
{
	local command option

	while read -r command option; do
		grep -qF -- "\\-\\-$option" "$prefix/share/man/man1/fickle-$command.1"
		grep -qF -- "fickle\\-$command " "$prefix/share/man/man1/fickle.1"
	done < <(fickle help --json | jq -r '.commands[] | .name + " " + .options[].name')
}

# completes EXPECTED WORD...
completes()
{
	# shellcheck source=/dev/null
	. "$prefix/share/bash-completion/completions/fickle"
	COMP_WORDS=(fickle "${@:2}")
	COMP_CWORD=$(($# - 1))
	_fickle fickle "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	expect_equal "${COMPREPLY[*]-}" "$1"
}

versions_agree()
{
	grep -qx "PACKAGE_VERSION=\"$version\"" dkms.conf
	expect_contains "$(head -n 1 debian/changelog)" "($version)"
	grep -q "dkms install fickle/$version" Documentation/install.rst
}

uninstall_leaves_no_file()
{
	make uninstall DESTDIR="$stage" PREFIX=/opt/f
	expect_equal "$(find "$stage" ! -type d)" ""
}

tap_test installs_for_everyone
tap_test every_file_that_the_command_asks_for_is_installed
tap_test library_links_through_pkg_config
tap_test library_exports_its_header_with_versions
tap_test every_option_is_in_a_man_page
tap_test completes vm v
tap_test completes --memory vm --mem
tap_test completes ext4 check --fs e
tap_test completes "" vm -- ls --mem
tap_test versions_agree
tap_test uninstall_leaves_no_file
tap_done
