#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# fickle check --fs posix, where a VM is needed too.
# test-tags: slow
# shellcheck disable=SC2016 # the scenarios expand their own variables
. selftests/lib/tap.sh
. tests/host/lib/model.sh

bbolt='dd if=/dev/zero of=db bs=16k count=1 conv=fdatasync'
whole='{ test ! -s db || test $(wc -c <db) = 16384; }'

one_report_says_which_findings_ext4_shows()
{
	expect_status 1 fickle check --fs posix,ext4 --faults power --runs undisturbed -j 1 --out "$scratch/out" \
		--setup ': >file' --run "$bbolt; echo x >file; echo saved" \
		--verify "$whole"' && { ! test -s "$FICKLE_ACKS" || test -s file; }'
	expect_equal "$(query '[.cases[].name] | join(" ")')" 'posix/power ext4/power'
	expect_equal "$(query '.findings[] | select(.key | test("^posix.*:db")).not_seen_on[]')" ext4
	expect_equal "$(query '[.findings[] | select(.key | test(":file")).cases[]] | join(" ")')" \
		'posix/power ext4/power'
	expect_status 1 fickle replay "$scratch/out/$(query '.findings[].other_replays[]')"
}

# The limit holds only within the test's own user namespace.
without_namespaces_it_says_so_and_takes_a_vm()
{
	expect_status 1 unshare --user --map-root-user sh -c \
		'echo 0 >/proc/sys/user/max_mnt_namespaces && exec "$@"' sh \
		fickle check --fs posix --faults power -j 1 --run "$bbolt" --verify "$whole"
	expect_contains "$err" 'so it runs in a VM'
	expect_contains "$out" 'torn write: db'
}

tap_test one_report_says_which_findings_ext4_shows
tap_test without_namespaces_it_says_so_and_takes_a_vm
tap_done
