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

init_and_the_server_helpers_work()
{
	cd "$scratch"
	"$prefix/bin/fickle" init --server server
	"$prefix/bin/fickle" init counter
	echo 'fickle-start true sleep 600 && fickle-stop' >>counter/run
	"$prefix/bin/fickle" check --fs posix --faults power --max-states 20 counter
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

contract_builds_outside_the_tree()
{
	local header

	ln -s "$stage" "$scratch/root"
	cp -r "$prefix/lib/fickle/templates/contracts" "$scratch/suite"
	# Each header must do with what is installed, and so must all of the library.
	for header in "$prefix"/include/fickle-contracts/*.h; do
		echo "#include \"${header##*/}\"" >>"$scratch/suite/mine/stream.c"
	done
	PKG_CONFIG_SYSROOT_DIR=$scratch/root PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig make -C "$scratch/suite" \
		LDFLAGS="-Wl,--whole-archive,$scratch/root/opt/f/lib/libfickle-contracts.a,--no-whole-archive"
	expect_status 0 fickle contracts --suite "$scratch/suite" --prove
	expect_contains "$out" "1 contract tried"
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

# completes EXPECTED TYPED: a tab after TYPED, in each real shell, makes the line EXPECTED.
completes()
{
	local shell start

	for shell in bash zsh; do
		touch "$scratch/.zshrc"
		case $shell in
		bash) start=". '$prefix/share/bash-completion/completions/fickle'" ;;
		zsh) start="fpath+=('$prefix/share/zsh/site-functions'); autoload compinit; compinit -uD" ;;
		esac
		# The line is made harmless, and taken from the history.
		printf '%s\n' "$start" "fickle $2"$'\t\001: ' "fc -ln -1 >$scratch/$shell" exit |
			HOME=$scratch TERM=dumb EDITOR='' VISUAL='' timeout 60 script -qec "$shell -i" /dev/null
		expect_equal "$(xargs <"$scratch/$shell")" ": fickle $1"
	done
}

dkms_refuses_kernels_before_6_1()
{
	local pattern

	pattern=$(sed -n 's/^BUILD_EXCLUSIVE_KERNEL="\(.*\)"$/\1/p' dkms.conf)
	expect_equal "$(printf '%s\n' 5.15.0-1-generic 6.0.12 6.1.0-9-amd64 6.10.3 7.0.1 10.2.0 |
		grep -E "$pattern" | xargs)" "6.1.0-9-amd64 6.10.3 7.0.1 10.2.0"
}

module_source_is_where_dkms_looks()
{
	make install DESTDIR="$scratch"
	ls "$scratch/usr/src/fickle-$version"/{dkms.conf,Kbuild,module/Kbuild} "$prefix/src/fickle-$version/dkms.conf"
	make uninstall DESTDIR="$scratch"
	expect_equal "$(find "$scratch" ! -type d)" ""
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
tap_test init_and_the_server_helpers_work
tap_test library_links_through_pkg_config
tap_test contract_builds_outside_the_tree
tap_test library_exports_its_header_with_versions
tap_test every_option_is_in_a_man_page
tap_test completes vm v
tap_test completes "vm --memory" "vm --mem"
tap_test completes "check --fs btrfs" "check --fs b"
tap_test completes "check --fs=ext4,xfs" "check --fs=ext4,x"
tap_test completes "check-loop --case burst" "check-loop --case burs"
tap_test completes "vm --kernel host" "vm --kernel ho"
tap_test completes "check --baseline Makefile" "check --baseline Makef"
tap_test completes "vm -- ls --mem" "vm -- ls --mem"
tap_test dkms_refuses_kernels_before_6_1
tap_test module_source_is_where_dkms_looks
tap_test versions_agree
tap_test uninstall_leaves_no_file
tap_done
