# SPDX-License-Identifier: GPL-2.0-only
# Faults that every source must bring about. Set $fs, and $careless to the helper.
# shellcheck shell=bash
# shellcheck disable=SC2016,SC2154 # the scenarios expand their own variables

# careless STATUS 'CASE MANNER' ARGUMENT...
careless()
{
	check "$1" --fs "$fs" -j 1 --max-states 12 --out "$scratch/out" --run "exec '$careless' $2" \
		--setup ': >data; printf %5000s | tr " " n >source' \
		--verify 'test ! -s "$FICKLE_ACKS" || cmp data source' "${@:3}"
}

# twins CASE CAUSE ARGUMENT...: leaves the report on the mistake in $out.
twins()
{
	local file

	careless 0 "$1 right" "${@:3}"
	careless 1 "$1 wrong" "${@:3}"
	file=$(jq -r --arg cause "$2" 'first(.findings[] | select(.extra.cause == $cause)).replay' \
		"$scratch/out/report.json")
	[ -n "$file" ] || fail "no finding has the cause $2: $out"
	local out
	expect_status 1 fickle replay "$scratch/out/$file"
}

a_write_of_just_over_a_block_comes_back_short()
{
	twins append short-write-ignored --faults space
	expect_contains "$out" 'write of 4 KiB at 0 to data'
}

a_store_into_a_hole_gets_sigbus()
{
	twins store store-without-room --faults space --verify '[ "$(tr -cd n <data | wc -c)" != 4096 ]'
	expect_contains "$out" 'got SIGBUS'
}

a_copy_cannot_read()
{
	twins "$1" read-error-ignored --faults read
	expect_contains "$out" "The $1 of"
}

an_error_goes_with_its_inode()
{
	local flags=(--faults fsync --kind background --errno eio)

	twins reopen write-error-not-collected "${flags[@]}" --cache evicted-closed
	expect_contains "$out" 'with closed files evicted'
}

each_file_that_was_open_hears_of_an_error()
{
	twins second-file ack-after-failed-sync --faults fsync --kind data --lasting once --errno eio --cache evicted
}
