# SPDX-License-Identifier: GPL-2.0-only
# Edits the example store-no-sync as a tested fix says. It needs lib/model.sh.
# shellcheck shell=bash
# shellcheck disable=SC2154 # these are shared with tap.sh

store=(--faults power -j 1 --setup "$(cat examples/store-no-sync/setup)"
	--verify "$(cat examples/store-no-sync/verify)")

# check_source STATUS SOURCE ARGUMENT...
check_source()
{
	cc -g -o "$scratch/store" "$2"
	expect_status "$1" fickle check "${store[@]}" --run "exec '$scratch/store'" "${@:3}"
}

# apply_fix SOURCE [LEFT_OUT]: prints it with each sync but that one, after the statement that it names.
apply_fix()
{
	query '.fix.syncs[] | "\(.after.line) \(.of)"' | awk -v skip="${2:-0}" '
		NR == FNR { if (FNR != skip) name[$1] = $2; next }
		{ print }
		FNR in name { due = name[FNR] }
		due && /;$/ { printf "if (fsync(open(\"%s\", O_RDONLY))) err(1, \"fsync\");\n", due; due = "" }' - "$1"
}

# Leaves the example without its one fsync in $scratch/bare.c, and its fix in the report.
find_fix()
{
	sed '/fsync(fd)/,+1d' examples/store-no-sync/run.c >"$scratch/bare.c"
	check_source 1 "$scratch/bare.c" --fs posix --out "$scratch/out" "$@"
	expect_equal "$(query '[.fix.tested, .fix.syncs[].of] | join(" ")')" 'true store.new .'
	apply_fix "$scratch/bare.c" >"$scratch/fixed.c"
}
