/* SPDX-License-Identifier: GPL-2.0-only */
/* The fault model applied to a log: where to cut, and what may be lost. */
#ifndef CHECK_PLAN_CUTS_H
#define CHECK_PLAN_CUTS_H

#include "check/plan/aim.h"

#define NEVER UINT64_MAX

/* Times are ticks of the log's clock. */
struct disk_write {
	size_t entry;
	uint64_t offset; /* of its first unit */
	uint64_t units;
	uint64_t completed;
	uint64_t visible; /* a cut later than this may find it on the media */
	uint64_t durable; /* and one later than this must */
	bool data; /* not the filesystem's own */
	bool aimed;
};

/* The aimed writes that a cut may lose. The arrays are indexed by @data. */
struct pending_counts {
	uint64_t writes[2];
	uint64_t tearable[2];
	uint64_t units;
};

/* The power goes just before @time. */
struct cut {
	uint64_t time;
	size_t position; /* log entries submitted by then */
	size_t acks;
	size_t settled; /* the writes before this one are all durable */
	size_t end; /* those from this one on are not visible */
	uint64_t signature; /* of the state that loses nothing */
	struct pending_counts pending;
};

struct crash_plan {
	const struct history *history;
	uint32_t unit;
	bool aims_at_files;
	struct disk_write *writes; /* in the order of completion */
	size_t nr_writes;
	struct cut *cuts; /* at least one */
	size_t nr_cuts;
};

void crash_plan_init(struct crash_plan *plan, const struct history *history,
		     uint32_t unit, const struct span *span);
void crash_plan_free(struct crash_plan *plan);

/* Counts @write in, or with a @sign of -1 out. */
void pending_count(struct pending_counts *counts,
		   const struct disk_write *write, uint64_t sign);

/* Adds up over adjoining ranges, however a write is split into them. */
uint64_t units_signature(size_t write, uint64_t first, uint64_t count);

static inline bool write_is_pending(const struct disk_write *write,
				    const struct cut *cut)
{
	return write->visible < cut->time && write->durable >= cut->time;
}

#endif
