/* SPDX-License-Identifier: GPL-2.0-only */
/* Which sync makes each call durable, by the rules of POSIX alone. */
#ifndef CHECK_MODEL_SYNCS_H
#define CHECK_MODEL_SYNCS_H

#include "trace/trace.h"

#define NO_CALL SIZE_MAX

struct saving {
	size_t by; /* the first call to make it durable, or NO_CALL */
	/* A sync that failed first. Linux will not write that data again. */
	size_t dropped_by;
};

/* Returns a new array, with an element for each call. */
struct saving *find_savings(const struct trace *trace);

#endif
