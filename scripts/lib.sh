# SPDX-License-Identifier: GPL-2.0-only
# Shared by the scripts: messages, the cache, locks and a kernel's modules.
# shellcheck shell=bash

cache=${XDG_CACHE_HOME:-~/.cache}/fickle
PATH=$PATH:/usr/sbin:/sbin

# shellcheck source=scripts/machines.sh
. "${BASH_SOURCE[0]%/*}/machines.sh"
# shellcheck source=scripts/archive.sh
. "${BASH_SOURCE[0]%/*}/archive.sh"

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

# read_module FILE: prints it without its compression.
read_module()
{
	case $1 in
	*.xz) xz -dc ;;
	*.zst) zstd -dc ;;
	*.gz) gzip -dc ;;
	*) cat ;;
	esac <"$1"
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
