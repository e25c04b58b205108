/* SPDX-License-Identifier: GPL-2.0-only */
/* A scripted peer plays in lockstep: it acts, and the program comes to rest. */
#ifndef LOOP_SCRIPT_SCRIPT_H
#define LOOP_SCRIPT_SCRIPT_H

#include "loop/engine/runner.h"
#include "util/prng.h"

/* The input is lines of this length, each of which starts with its offset. */
#define LOOP_LINE ((size_t)32)
#define LOOP_MAX_INPUT (512 * KIB)

struct script {
	struct trial trial;
	int near, far; /* the ends of a real socket, or -1 */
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
	bool passed;
};

/* Plays the runner's cases on a program that copies. */
void script_play(struct runner *runner);

/* Once there is a verdict, steps do nothing. */
static inline bool loop_is_going(const struct script *run)
{
	return !run->trial.outcome && !run->passed;
}

/* For cases (steps.c). All that wait leave the program at rest. */

void loop_set(struct script *run, enum fickle_setting key, uint64_t value);
void loop_inject(struct script *run, struct fickle_rule rule);
/* Takes @step with @step.length further bytes of input, and does not wait. */
void loop_step(struct script *run, struct fickle_step step);
/* Waits, and drains whenever the program rests, until no more comes. */
void loop_flow(struct script *run);
/* Feeds @bytes, and lets them flow. */
void loop_send(struct script *run, size_t bytes);
/* Ends the input if the case has not, and judges how the program finishes. */
void loop_finish(struct script *run);

/* An intercept_fn: a stream that plays a socket answers for its pending error. */
bool loop_answer_so_error(void *context, const struct intercepted *call);

/* Watching the program (watch.c). */

enum loop_wait {
	LOOP_FOR_REST,
	LOOP_FOR_A_WHILE, /* rest is not enough: watch it stay so */
	LOOP_FOR_EXIT,
};

/* Returns when the wait is over, or there is a verdict. */
void loop_watch(struct script *run, enum loop_wait wait);

/* Takes up to @bytes of output and compares it. Returns how many it took. */
size_t loop_drain(struct script *run, size_t bytes);
/* How much output there is to take. */
size_t loop_undrained(const struct script *run);
/* Whether the program has been given an error, which excuses missing output. */
bool loop_excused(const struct script *run);

/* A real TCP connection in place of a stream (far_socket.c). */

/* Makes both ends, with room for @bytes each way. Returns 0, or -1 and errno. */
int far_socket_open(int *near, int *far, int bytes);
/* Sends what @step has, and then its end or its error, as a reset. */
void far_socket_step(int far, const struct fickle_step *step);
/* What is there to take. */
size_t far_socket_queued(int far);
/* Takes up to @size bytes, waiting a while for the first if some are @due. */
size_t far_socket_take(int far, void *buf, size_t size, bool due);

/* Reports a run that has failed (finding.c). */
void script_add_finding(struct runner *runner, const struct script *run);

#endif
