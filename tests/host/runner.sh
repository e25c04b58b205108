#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The test runner fails for every way in which a test can go wrong.
. selftests/lib/tap.sh
. tests/host/lib/kernels.sh
. tests/host/lib/provoke.sh

runner=$PWD/scripts/run-tests
real_build=$BUILD
provoke=$(build_provoke "$FICKLE_KERNEL")
unset TOTALS

# Makes an empty checkout, with a built tree for the collection "sample", and enters it.
enter_checkout()
{
	cd "$scratch"
	mkdir -p selftests/sample tests/host build/selftests/sample
	ln -s "$real_build/bin" build/bin
	cp -r "$real_build"/selftests/{run_kselftest.sh,kselftest} build/selftests
	export BUILD=build
}

# add_script PATH TEXT
add_script()
{
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

# add_guest_test NAME TEXT
add_guest_test()
{
	add_script "selftests/sample/$1" "$2"
	cp "selftests/sample/$1" build/selftests/sample
	echo "sample:$1" >>build/selftests/kselftest-list.txt
}

# expect_totals STATUS TOTALS ARGUMENT...
expect_totals()
{
	expect_status "$1" "$runner" --kernel "$FICKLE_KERNEL" "${@:3}"
	expect_equal "${out##*$'\n'}" "$2"
}

passes_and_skips_are_counted_apart()
{
	enter_checkout
	add_guest_test good.sh 'echo 1..2; echo ok 1 a; echo "ok 2 b # SKIP why"'
	add_guest_test slow.sh $'# test-tags: slow\nexit 1'
	expect_totals 0 "2 passed, 0 failed, 1 skipped" sample
}

failed_timed_out_and_missing_guest_tests_fail()
{
	enter_checkout
	add_guest_test failed.sh 'exit 1'
	add_guest_test missing.sh 'exit 0'
	add_guest_test stuck.sh 'exec sleep 1000'
	rm build/selftests/sample/missing.sh
	echo timeout=4 >build/selftests/sample/settings
	expect_totals 1 "1 passed, 3 failed, 0 skipped" sample
	expect_contains "$out" "stuck.sh # TIMEOUT"
}

unlisted_test_fails()
{
	enter_checkout
	add_guest_test good.sh 'exit 0'
	: >build/selftests/kselftest-list.txt
	expect_totals 1 "1 passed, 1 failed, 0 skipped" sample
	expect_contains "$out" "good.sh: no result"
}

kernel_warning_fails()
{
	enter_checkout
	add_guest_test warns.sh "insmod $provoke warn=1"
	expect_totals 1 "2 passed, 1 failed, 0 skipped" sample
	expect_contains "$out" "status 125"
}

long_oops_keeps_its_headline()
{
	enter_checkout
	add_guest_test oops.sh "insmod $provoke oops=1"
	expect_totals 1 "0 passed, 3 failed, 0 skipped" sample
	expect_contains "$out" "NULL pointer dereference"
}

leak_fails()
{
	enter_checkout
	add_guest_test leaks.sh "insmod $debug_provoke leak=1"
	FICKLE_KERNEL=$debug_kernel expect_totals 1 "1 passed, 1 failed, 0 skipped" sample
	expect_contains "$out" "provoke"
}

every_kernel_but_a_debug_one_gets_every_test_under_all()
{
	needs_kernel 6.1
	enter_checkout
	add_guest_test one.sh $'# test-tags\072 default-kernel\nexit 0'
	expect_totals 0 "2 passed, 0 failed, 0 skipped" --kernel 6.1 sample
	expect_totals 0 "4 passed, 0 failed, 0 skipped" --kernel 6.1 --kernel "$debug_kernel" --all sample
}

# host_test_fails PASSED TEXT
host_test_fails()
{
	enter_checkout
	add_script tests/host/bad.sh "$(printf '%b' "$2")"
	expect_totals 1 "$1 passed, 1 failed, 0 skipped" host
}

nothing_run_is_no_success()
{
	enter_checkout
	add_script tests/host/skips.sh 'exit 4'
	expect_totals 1 "0 passed, 0 failed, 1 skipped" host
	expect_status 2 "$runner" no-such-collection
}

tap_test passes_and_skips_are_counted_apart
tap_test failed_timed_out_and_missing_guest_tests_fail
tap_test unlisted_test_fails
tap_test kernel_warning_fails
tap_test long_oops_keeps_its_headline
tap_test host_test_fails 0 'echo 1..1; echo not ok 1 a; exit 0'
tap_test host_test_fails 1 'echo 1..2; echo ok 1 a'
tap_test host_test_fails 1 'echo ok 1 a'
tap_test host_test_fails 0 'echo 1..1; echo "ok 1 a \043 XFAIL unknown"'
tap_test host_test_fails 1 'echo 1..1; echo ok 1 a; kill -SEGV $$'
tap_test host_test_fails 0 'echo 1..0'
tap_test host_test_fails 0 '\043 test-tags\072 timeout=1\nexec sleep 1000'
tap_test nothing_run_is_no_success
if [ -n "${FICKLE_TEST_ALL-}" ]; then
	debug_kernel=$(scripts/kernel --name debug)
	debug_provoke=$(build_provoke "$debug_kernel")
	tap_test leak_fails
	FICKLE_KERNEL=6.12 tap_test every_kernel_but_a_debug_one_gets_every_test_under_all
fi
tap_done
