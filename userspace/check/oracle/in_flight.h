/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A line promises the work of whoever prints it. The live files may by then hold
 * other threads' work too, which nobody has promised. A trace does not say whose
 * work a call is, so this goes by which threads print, and which are still busy.
 */
#ifndef CHECK_ORACLE_IN_FLIGHT_H
#define CHECK_ORACLE_IN_FLIGHT_H

#include "trace/trace.h"

struct in_flight {
	bool any; /* another thread's work may be under way */
	GArray *unsaved; /* of size_t: its calls that are not durable, in order */
	bool certain; /* each one's thread goes on to save it, and then to print */
};

/*
 * Looks at the moment of line @number, from 1. If @stopped, an error may have ended
 * threads that had work in hand. The caller frees @found->unsaved.
 */
void in_flight_at(const struct trace *trace, size_t number, bool stopped,
		  struct in_flight *found);

/* Whether threads took turns on different files between two positions. */
bool threads_interleave(const struct trace *trace, size_t from, size_t until);
/* Whether work is in flight at any of a sample of the lines. */
bool threads_overlap(const struct trace *trace);

#endif
