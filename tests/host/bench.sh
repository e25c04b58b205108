#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle bench, natively. Counts are judged; times are not.
. selftests/lib/tap.sh
. selftests/lib/bench.sh

quick()
{
	"${program:-fickle}" bench --native --dir "$scratch" --rounds 2 --slice 1ms "$@"
}

tables_json_and_plots_are_written()
{
	expect_status 0 quick --out "$scratch/out" syscall read-size writev copy disk
	expect_contains "$out" emulat
	expect_contains "$out" "skipped: it needs the module"
	jq -e '.format == 1 and [.benchmarks[].status] == ["done", "done", "done", "done", "skipped"] and
		all(.benchmarks[].tables[]? | select(.plotted).rows[].cells[];
			.samples == 2 and 0 < .lowest and .lowest <= .median and .median <= .highest)' \
		"$scratch/out/bench.json"
	expect_equal "$(grep -c '<circle' "$scratch/out/copy.svg")" 12

	echo '<svg/>' >"$scratch/out/mine.svg"
	quick --out "$scratch/out" writev
	expect_equal "$(cd "$scratch/out" && echo *)" "bench.json mine.svg writev.svg"
}

# A burst of N blocks takes a wait and a read for each, or one wait, N reads and an EAGAIN.
system_calls_are_counted_exactly()
{
	expect_equal "$(quick --json drain | jq -c '[.benchmarks[0].tables[0].rows[] | [.cells[].median]]')" \
		'[[2,3],[4,4],[8,6],[16,10],[32,18]]'
}

# measures NAME:TABLES:COMPARISONS. The host may forbid io_uring, or have its /tmp in memory.
measures()
{
	quick --json --pairs 1 "${1%%:*}" >"$scratch/json" || [ $? = 3 ]
	[ "$(jq -r '.benchmarks[].status' "$scratch/json")" != skipped ] ||
		skip "$(jq -r '.benchmarks[].reason' "$scratch/json")"
	expect_measured "$scratch/json" "$1"
}

a_run_that_measures_nothing_is_no_success()
{
	expect_status 3 quick stream
	expect_status 2 quick pol
	expect_equal "$err" "fickle: pol: no such benchmark; did you mean 'poll'?"
}

only_the_perf_build_measures_fickle_itself()
{
	expect_status 2 quick model
	program=fickle-perf expect_status 2 quick --earlier "$scratch/absent" model
	expect_contains "$err" "name another build's bin/fickle"
	program=fickle-perf expect_status 3 quick --earlier "$BUILD/bin/fickle" scale
	expect_contains "$out" "skipped: it needs the module"
}

a_file_is_no_folder()
{
	install /dev/null "$scratch/file"
	expect_status 2 fickle bench --native --dir "$scratch/file" cold
	expect_contains "$err" "file: Not a directory"
}

tap_test tables_json_and_plots_are_written
tap_test system_calls_are_counted_exactly
for shape in poll:1:0 echo:2:0 depth-cache:3:0 cold:1:0; do
	tap_test measures "$shape"
done
[ -z "${FICKLE_TEST_ALL-}" ] || program=fickle-perf tap_test measures model:0:1
tap_test only_the_perf_build_measures_fickle_itself
tap_test a_run_that_measures_nothing_is_no_success
tap_test a_file_is_no_folder
tap_done
