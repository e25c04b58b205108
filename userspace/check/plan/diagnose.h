/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a state was rejected, as far as the run's history shows it. */
#ifndef CHECK_PLAN_DIAGNOSE_H
#define CHECK_PLAN_DIAGNOSE_H

#include "check/plan/history.h"

/* The better the evidence, the earlier. */
enum cause {
	CAUSE_STARTING_STATE,
	CAUSE_ACK_AFTER_FAILED_SYNC,
	CAUSE_SYNC_RETRIED,
	CAUSE_RENAMED_UNSYNCED,
	CAUSE_WRITE_UNSYNCED,
	CAUSE_TORN,
	CAUSE_REORDERED,
	CAUSE_RENAME_UNDONE,
	CAUSE_UNLINK_UNDONE,
	CAUSE_NEVER_SYNCED,
	CAUSE_CREATE_UNDONE,
	CAUSE_TRUNCATED,
	CAUSE_STALE_SYNC,
	CAUSE_SIZE_BEFORE_DATA,
	CAUSE_ERROR_MISHANDLED,
	CAUSE_ERROR_UNSEEN,
	CAUSE_UNKNOWN,
};

struct cause_info {
	const char *key; /* in findings' keys: it must never change */
	const char *title;
	const char *fix;
};

extern const struct cause_info causes[];

struct fact {
	enum cause cause;
	char *path; /* NULL if no one file is meant */
	char *pattern; /* of the path, or "" */
	char *text;
	size_t rank; /* the lowest is the likeliest cause */
};

/* At least one fact, the likeliest cause first; one for a cause and pattern. */
struct diagnosis {
	struct fact *facts;
	size_t nr_facts;
};

/* A write that did not reach the media, or not all of it. */
struct lost_write {
	size_t entry;
	uint64_t offset, length; /* from the start of the write */
	bool torn;
};

struct recovered_file {
	struct file_id id;
	uint64_t size;
};

struct evidence {
	const struct history *history;
	size_t position; /* of the cut; SIZE_MAX after the run */
	size_t acks;
	const struct lost_write *lost;
	size_t nr_lost;
	bool untouched; /* it is the starting state */
	bool faulted; /* requests failed during the run */
	/* Looks at the state after a cut. NULL if the power stayed on. */
	bool (*look_up)(const void *context, const char *path,
			struct recovered_file *file);
	const void *context;
};

void diagnose(const struct evidence *evidence, struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);

#endif
