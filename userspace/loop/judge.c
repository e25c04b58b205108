// SPDX-License-Identifier: GPL-2.0-only
/* Compares the output with the input, and records verdicts with their evidence. */
#include <stdlib.h>
#include <string.h>

#include "loop/run.h"
#include "util/alloc.h"

long loop_must(struct loop_run *run, long result)
{
	if (result < 0 && run->outcome == LOOP_GOING) {
		run->outcome = LOOP_UNDECIDED;
		run->doubt = xasprintf("the stream failed: %s", fickle_error());
	}
	return result;
}

void loop_look(struct loop_run *run)
{
	loop_must(run, fickle_get_info(run->dev, &run->info));
	if (run->outcome == LOOP_GOING && loop_stat(run, FICKLE_STAT_STARVED)) {
		run->outcome = LOOP_UNDECIDED;
		run->doubt = xstrdup("the stream ran out of memory");
	}
}

void loop_keep_evidence(struct loop_run *run)
{
	uint64_t cursor = 0;
	int count;

	loop_look(run);
	memcpy(run->stats, run->info.stats, sizeof(run->stats));
	free(run->log);
	run->log = program_log(&run->program, &run->log_size);
	count = fickle_trace(run->dev, &cursor, run->events, LOOP_TRACE_EVENTS);
	run->nr_events = loop_must(run, count) < 0 ? 0 : count;
}

void loop_decide(struct loop_run *run, enum loop_outcome outcome)
{
	if (run->outcome == LOOP_GOING && outcome != LOOP_PASSED)
		loop_keep_evidence(run);
	if (run->outcome == LOOP_GOING)
		run->outcome = outcome;
}

size_t loop_drain(struct loop_run *run, size_t bytes)
{
	/* The buffer is longer than any input, so a surplus always shows. */
	size_t room = LOOP_MAX_INPUT + LOOP_LINE - run->drained;
	ssize_t got;

	if (run->outcome != LOOP_GOING)
		return 0;
	got = fickle_drain_output(run->dev, run->output + run->drained,
				  bytes < room ? bytes : room);
	if (loop_must(run, got) < 0)
		return 0;
	run->drained += got;
	while (run->matched < run->drained && run->matched < run->fed &&
	       run->output[run->matched] == run->input[run->matched])
		run->matched++;
	if (run->matched < run->drained)
		loop_decide(run, LOOP_WRONG_BYTES);
	return got;
}

bool loop_excused(const struct loop_run *run)
{
	return run->failed || (run->info.settings.value[FICKLE_SET_END_ERRNO] &&
			       loop_stat(run, FICKLE_STAT_END_READS));
}

void loop_judge_exit(struct loop_run *run)
{
	loop_drain(run, SIZE_MAX);
	loop_look(run);
	if (loop_excused(run) || (run->ended && run->matched == run->fed))
		loop_decide(run, LOOP_PASSED);
	else if (!run->ended || loop_stat(run, FICKLE_STAT_INPUT_BYTES))
		loop_decide(run, LOOP_EARLY_EXIT);
	else
		loop_decide(run, LOOP_WRONG_BYTES);
}
