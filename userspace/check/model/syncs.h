/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which sync makes each call durable. A sync saves what POSIX says that it must.
 * One that fails drops the data, as Linux does: only writing it again can save it.
 */
#ifndef CHECK_MODEL_SYNCS_H
#define CHECK_MODEL_SYNCS_H

#include "check/model/model.h"

#define NO_CALL SIZE_MAX

struct saving {
	size_t by; /* the first call to save all of a write, or any of a rename; or NO_CALL */
	/* A sync that failed first, unless the data was written again and saved. */
	size_t dropped_by;
};

/* Returns a new array, with an element for each call. */
struct saving *find_savings(const struct trace *trace);

/* Steps of a call that are saved together. A sync of a range may split a write. */
struct saved_steps {
	size_t call;
	uint64_t first, count;
	struct saving saving;
};

/* Returns a new array of those, in order, with every step of the trace. */
GArray *find_saved_steps(const struct model *model, const struct trace *trace);

#endif
