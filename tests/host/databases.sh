#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The scenarios of "fickle init --for", and their oracle.
# test-tags: timeout=900
. selftests/lib/tap.sh

# judges STATUS ACKS FOUND WORDS [OPTION]: run writes "1 a", "2 b" and "3 c". A comma ends a line.
judges()
{
	printf '1 a\r\n2 b\r\n3 c\r\n' >"$scratch/writes"
	tr , '\n' <<<"$2" >"$scratch/acks"
	tr , '\n' <<<"$3" >"$scratch/found"
	FICKLE_ACKS=$scratch/acks expect_status "$1" \
		scripts/server/fickle-verify "${@:5}" "$scratch/writes" "$scratch/found"
	expect_contains "$out$err" "$4"
}

missing_dump_is_no_empty_store()
{
	FICKLE_ACKS=/dev/null expect_status 2 scripts/server/fickle-verify templates/for/writes "$scratch/absent"
	expect_contains "$err" "cannot read"
}

check()
{
	fickle check --fs posix --faults power --jobs 1 "$@" "$scratch/mine"
}

sqlite_passes_only_while_it_syncs()
{
	fickle init --for sqlite "$scratch/mine"
	expect_status 0 check --max-states 150
	sed -i 's/synchronous = FULL/synchronous = NORMAL/' "$scratch/mine/run"
	expect_status 1 check --max-states 20
	expect_contains "$out" "was acknowledged, but is gone"
}

# stores_every_record NAME PROGRAM [OPTION...]: a check starts with verify on the end of a clean run.
stores_every_record()
{
	PATH=$PATH:/usr/sbin command -v "$2" || skip "$2 is not installed"
	[[ $* != *--user* || $UID = 0 ]] || skip "only root can be another user"
	chmod a+rx "$tap_scratch"
	fickle init --for "$1" "$scratch/mine"
	echo '[ "$(wc -l <"$FICKLE_ACKS")" != 6 ] || [ "$(wc -l </tmp/found)" = 6 ]' >>"$scratch/mine/verify"
	check --max-states 1 --budget 1s "${@:3}" >"$scratch/report" || [ $? != 2 ]
	expect_contains "$(cat "$scratch/report")" " tried"
	expect_status 1 grep "nothing was acknowledged" "$scratch/report"
}

nothing_is_overwritten()
{
	echo mine >"$scratch/writes"
	expect_status 2 fickle init --for redis "$scratch"
	expect_equal "$(cat "$scratch"/*)" mine
	expect_status 2 fickle init --for redis --server "$scratch/other"
}

tap_test judges 0 1,2 "2 b,1 a" ""
tap_test judges 0 1 "1 a,3 c" ""
tap_test judges 0 "" "" ""
tap_test judges 1 1,2 "1 a" '"2 b" was acknowledged, but is gone'
tap_test judges 1 "" "1 b" '"1 b" is there, but was never written'
tap_test judges 1 "" "01 a" "never written"
tap_test judges 1 "" "1 a,1 a" "is there twice"
tap_test judges 0 1,2,3 "1 a" "" --may-lose
tap_test judges 1 "" "1 a,3 c" 'the earlier "2 b" is gone' --may-lose
tap_test judges 1 "" "4 d" "never written" --may-lose
tap_test judges 2 OK "1 a" "starts with no key"
tap_test missing_dump_is_no_empty_store
tap_test sqlite_passes_only_while_it_syncs
tap_test nothing_is_overwritten
if [ -n "${FICKLE_TEST_ALL-}" ]; then
	tap_test stores_every_record postgresql psql --user postgres
	tap_test stores_every_record mariadb mariadbd
	tap_test stores_every_record redis redis-server
	tap_test stores_every_record etcd etcd
	tap_test stores_every_record rocksdb ldb
fi
tap_done
