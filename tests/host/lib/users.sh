# SPDX-License-Identifier: GPL-2.0-only
# For tests that run fickle without root.
# shellcheck shell=bash
# shellcheck disable=SC2154 # shared with tap.sh

needs_root()
{
	[ "$(id -u)" = 0 ] || skip 'it needs root'
}

# unprivileged COMMAND...: as a user who owns $scratch, and has a copy of fickle within reach.
unprivileged()
{
	if [ "$(id -u)" != 0 ]; then
		"$@"
		return
	fi
	mkdir -p "$tap_scratch/bin"
	cp -u "$BUILD/bin/fickle" "$tap_scratch/bin"
	chmod -R a+rX "$tap_scratch/bin"
	chmod a+rx "$tap_scratch"
	chown -hR 4242:4242 "$scratch"
	PATH=$tap_scratch/bin:$PATH setpriv --reuid 4242 --regid 4242 --clear-groups "$@"
}

# For a test that starts a shell in a mount namespace.
export -f unprivileged
export scratch tap_scratch
