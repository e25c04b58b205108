/* SPDX-License-Identifier: GPL-2.0-only */
/* fsync faults: a new run for each, since the workload's reaction matters. */
#ifndef CHECK_FSYNC_H
#define CHECK_FSYNC_H

#include "check/fault_run.h"
#include "check/session.h"

/* What verify is shown after a run. */
enum view {
	VIEW_CUT,
	VIEW_AFTER, /* the live filesystem, or if that gave up, a new mount */
	NR_VIEWS
};

/* A run with its fault, and the verdicts on what it left. */
struct attempt {
	struct session *session;
	struct fault fault;
	bool with_cut;
	struct fault_run run;
	bool remounted;
	struct fickle_dev *disks[NR_VIEWS];
	struct judgement judgements[NR_VIEWS];
};

struct fsync_explorer {
	struct session *session;
	struct fault_source source;
	struct fault *queue; /* faults that wait for their other page caches */
	size_t queue_size, queue_next;
	bool queue_has_turn;
	struct table needless; /* lasting faults that would fail only once */
	struct attempt attempts[2]; /* the second is for shrinking */
};

void fsync_open(struct fsync_explorer *explorer, struct session *session,
		const struct history *history, const struct span *span);
/* Does one more run. Returns false if none is left. */
bool fsync_step(struct fsync_explorer *explorer);
/* In runs; at most. */
uint64_t fsync_left(const struct fsync_explorer *explorer);
void fsync_close(struct fsync_explorer *explorer);

/* For fsync_finding.c. An attempt needs @session, @fault and @with_cut. */
void attempt_run(struct attempt *attempt);
/* A view that lies on a disk. */
struct disk_view {
	const struct attempt *attempt;
	enum view view;
};

struct trial disk_view_trial(struct disk_view *view);
void fsync_investigate(struct fsync_explorer *explorer);

#endif
