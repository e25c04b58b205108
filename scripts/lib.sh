# SPDX-License-Identifier: GPL-2.0-only
# Shared by the scripts: messages, the cache, locks, and a kernel's image and modules.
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

# unpack_payload FILE OFFSET LENGTH IMAGE MAGIC-OFFSET MAGIC: fails unless a tool gives that magic.
unpack_payload()
{
	local tool

	for tool in "xz --single-stream" zstd gzip; do
		# The payload's length may trail it, which some of these tools complain about.
		dd if="$1" iflag=skip_bytes,count_bytes bs=1M skip="$2" count="$3" status=none |
			$tool -dc >"$4" 2>/dev/null || true
		! has_magic "$4" "$5" "$6" || return 0
	done
	return 1
}

# has_magic FILE OFFSET TEXT
has_magic()
{
	[ "$(dd if="$1" bs=1 skip="$2" count=${#3} status=none | tr -d '\0')" = "$3" ]
}

# unpack_image PACKED IMAGE CONFIG. QEMU refuses most of the images that unpack themselves under EFI
# (zboot). An ELF kernel with a PVH entry point skips decompression, which is slow under emulation.
unpack_image()
{
	local sectors offset length

	if has_magic "$1" 4 zimg; then
		read -r offset length < <(od -An -tu4 -j 8 -N 8 "$1")
		! unpack_payload "$1" "$offset" "$length" "$2" 56 ARMd || return 0
	elif grep -qx CONFIG_PVH=y "$3"; then
		sectors=$(od -An -tu1 -j 497 -N 1 "$1")
		read -r offset length < <(od -An -tu4 -j 584 -N 8 "$1")
		! unpack_payload "$1" $(((sectors + 1) * 512 + offset)) "$length" "$2" 1 ELF || return 0
	fi
	cat "$1" >"$2"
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
