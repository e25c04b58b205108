#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A slow run that repeats itself is stopped early. That must neither hide a loss nor make one up.
# shellcheck disable=SC2016 # the scenarios expand their own variables
. selftests/lib/tap.sh
. tests/host/lib/model.sh

# appends STATUS STEP: the Perl code STEP saves line $_ and acknowledges it.
appends()
{
	cat >"$scratch/run" <<-EOF
		use IO::Handle;
		\$| = 1;
		open F, '>>log';
		sub put { syswrite F, pack "A4096", "\n\$_\n" or die }
		for (1 .. 700) { $2; select undef, undef, undef, 0.0005 }
	EOF
	model "$1" --faults fsync --lasting once --budget 10s -j 1 --setup ': >log' --run "exec perl '$scratch/run'" \
		--verify 'sleep 0.02; ! tr -d "\0 " <log | grep -vxFf - "$FICKLE_ACKS" | grep .'
}

a_careful_one_passes_and_the_report_says_that_it_was_stopped()
{
	appends 0 'put; F->sync and print "$_\n"'
	expect_contains "$out" "stopped soon after most faults"
}

# Only a fault at the start is ignored, and there are many more.
an_ignored_error_is_found_and_reported_from_a_whole_run()
{
	appends 1 'put; print "$_\n" if F->sync || $_ < 10'
	expect_equal "$(query '[.findings[].acks_total] | max')" 700
	expect_status 1 fickle replay "$scratch/out/$(query '.findings[0].replay')"
}

a_loss_that_only_the_last_line_shows_is_found()
{
	appends 1 'put; F->sync; print $_ < 700 ? "\n" : join "\n", 1 .. 700, ""'
}

tap_test a_careful_one_passes_and_the_report_says_that_it_was_stopped
tap_test an_ignored_error_is_found_and_reported_from_a_whole_run
tap_test a_loss_that_only_the_last_line_shows_is_found
tap_done
