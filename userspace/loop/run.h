/* SPDX-License-Identifier: GPL-2.0-only */
/* One case, played in lockstep: the far end acts, the program comes to rest. */
#ifndef LOOP_RUN_H
#define LOOP_RUN_H

#include <fickle.h>

#include "loop/outside.h"
#include "loop/program.h"
#include "loop/spec.h"
#include "report/report.h"
#include "util/prng.h"

#define LOOP_TRACE_EVENTS 1024
/* The input is lines of this length, each of which starts with its offset. */
#define LOOP_LINE ((size_t)32)
#define LOOP_MAX_INPUT (512 * KIB)

enum loop_outcome {
	LOOP_GOING,
	LOOP_PASSED,
	LOOP_HANG,
	LOOP_SPIN,
	LOOP_WRONG_BYTES,
	LOOP_EARLY_EXIT,
	LOOP_UNDECIDED, /* see @doubt */
};

struct loop_run;

/* A row of the catalogue. */
struct loop_case {
	const char *name; /* part of findings' keys: it never changes */
	const char *preset;
	const char *what; /* the stream does */
	const char *real; /* the descriptors that do so */
	void (*play)(struct loop_run *run);
	bool one_way; /* no descriptor for both directions behaves so */
	bool not_tcp; /* nor does a TCP socket */
	bool fails; /* it leaves an error for the program to collect */
	bool before_start; /* @play runs before the program does */
};

struct loop_run {
	const struct loop_spec *spec;
	const struct loop_case *what;
	struct fickle_dev *dev;
	int near, far; /* the ends of a real socket, or -1 */
	struct known_sockets known;
	struct program program;
	struct prng prng;
	bool may_linger; /* the program is known to outlive its input */

	/* What the case has set up. */
	size_t drain_size; /* the most that one drain takes; 0 stops draining */
	bool wakes_after_read; /* input that a read leaves is announced again */

	/* What has happened. */
	const char *input; /* LOOP_MAX_INPUT bytes, of which @fed are used */
	size_t fed;
	char *output;
	size_t drained;
	size_t matched; /* the start of the output that is right */
	bool ended;
	bool failed; /* an error was injected */
	uint32_t error; /* that error */
	uint32_t end_flags; /* FICKLE_STEP_* so far */
	uint64_t peeks; /* FICKLE_STAT_PEEKS before the last input */
	uint64_t announced; /* bytes read by the last @wakes_after_read */
	struct fickle_info info; /* the latest look at the stream */

	/* The verdict and its evidence. Once there is one, steps do nothing. */
	enum loop_outcome outcome;
	char *doubt;
	bool lingered; /* it did its work, but did not exit */
	bool wake_helped;
	bool wake_noticed; /* it led to a poll or a call, at least */
	const char *waker; /* what might have ended a hang, but did not */
	uint64_t stats[FICKLE_NR_STATS];
	struct fickle_event *events;
	size_t nr_events;
	GBytes *log;
};

/* For cases (steps.c). All that wait leave the program at rest. */

void loop_set(struct loop_run *run, enum fickle_setting key, uint64_t value);
void loop_inject(struct loop_run *run, struct fickle_rule rule);
/* Takes @step with @step.length further bytes of input, and does not wait. */
void loop_step(struct loop_run *run, struct fickle_step step);
/* Waits, and drains whenever the program rests, until no more comes. */
void loop_flow(struct loop_run *run);
/* Feeds @bytes, and lets them flow. */
void loop_send(struct loop_run *run, size_t bytes);
/* Ends the input if the case has not, and judges how the program finishes. */
void loop_finish(struct loop_run *run);

/* An intercept_fn: a stream that plays a socket answers for its pending error. */
bool loop_answer_so_error(void *context, const struct intercepted *call);

/* Watching the program (watch.c). */

enum loop_wait {
	LOOP_FOR_REST,
	LOOP_FOR_A_WHILE, /* rest is not enough: watch it stay so */
	LOOP_FOR_EXIT,
};

/* Returns when the wait is over, or there is a verdict. */
void loop_watch(struct loop_run *run, enum loop_wait wait);

/* Judging (judge.c). */

/* Passes on libfickle's @result. A failure leaves the case undecided. */
long loop_must(struct loop_run *run, long result);
void loop_look(struct loop_run *run);
/* Takes up to @bytes of output and compares it. Returns how many it took. */
size_t loop_drain(struct loop_run *run, size_t bytes);
/* Keeps the trace, the statistics and the program's messages as they are now. */
void loop_keep_evidence(struct loop_run *run);
/* The first verdict stays. */
void loop_decide(struct loop_run *run, enum loop_outcome outcome);
/* Whether the program has been given an error, which excuses missing output. */
bool loop_excused(const struct loop_run *run);
/* For a program that has exited, or closed the stream. */
void loop_judge_exit(struct loop_run *run);

static inline uint64_t loop_stat(const struct loop_run *run,
				 enum fickle_stat stat)
{
	return run->info.stats[stat];
}

/* Reporting (finding.c). */

/* Adds a finding, or adds the case to an earlier one that has the same cause. */
void loop_add_finding(const struct loop_run *run, struct report *report);

#endif
