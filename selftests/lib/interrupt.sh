# SPDX-License-Identifier: GPL-2.0-only
# For tests that interrupt a check, on this kernel or in a VM. Source tap.sh first.
# shellcheck shell=bash disable=SC2016,SC2154

# interrupt SIGNAL COMMAND...: signals it once $MARKS/waiting exists, and returns its status.
# INT goes to its whole process group, as Ctrl-C does.
interrupt()
{
	local pid

	setsid env --default-signal=INT "${@:2}" &
	pid=$!
	until [ -e "$MARKS/waiting" ] || ! kill -0 "$pid"; do sleep 0.1; done
	if [ "$1" = INT ]; then kill -INT -- "-$pid"; else kill "-$1" "$pid"; fi
	wait "$pid"
}

# an_interrupted_check_keeps_its_finding SIGNAL FLAG...: verify stalls once a finding is saved.
an_interrupted_check_keeps_its_finding()
{
	export MARKS=$scratch/out
	expect_status 1 interrupt "$1" fickle check --fs ext4 --size 64M --faults power --out "$MARKS" \
		--no-skip-equal --verify-timeout 10m --run 'for n in 1 2; do echo x >file$n; echo $n; done' \
		--verify 'for saved in "$MARKS"/*.fickle; do :; done
			if test -e "$saved" && ! test "$REPLAY"; then
				touch "$MARKS/waiting" "$saved.partial-000000"; sleep 1000
			fi
			for n in $(cat "$FICKLE_ACKS"); do test -s file$n || exit; done' "${@:2}"
	expect_contains "$(tr -s '\n ' ' ' <<<"$out")" "incomplete: interrupted by SIG$1"
	jq -e --arg reason "interrupted by SIG$1" \
		'.incomplete == $reason and .tried > 0 and (.findings | length) == 1' "$MARKS/report.json"
	expect_equal "$(cd "$MARKS" && echo ./*.fickle*)" "./$(jq -r '.findings[].replay' "$MARKS/report.json")"
	REPLAY=1 expect_status 1 fickle replay "$MARKS"/*.fickle
}
