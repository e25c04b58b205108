/* SPDX-License-Identifier: GPL-2.0-only */
/* What a tracer is to follow, and whom it tells. */
#ifndef CHECK_TRACE_SPEC_H
#define CHECK_TRACE_SPEC_H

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

#endif
