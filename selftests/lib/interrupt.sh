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

# note_progress PATTERN: makes $MARKS/waiting once the progress line has matched for a while.
note_progress()
{
	local line count=0

	while read -r -d $'\r' line; do
		[[ ! $line =~ $1 ]] || [ $((++count)) != 3 ] || touch "$MARKS/"{waiting,x.fickle.partial-000000}
	done
}

# interrupt_check SIGNAL PATTERN FLAG...: the run has hundreds of states.
interrupt_check()
{
	FICKLE_PROGRESS=always interrupt "$1" fickle check --fs ext4 --size 64M --faults power --out "$MARKS" \
		--no-skip-equal --runs undisturbed --budget 10m --jobs 1 \
		--run 'for n in $(seq 200); do printf "%20000s" $n 1<>big; echo $n; [ $((n % 10)) != 0 ] || sync big; done
			echo x >file; echo saved' \
		"${@:3}" 2> >(trap '' INT; note_progress "$2")
}

# an_interrupted_check_keeps_its_finding SIGNAL FLAG...
an_interrupted_check_keeps_its_finding()
{
	export MARKS=$scratch/out
	expect_status 1 interrupt_check "$1" '1 finding' "${@:2}" --verify '! grep -q saved "$FICKLE_ACKS" || test -s file'
	expect_contains "$(tr -s '\n ' ' ' <<<"$out")" "incomplete: interrupted by SIG$1"
	jq -e --arg reason "interrupted by SIG$1" \
		'.incomplete == $reason and .tried > 0 and (.findings | length) == 1' "$MARKS/report.json"
	expect_equal "$(cd "$MARKS" && echo ./*.fickle*)" "./$(jq -r '.findings[].replay' "$MARKS/report.json")"
	expect_status 1 fickle replay "$MARKS"/*.fickle
}
