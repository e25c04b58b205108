/* SPDX-License-Identifier: GPL-2.0-only */
/* The places in a program at which its author could add a sync. */
#ifndef CHECK_FIX_PLACES_H
#define CHECK_FIX_PLACES_H

#include "report/fix.h"
#include "trace/trace.h"

/* One of the times that the run passes a place. */
struct imagined_sync {
	size_t place;
	size_t after; /* the call that it follows */
};

struct places {
	const struct trace *trace;
	GArray *all; /* of struct place */
	GArray **of_file; /* of struct imagined_sync, in order; or NULL */
};

void places_init(struct places *places, const struct trace *trace);
void places_free(struct places *places);

/*
 * Adds to @syncs, of struct imagined_sync, those that would save the call at
 * @position and come before the call at @until. Only the first of each place.
 */
void places_that_save(const struct places *places, size_t position,
		      size_t until, GArray *syncs);

/* The call after which the first chosen place saves that at @position; or SIZE_MAX. */
size_t places_first_chosen(const struct places *places, size_t position,
			   const bool *chosen);

void places_report(const struct places *places, size_t place,
		   struct report_fix *fix);

#endif
