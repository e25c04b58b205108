/* SPDX-License-Identifier: GPL-2.0-only */
/* One run of the workload, from the starting state, with one fsync fault. */
#ifndef CHECK_FAULT_RUN_H
#define CHECK_FAULT_RUN_H

#include "check/guest/rig.h"
#include "check/plan/faults.h"

struct fault_run {
	struct history history;
	struct phase_result run;
	uint64_t hits; /* requests that the fault failed */
	bool spoiled; /* by a limit of the module's */
	bool shut_down; /* the filesystem takes no more changes */
};

/*
 * Runs on the scratch disk and leaves it mounted, with no rule left, the page
 * cache as @fault wants it, and $FICKLE_ACKS set. Unless @cut is NULL, it gets
 * what a power cut at the end of the run would leave.
 */
void fault_run(struct rig *rig, const struct fault *fault,
	       struct fickle_dev *cut, struct fault_run *run);

/* Puts every whole line of the run in $FICKLE_ACKS. */
void fault_run_set_acks(const struct fault_run *run);

#endif
