# SPDX-License-Identifier: GPL-2.0-only
# Fetches from the archive of the host's Debian or Ubuntu, with an apt state of our own. That needs
# no root, and leaves the host's apt alone.
# shellcheck shell=bash disable=SC2154

# Sets $family and $codename, or fails. A derived system counts as the one that it is based on.
has_archive()
{
	# shellcheck disable=SC1091
	read -r family codename < <(. /etc/os-release &&
		if [ -n "${UBUNTU_CODENAME-}" ]; then
			echo ubuntu "$UBUNTU_CODENAME"
		else
			echo debian "${DEBIAN_CODENAME:-${VERSION_CODENAME-}}"
		fi) || return
	keyring=/usr/share/keyrings/$family-archive-keyring.gpg
	[ -f "$keyring" ] && command -v apt-get >/dev/null
}

# Prints "MIRROR SUITE" for the host's sources of its own release. Third parties call their suites
# "stable" too, so such names count only if no source has the release's own.
host_sources()
{
	local all names

	all=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' \
		'Identifier: Packages' 'Component: main' | grep -v ^cdrom: | sort -u)
	for names in "$codename" '(old)*stable|testing|unstable|sid'; do
		grep -E " ($names)(-updates|-security)?$" <<<"$all" && return
	done
}

# apt_open MACHINE [SUITE...]: makes the functions below use fresh lists, or fails. They cover the
# host's release, its backports, and each SUITE on the same mirror.
apt_open()
{
	local machines=$native state sources

	has_archive || return
	[ "$1" = "$native" ] || machines+=,$1
	if ! sources=$(host_sources); then
		say "apt has no mirror for ${family^} $codename; add one to its sources"
		return 1
	fi
	sources=$(awk -v start="deb [arch=$machines signed-by=$keyring]" -v more="${*:2}" '
		{ print start, $0, "main" }
		$2 !~ /-/ && $2 !~ /^(sid|unstable)$/ {
			for (i = split($2 "-backports " more, suites); i; i--)
				print start, $1, suites[i], "main"
		}' <<<"$sources" | sort -u)
	state=$cache/apt/$(digest <<<"$sources")
	apt_options=(-o "Dir::Etc::SourceList=$state/sources.list"
		-o "Dir::Etc::SourceParts=$state/empty" -o "Dir::State::Lists=$state/lists"
		-o "Dir::Cache=$state/cache" -o Dir::State::status=/dev/null
		-o "APT::Architecture=$1" -o "APT::Architectures=$machines"
		-o "APT::Sandbox::User=$(id -un 2>/dev/null)" -o Acquire::Retries=3
		-o Acquire::Languages=none -o APT::Cmd::Pattern-Only=true -c "$state/own.conf")
	(apt_update "$state" "$sources")
}

# apt_update STATE SOURCES
apt_update()
{
	local state=$1

	lock "$state.lock"
	[ -z "$(find "$state/updated" -mmin -60 2>/dev/null)" ] || return 0
	mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
	echo "$2" >"$state/sources.list"
	printf '#clear %s;\n' APT::Update::{Pre-Invoke,Post-Invoke,Post-Invoke-Success} \
		APT::Default-Release Acquire::IndexTargets::deb::{DEP-11,Contents-deb,CNF} \
		>"$state/own.conf"
	# Some may fail: a suite that has left the mirror, or a third party's with Debian's name.
	if apt-get "${apt_options[@]}" -qq --error-on=any update >"$state/log" 2>&1; then
		touch "$state/updated"
	elif ! compgen -G "$state/lists/*_Packages*" >/dev/null; then
		cat "$state/log" >&2
		give_up "cannot read ${family^}'s package lists; check the network and try again"
	fi
}

# apt_names PREFIX PATTERN: the packages that are named so, oldest first and without the prefix.
apt_names()
{
	apt-cache "${apt_options[@]}" pkgnames "$1" | sed "s/^$1//" | { grep -xE "$2" || true; } |
		sort -uV
}

# apt_depends PACKAGE...: the names that the newest version of each depends on.
apt_depends()
{
	{ apt-cache "${apt_options[@]}" depends --important "$@" 2>/dev/null || true; } |
		sed -n 's/^ *|\?Depends: //p'
}

# apt_unpack FOLDER PACKAGE...: downloads the packages and unpacks them, without installing.
apt_unpack()
{
	local into=$1 deb folder

	shift
	if [ $# -le 8 ]; then
		say "fetching $*"
	else
		say "fetching $# packages"
	fi
	for folder in bin sbin lib; do
		mkdir -p "$into/usr/$folder"
		ln -sfn "usr/$folder" "$into/$folder"
	done
	mkdir -p "$into/debs"
	(cd "$into/debs" && apt-get "${apt_options[@]}" -qq download "$@" >&2) ||
		give_up "cannot download $*; check the network and try again"
	for deb in "$into"/debs/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -C "$into" -x --keep-directory-symlink --no-same-owner
	done
	rm -r "$into/debs"
}

# apt_unpack_source FOLDER VERSION [MEMBER...]: the tree of linux-source-VERSION becomes FOLDER.
apt_unpack_source()
{
	local final=$1 work=$1.partial package=linux-source-$2 archive

	shift 2
	rm -rf "$work"
	mkdir -p "$work"
	if ! archive=$(compgen -G "/usr/src/$package.tar.*"); then
		apt_unpack "$work" "$package"
		archive=$(compgen -G "$work/usr/src/$package.tar.*")
	fi
	XZ_OPT=-T0 tar -C "$work" -xf "$archive" --no-same-owner "${@/#/$package/}"
	mv -T "$work/$package" "$final"
	rm -rf "$work"
}

# package_hint APT DNF PACMAN: the command that installs a package on this system.
package_hint()
{
	if command -v apt-get >/dev/null; then
		echo "sudo apt-get install $1"
	elif command -v dnf >/dev/null; then
		echo "sudo dnf install $2"
	elif command -v pacman >/dev/null; then
		echo "sudo pacman -S --needed $3"
	else
		echo "install what Debian calls $1"
	fi
}
