/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the power may be cut in a run, and what each cut may lose. */
#ifndef CHECK_PLAN_CUTS_H
#define CHECK_PLAN_CUTS_H

#include "util/util.h"

#define NEVER UINT64_MAX

/* A write to a disk, or a call. Times are the source's own. */
struct change {
	size_t origin; /* which one, for the source */
	uint64_t offset; /* of its first unit, likewise */
	uint64_t units; /* each of which is kept or lost whole */
	uint64_t visible; /* a cut later than this may keep it */
	uint64_t durable; /* and one later than this must */
	bool data; /* not the filesystem's own */
	bool aimed; /* it may be lost */
	bool irrelevant; /* no file differs with it, or without it */
};

/* The aimed changes that a cut may lose. The arrays are indexed by @data. */
struct pending_counts {
	uint64_t changes[2];
	uint64_t tearable[2];
	uint64_t units;
};

/* The power goes just before @time. */
struct cut {
	uint64_t time;
	size_t position; /* in the trace */
	size_t acks;

	size_t settled; /* the changes before this one are all durable */
	size_t end; /* those from this one on are not visible */
	uint64_t signature; /* of the state that loses nothing */
	uint64_t next_durable; /* of the changes that it is the first to see */
	bool last_chance; /* something is durable by the next cut */
	struct pending_counts pending;

	/* What a source may learn from the first of its states. */
	bool watched;
	uint64_t digest; /* if not 0, of the files that all its states have */
};

/* Starts zeroed. */
struct crash_plan {
	struct change *changes; /* in the order in which they apply */
	size_t nr_changes;
	struct cut *cuts; /* in the order of time; at least one */
	size_t nr_cuts;
	bool aims_at_files;
	bool of_calls; /* each change is a call, and has a cut of its own */
};

/* The source gives the changes, and the first three members of each cut. */
void crash_plan_complete(struct crash_plan *plan);
/* Has only what the source gave, to be altered and then completed. */
struct crash_plan crash_plan_copy(const struct crash_plan *plan);
void crash_plan_free(struct crash_plan *plan);

/* The first cut that is later than @time, or the number of cuts. */
size_t cut_after(const struct crash_plan *plan, uint64_t time);

/* Counts @change in, or with a @sign of -1 out. */
void pending_count(struct pending_counts *counts, const struct change *change,
		   uint64_t sign);

/* Adds up over adjoining ranges, however a change is split into them. */
uint64_t units_signature(size_t change, uint64_t first, uint64_t count);

static inline bool change_is_pending(const struct change *change,
				     const struct cut *cut)
{
	return change->visible < cut->time && change->durable >= cut->time;
}

#endif
