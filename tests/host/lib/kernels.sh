# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

# needs_kernel SERIES: skips the test on a system whose archive lacks it.
needs_kernel()
{
	[ -n "$(scripts/kernel --offered "$1")" ] || skip "this system has no Linux $1"
}
