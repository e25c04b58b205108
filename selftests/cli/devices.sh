#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Creating, listing, changing and destroying devices from a shell.
# test-tags: default-kernel
# shellcheck source=selftests/lib/cli.sh
. "${0%/*}/../lib/cli.sh"

a_device_stays_until_it_is_destroyed()
{
	expect_equal "$(fickle create disk one --size 1.5m --unit 512)" /dev/fickle/one
	test -b /dev/fickle/one
	[[ $(fickle list) =~ one\ +disk\ +1536KiB ]]
	expect_contains "$(fickle list --json)" '"size": 1572864, "unit": 512'
	refused "nope: no such device" destroy one nope
	test -b /dev/fickle/one
	fickle destroy /dev/fickle/one one
	test ! -e /dev/fickle/one
}

a_setting_overrides_its_preset()
{
	local shown

	device stream tty --max-read 7 --preset PTY
	fickle set tty --end-mask in,HUP --closed-errno none --sigpipe no
	shown=$(fickle show tty)
	[[ $shown =~ max-read\ +7.*end-mask\ +in,hup.*end-errno\ +EIO.*closed-errno\ +none.*sigpipe\ +off ]]
}

# What "show" prints can be given to "create", so the two cover the same settings.
every_setting_is_shown_as_it_is_typed()
{
	local type shown name value options

	for type in stream file disk; do
		device "$type" "a-$type"
		shown=$(fickle show "a-$type")
		shown=${shown#*settings:$'\n'}
		shown=${shown%$'\n'counters:*}
		options=()
		while read -r name value; do
			options+=("--$name" "$value")
		done <<<"$shown"
		[ ${#options[@]} -ge 8 ]
		device "$type" "b-$type" "${options[@]}"
		expect_contains "$(fickle show "b-$type")" "$shown"
	done
}

a_mistake_is_named_and_changes_nothing()
{
	local before

	device disk victim --size 1m
	before=$(fickle list --json)
	refused "use stream, file, disk or socket" create tape x
	refused "the name is empty" create disk ''
	refused "letters" create disk a/b
	refused "letters" create disk $'a\nb'
	refused "24" create disk abcdefghijklmnopqrstuvwxyz0123456789
	refused "exists" create disk victim
	refused "unknown unit" create disk x --size 4x
	refused "multiple of 4 KiB" create disk x --size 5000
	refused "at most 8TiB" create disk x --size 9t
	refused "a disk has no setting --capacity" create disk x --capacity 1
	refused "use pipe, socket or pty" create stream x --preset fifo
	refused "--size is fixed" set victim --ignore-flush on --size 2m
	refused "did you mean 'victim'?" show vitcim
	refused "not an errno" inject victim --op write --errno EOI
	refused "did you mean --errno?" inject victim --op write --erno EIO
	refused "short" inject victim --op write --short 1
	refused "is not on victim" inject victim --op write --path /etc/passwd --errno EIO
	refused "no rule 9" inject victim --remove 9
	refused "it is a disk; name a stream" feed victim hello
	refused "already on" restore victim
	refused "trace victim --start" trace victim
	expect_equal "$(fickle list --json)" "$before"
}

no_option_is_dropped_in_silence()
{
	device stream s
	fickle inject s --op read --short 1
	fickle inject s --op read --short 2
	refused "$@"
}

an_unprivileged_user_is_told_why()
{
	local command

	command=$(command -v fickle)
	expect_status 2 setpriv --bounding-set -sys_admin "$command" create disk x
	expect_contains "$err" CAP_SYS_ADMIN
}

tap_test a_device_stays_until_it_is_destroyed
tap_test a_setting_overrides_its_preset
tap_test every_setting_is_shown_as_it_is_typed
tap_test a_mistake_is_named_and_changes_nothing
tap_test no_option_is_dropped_in_silence "given twice" inject s --remove 1 --remove 2
tap_test no_option_is_dropped_in_silence "given twice" inject s --op write --hold --path a --path b
tap_test no_option_is_dropped_in_silence "given twice" release s --id 1 --id 2
tap_test no_option_is_dropped_in_silence "given twice" wait s hits --rule 1 --rule 2 --timeout 0
tap_test no_option_is_dropped_in_silence "given twice" feed s --file /etc/passwd --file /dev/null
tap_test no_option_is_dropped_in_silence "given twice" feed s --raise in --raise out
tap_test no_option_is_dropped_in_silence "given twice" set s --end-mask in --end-mask hup
tap_test no_option_is_dropped_in_silence "--json goes with" inject s --clear --json
tap_test an_unprivileged_user_is_told_why
tap_done
