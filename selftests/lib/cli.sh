# SPDX-License-Identifier: GPL-2.0-only
# For tests of the device commands. Starting a process is what costs, so builtins do the checking.
# shellcheck shell=bash
# shellcheck source=selftests/lib/tap.sh
. "${BASH_SOURCE[0]%/*}/tap.sh"

# device TYPE NAME [OPTION...]: sets $dev. The device goes when the test ends.
device()
{
	dev=$(fickle create "$@")
	own "$2"
}

own()
{
	owned+=("$1")
	trap '[ -z "$mounted" ] || umount "$mounted"; fickle destroy "${owned[@]}"' EXIT
}

# refused CAUSE ARGUMENT...: fickle exits with 2, and its only output is one line with CAUSE.
refused()
{
	local status=0 lines

	fickle "${@:2}" >"$scratch.out" 2>"$scratch.err" || status=$?
	mapfile -t lines <"$scratch.err"
	[[ $status = 2 && ${#lines[@]} = 1 && ${lines[0]} == "fickle: "*"$1"* && ! -s $scratch.out ]] ||
		fail "fickle ${*:2}: status $status and '${lines[*]}', not 2 and '$1'"
}

# put LETTER BLOCK [DD_FLAG]: fills a block of $dev, past the page cache.
put()
{
	local block

	printf -v block %4096s ''
	printf %s "${block// /$1}" >"$scratch.block"
	dd if="$scratch.block" of="$dev" bs=4k seek="$2" "oflag=direct${3:+,$3}" conv=notrunc status=none
}

# expect_blocks FILE LETTERS: what the first blocks start with; "0" stands for zeroes.
expect_blocks()
{
	local seen

	seen=$(perl -e 'for (1 .. pop) { read STDIN, $_, 4096; print substr tr/\0/0/r, 0, 1 }' "${#2}" <"$1")
	expect_equal "$seen" "$2"
}

mounted=
owned=()
