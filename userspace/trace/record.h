/* SPDX-License-Identifier: GPL-2.0-only */
/* Puts calls and output into the trace, and tells the tracer's user of them. */
#ifndef TRACE_RECORD_H
#define TRACE_RECORD_H

#include "trace/internal.h"

/* Notes who makes the request, from where, and when. */
void record_origin(struct tracer *tracer, struct request *request);

/* Adds a call that has ended. @fd is its open file, or -1. */
void record_call(struct tracer *tracer, const struct call *call, int fd);

/* Adds @text as output. @origin, who printed it, may be NULL. */
void record_text(struct tracer *tracer, const struct call *origin,
		 const char *text, size_t size);
/* The same for what waits in the program's pipe. */
void record_output(struct tracer *tracer, const struct call *origin);

#endif
