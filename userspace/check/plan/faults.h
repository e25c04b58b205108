/* SPDX-License-Identifier: GPL-2.0-only */
/* The fsync faults worth trying, found in a recorded run. */
#ifndef CHECK_PLAN_FAULTS_H
#define CHECK_PLAN_FAULTS_H

#include "check/plan/aim.h"
#include "check/plan/order.h"

enum fault_kind { FAULT_DATA, FAULT_METADATA, FAULT_FLUSH, NR_FAULT_KINDS };

enum fault_lasting {
	LASTS_ONCE,
	LASTS_UNTIL_SYNC, /* until a sync of the workload has failed */
	LASTS_FOREVER,
	NR_LASTINGS
};

/* What happens to the page cache before verify. Each takes a run. */
enum fault_cache {
	CACHE_EVICTED, /* this run gives the state after a cut, too */
	CACHE_KEPT,
	CACHE_EVICTED_RUNNING,
	NR_CACHES
};

/* Each ends with NULL. They are options' values, and stored in findings. */
extern const char *const fault_kind_names[];
extern const char *const fault_lasting_names[];
extern const char *const fault_cache_names[];

/* Inode numbers differ between runs, so a file is known by how it came to be. */
struct fault_file {
	const char *path; /* its first name; NULL: count all of the kind */
	uint64_t inode; /* of a file that the starting state has; or 0 */
	uint64_t generation;
	uint64_t birth; /* which of the run's new files it is, from 1 */
	uint64_t namesake; /* and which of those with this name */
};

struct fault {
	enum fault_kind kind;
	enum fault_lasting lasting;
	enum fault_cache cache;
	int error;
	struct fault_file file;
	uint64_t offset; /* in the file */
	uint64_t nth;
	uint64_t from_line, until_line;
	uint64_t limit; /* the most requests to fail; 0 for no limit */
	uint64_t watch_writes; /* a write, not only a sync, may report it */
	bool direct; /* count only O_DIRECT writes */
	bool confined; /* a lasting fault stays with its file */
};

/* Masks have a bit for each value of an enum. */
struct fault_choice {
	unsigned int kinds, lastings, caches;
	int errors[2]; /* the second may be 0 */
};

struct fault_source {
	struct fault *targets[NR_FAULT_KINDS];
	size_t nr_targets[NR_FAULT_KINDS];
	struct fault variants[ORDER_MAX_LISTS];
	struct fault_choice choice;
	struct order order;
};

/* The faults point into @history. */
void fault_source_init(struct fault_source *source,
		       const struct history *history, const struct span *span,
		       const struct fault_choice *choice, uint64_t seed);
void fault_source_free(struct fault_source *source);

/* Leaves @fault's cache to the caller. @target is its index within its kind. */
bool fault_source_next(struct fault_source *source, struct fault *fault,
		       size_t *target);

#endif
