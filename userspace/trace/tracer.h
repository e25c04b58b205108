/* SPDX-License-Identifier: GPL-2.0-only */
/* Follows all that runs in a sandbox with ptrace, and fills a trace. */
#ifndef TRACE_TRACER_H
#define TRACE_TRACER_H

#include "sandbox/sandbox.h"
#include "trace/trace.h"

struct tracer;

/* Calls that are frequent and seldom matter are followed only on request. */
#define TRACE_READS (1U << 0)
#define TRACE_CLOSES (1U << 1)

struct tracer_spec {
	struct trace *trace; /* one that keeps no bytes gets no stores either */
	const char *folder; /* calls on other files are left out */
	const char *alias; /* optional: another path to it, in the sandbox */
	unsigned int extras; /* TRACE_* */
	int output; /* the end of the program's standard output to read from */

	/*
	 * Optional. The thread that makes the call is paused meanwhile. @fd is
	 * the open file that the call is about, or -1. Setting the error in
	 * @after makes the program see that error.
	 */
	void (*before)(struct tracer *tracer, void *context,
		       const struct call *call, int fd);
	void (*after)(struct tracer *tracer, void *context, struct call *call,
		      int fd);
	void *context;
};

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
/* Whether no thread can run until something wakes it. */
bool tracer_is_blocked(const struct tracer *tracer);
/* Reclaims the pages of the folder's files that the program has mapped. */
void tracer_page_out(const struct tracer *tracer);

/* What tells a file from an earlier one with its inode number; or 0. */
uint64_t file_generation(int folder, const char *path);

#endif
