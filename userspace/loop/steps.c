// SPDX-License-Identifier: GPL-2.0-only
/* The moves from which cases are made. */
#include "loop/run.h"

void loop_set(struct loop_run *run, enum fickle_setting key, uint64_t value)
{
	loop_must(run, fickle_set(run->dev, key, value));
}

void loop_inject(struct loop_run *run, struct fickle_rule rule)
{
	loop_must(run, fickle_inject(run->dev, &rule));
}

void loop_step(struct loop_run *run, struct fickle_step step)
{
	if (run->outcome != LOOP_GOING)
		return;
	/* The input ends with a whole line, for programs that copy lines. */
	if (step.flags & FICKLE_STEP_END) {
		step.length += -(run->fed + step.length) % LOOP_LINE;
		run->ended = true;
	}
	if (step.error || (step.flags & FICKLE_STEP_CLOSE))
		run->failed = true;
	step.buf = (uintptr_t)(run->input + run->fed);
	run->fed += step.length;
	loop_must(run, fickle_take_step(run->dev, &step));
}

void loop_flow(struct loop_run *run)
{
	do
		loop_watch(run, LOOP_FOR_REST);
	while (run->gulp && loop_stat(run, FICKLE_STAT_OUTPUT_BYTES) &&
	       loop_drain(run, run->gulp));
}

void loop_send(struct loop_run *run, size_t bytes)
{
	loop_step(run, (struct fickle_step){ .length = bytes });
	loop_flow(run);
}

void loop_finish(struct loop_run *run)
{
	if (!run->ended)
		loop_step(run,
			  (struct fickle_step){ .flags = FICKLE_STEP_END });
	do
		loop_watch(run, LOOP_FOR_EXIT);
	while (loop_drain(run, run->gulp ?: SIZE_MAX));
	if (run->outcome == LOOP_GOING) {
		run->lingered = !loop_excused(run);
		loop_decide(run, LOOP_PASSED);
	}
}
