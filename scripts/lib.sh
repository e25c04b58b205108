# SPDX-License-Identifier: GPL-2.0-only
# Shared by the scripts: messages, the cache, locks and a private apt state.
# shellcheck shell=bash

cache=${XDG_CACHE_HOME:-~/.cache}/fickle
PATH=$PATH:/usr/sbin:/sbin

say()
{
	printf 'fickle: %s\n' "$*" >&2
}

# Status 2 is for the user's mistakes, and 1 for other failures.
die()
{
	say "$@"
	exit 2
}

give_up()
{
	say "$@"
	exit 1
}

# lock FILE: hold FILE until this shell or subshell exits.
lock()
{
	local fd

	mkdir -p "${1%/*}" 2>/dev/null || true
	[ -w "${1%/*}" ] || give_up "cannot write to ${1%/*}; for the cache, XDG_CACHE_HOME can name another folder"
	exec {fd}>>"$1"
	flock "$fd"
}

is_debian_12()
{
	grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release && command -v apt-get >/dev/null
}

# Prints the source lines of the Debian archives that the host's apt uses.
debian_sources()
{
	apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' \
		'Identifier: Packages' 'Component: main' |
		grep -v ^cdrom: | grep -E ' (bookworm|oldstable|oldoldstable)(-updates|-security)?$' | sort -u
}

# apt_open host|SUITE: make apt-get and apt-cache use fresh lists of their own, for the host's
# suites or for SUITE on the host's mirror. It needs no root and leaves the host's apt alone.
apt_open()
{
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
	local state=$cache/apt/$1 sources

	is_debian_12 ||
		die "packaged kernels are fetched on Debian 12 only; name a kernel build folder instead"
	sources=$(debian_sources) || die "apt has no Debian mirror; add one to its sources"
	if [ "$1" != host ]; then
		sources=$(awk -v suite="$1" '$2 !~ /-/ { print $1, suite }' <<<"$sources")
	fi

	lock "$state.lock"
	mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
	awk -v key="$keyring" '{ print "deb [arch=amd64 signed-by=" key "]", $0, "main" }' \
		<<<"$sources" >"$state/sources.list"
	apt_options=(-o "Dir::Etc::SourceList=$state/sources.list"
		-o "Dir::Etc::SourceParts=$state/empty" -o "Dir::State::Lists=$state/lists"
		-o "Dir::Cache=$state/cache" -o Dir::State::status=/dev/null
		-o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3
		-o APT::Cmd::Pattern-Only=true -c "$state/no-hooks.conf")
	printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success \
		>"$state/no-hooks.conf"
	if [ -z "$(find "$state" -maxdepth 1 -name updated -mmin -60)" ]; then
		# Others name their suites as Debian does, and fail here for want of its signature.
		if apt-get "${apt_options[@]}" -qq --error-on=any update >"$state/log" 2>&1; then
			touch "$state/updated"
		elif ! compgen -G "$state/lists/*_Packages*" >/dev/null; then
			cat "$state/log" >&2
			give_up "cannot read Debian's package lists; check the network and try again"
		fi
	fi
}

# apt_depends PACKAGE: the names that the newest version of PACKAGE depends on.
apt_depends()
{
	{ apt-cache "${apt_options[@]}" depends --important "$1" 2>/dev/null || true; } |
		sed -n 's/^ *|\?Depends: //p'
}

# apt_unpack FOLDER PACKAGE...: download the packages and unpack them, without installing.
apt_unpack()
{
	local into=$1 deb

	shift
	say "fetching $*"
	mkdir -p "$into/debs"
	(cd "$into/debs" && apt-get "${apt_options[@]}" -qq download "$@" >&2) ||
		give_up "cannot download $*; check the network and try again"
	for deb in "$into"/debs/*.deb; do
		dpkg-deb -x "$deb" "$into"
	done
	rm -r "$into/debs"
}

# What a guest needs to reach the host's files.
# shellcheck disable=SC2034
boot_modules=(virtio_pci virtio_console 9pnet_virtio 9p overlay)

# module_files ROOT RELEASE NAME...: the files of those modules and of what they depend on,
# relative to ROOT and in the order of loading. Built-in and absent modules have none.
module_files()
{
	local root=$1 release=$2

	shift 2
	{ modprobe -C /dev/null -d "$root" -S "$release" -qa --show-depends "$@" || true; } |
		sed -n 's|^insmod .*/\(lib/modules/[^ ]*\).*|\1|p' | awk '!seen[$0]++'
}

digest()
{
	sha256sum | cut -c -16
}

is_plain_path()
{
	[[ $1 =~ ^[[:alnum:]/._+@~-]+$ ]]
}

# require_plain_path PATH NEXT-STEP
require_plain_path()
{
	is_plain_path "$1" || die "the kernel's build system cannot use the characters in '$1'; $2"
}
