// SPDX-License-Identifier: GPL-2.0-only
/* What a program has done since it last made progress, from repeated looks. */
#include "loop/activity.h"

#include <sys/param.h>

#define LONGEST_PAUSE (32 * NSEC_PER_MSEC)
#define LONGEST_GAP (4 * LONGEST_PAUSE)
/* A loop that a timer drives makes a few calls each time that it has slept. */
#define CALLS_PER_SLEEP 16

void activity_add_look(struct activity *activity, struct threads threads,
		       uint64_t progress, uint64_t calls)
{
	uint64_t now = clock_now(), sleeps;

	if (progress != activity->progress) {
		*activity = (struct activity){
			.progress = progress,
			.first_calls = calls,
			.last_calls = calls,
			.first_sleeps = threads.sleeps,
			.since = now,
			.last_look = now,
			/* If all are asleep, confirm it at once. */
			.pause = threads.asleep ? 0 : FIRST_PAUSE,
			.threads = threads,
		};
		return;
	}
	/* While the whole machine stood still, the program had no chance. */
	if (threads.asleep)
		activity->asleep_ns +=
			MIN(now - activity->last_look, LONGEST_GAP);
	if (threads_still(&activity->threads, &threads) &&
	    calls == activity->last_calls)
		activity->still_looks++;
	else
		activity->still_looks = 0;
	/* A thread that ends takes its sleeps along, so both counts start anew. */
	if (threads.ids != activity->threads.ids) {
		activity->first_calls = calls;
		activity->first_sleeps = threads.sleeps;
	}
	sleeps = threads.sleeps - activity->first_sleeps;
	activity->restless =
		calls != activity->last_calls &&
		(calls - activity->first_calls) /
				(CALLS_PER_SLEEP + 2 * activity->descriptors) >=
			sleeps;
	activity->looks++;
	activity->pause =
		MIN(MAX(2 * activity->pause, FIRST_PAUSE), LONGEST_PAUSE);
	activity->last_look = now;
	activity->last_calls = calls;
	activity->threads = threads;
}
