#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What fickle does when KVM opens but runs no guest.
. selftests/lib/tap.sh

# A QEMU that notes each try of KVM, and fails it.
break_kvm()
{
	local qemu

	qemu=$(command -v "qemu-system-$HOSTTYPE")
	install -D /dev/stdin "$scratch/bin/${qemu##*/}" <<-EOF
		#!/bin/sh
		case "\$*" in *"-accel kvm"*) echo try >>"$scratch/tries"; exit 1 ;; esac
		exec "$qemu" "\$@"
	EOF
	PATH=$scratch/bin:$PATH
}

# boots TRIES-SO-FAR
boots()
{
	FICKLE_ACCEL='' expect_status 0 fickle vm --no-module --timeout 2m -- printenv FICKLE_VM
	expect_equal "$out $(wc -l <"$scratch/tries")" "tcg $1"
}

failure_is_told_and_kvm_is_tried_again()
{
	[ -w /dev/kvm ] || skip "/dev/kvm does not open"
	note=$(scripts/kernel "$FICKLE_KERNEL")/kvm-failures
	trap 'rm -f "$note"' EXIT
	rm -f "$note"
	break_kvm
	boots 1
	expect_contains "$err" "KVM is tried again next time"
	boots 2
	boots 3
	expect_contains "$err" "KVM is tried again in an hour"
	boots 3
	touch -d '2 hours ago' "$note"
	boots 4
}

tap_test failure_is_told_and_kvm_is_tried_again
tap_done
