/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows all that runs in a sandbox with ptrace, and fills a trace. */
#ifndef TRACE_TRACER_H
#define TRACE_TRACER_H

#include "sandbox/sandbox.h"
#include "trace/spec.h"

struct tracer *tracer_new(const struct tracer_spec *spec);
/* Call it once the sandbox has ended; it completes the trace. */
void tracer_free(struct tracer *tracer);

/* For the sandbox's @attach, and the start of its @exec (0, or -1 and errno). */
void tracer_attach(struct tracer *tracer, struct sandbox *sandbox);
int tracer_confine(const struct tracer *tracer);

/* Lets the program run for @time_ns, or until the sandbox's init is reaped. */
void tracer_follow(struct tracer *tracer, uint64_t time_ns);

/* Kills all in the sandbox. A call that is paused at its start is not made. */
void tracer_kill(struct tracer *tracer);

/* How many asynchronous requests have not ended. */
size_t tracer_in_flight(const struct tracer *tracer);

/* Of a program's threads, the one that is furthest down this list counts. */
enum activity {
	ACTIVITY_SLEEPS, /* for a request, perhaps, or for anything else */
	ACTIVITY_AWAITS, /* in a call that waits for requests to end */
	ACTIVITY_STALLS, /* in the kernel, as for a page or a lock */
	ACTIVITY_RUNS,
};

enum activity tracer_activity(const struct tracer *tracer);

/*
 * Linux reports a failed write once to each open file description that was open
 * at the time. The first marks all those of @file, and the second tells whether
 * the hook's @fd has the mark, and clears it. A mark follows dup() and fork().
 * Give CALL_OLD_ERROR to a sync that fails only for its mark.
 */
void tracer_mark_open_files(const struct tracer *tracer, uint32_t file);
bool tracer_take_mark(int fd);

/* Reclaims the pages of the folder's files that the program has mapped. */
void tracer_page_out(const struct tracer *tracer);

#endif
