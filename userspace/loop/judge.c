// SPDX-License-Identifier: GPL-2.0-only
/* Compares the output with the input, and records verdicts with their evidence. */
#include <stdlib.h>
#include <string.h>

#include "loop/far_socket.h"
#include "loop/run.h"
#include "util/alloc.h"

long loop_must(struct loop_run *run, long result)
{
	if (result < 0 && run->outcome == LOOP_GOING) {
		run->outcome = LOOP_UNDECIDED;
		run->doubt = xasprintf("the device failed: %s", fickle_error());
	}
	return result;
}

/* A socket device has no queues, so the stream's gauges are worked out for it. */
static void count_queues(struct loop_run *run)
{
	__u64 *stats = run->info.stats;
	uint64_t written = MAX(stats[FICKLE_STAT_WRITE_BYTES],
			       run->drained + far_socket_queued(run->far));

	stats[FICKLE_STAT_INPUT_BYTES] =
		run->fed - stats[FICKLE_STAT_READ_BYTES];
	stats[FICKLE_STAT_OUTPUT_BYTES] = run->failed ? 0 :
							written - run->drained;
}

void loop_look(struct loop_run *run)
{
	if (loop_must(run, fickle_get_info(run->dev, &run->info)) >= 0 &&
	    run->spec->socket)
		count_queues(run);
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
	g_bytes_unref(run->log);
	run->log = program_log(&run->program);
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

static size_t take_from_socket(struct loop_run *run, size_t bytes)
{
	bool due;
	size_t got;

	loop_look(run);
	due = loop_stat(run, FICKLE_STAT_OUTPUT_BYTES);
	got = far_socket_take(run->far, run->output + run->drained, bytes, due);
	/* A program that closes with input unread resets the connection. */
	if (due && !got && loop_stat(run, FICKLE_STAT_OPEN) &&
	    run->outcome == LOOP_GOING) {
		run->outcome = LOOP_UNDECIDED;
		run->doubt = xstrdup("what the program wrote did not arrive");
	}
	return got;
}

size_t loop_drain(struct loop_run *run, size_t bytes)
{
	/* The buffer is longer than any input, so a surplus always shows. */
	size_t room = LOOP_MAX_INPUT + LOOP_LINE - run->drained;
	ssize_t got;

	if (run->outcome != LOOP_GOING)
		return 0;
	if (run->spec->socket)
		got = (ssize_t)take_from_socket(run, MIN(bytes, room));
	else
		got = fickle_drain_output(run->dev, run->output + run->drained,
					  MIN(bytes, room));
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
