#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The real suite on real kernels: two known differences, and that contracts can fail.
# test-tags: slow timeout=3600
. selftests/lib/tap.sh

old_release=6.1.0-50-amd64
make -s selftests >&2

btrfs_reverts_a_failed_page_on_6_1_and_keeps_it_on_6_12()
{
	expect_status 0 fickle contracts --kernel 6.1 --kernel 6.12 btrfs.page_content_after_a_failed_overwrite
	expect_contains "$out" "fsync/error.btrfs.page_content_after_a_failed_overwrite (observation)
  6.1   fsync=EIO, cached=old, after_eviction=old, after_remount=old
  6.12  fsync=EIO, cached=new, after_eviction=old, after_remount=old"
}

failed_fsync_cuts_its_link_only_on_the_newer_release()
{
	# Debian's archive drops old releases.
	make -s module KERNEL="$old_release" >/dev/null 2>"$scratch/why" || {
		! [ -d "${XDG_CACHE_HOME:-$HOME/.cache}/fickle/kernels/$old_release" ] ||
			fail "$(cat "$scratch/why")"
		skip "$old_release cannot be fetched"
	}
	expect_status 1 fickle contracts --kernel "$old_release" --kernel 6.1 cuts_a_soft_link
	expect_contains "$out" "io_uring/failed_fsync.ext4.cuts_a_soft_link (promised by io_uring_enter(2))
  $old_release  broken: linked_request=runs
  6.1             linked_request=ECANCELED"
	expect_contains "$out" "3 of 3 contracts differ"
}

every_contract_repeats_itself_and_notices_a_broken_premise()
{
	expect_status 0 fickle contracts --repeat 2 --prove
}

tap_test btrfs_reverts_a_failed_page_on_6_1_and_keeps_it_on_6_12
tap_test failed_fsync_cuts_its_link_only_on_the_newer_release
tap_test every_contract_repeats_itself_and_notices_a_broken_premise
tap_done
