/* SPDX-License-Identifier: GPL-2.0-only */
/* The runs without faults, and what they reveal about the scenario. */
#ifndef CHECK_BASELINE_H
#define CHECK_BASELINE_H

#include "check/recording.h"
#include "check/session.h"

/*
 * Records the undisturbed run, verifies its live result, and sets the time
 * limits from both. Returns false if there is nothing to check.
 */
bool baseline_run(struct session *session, struct recording *recording);

/* Gets a disturbed run, within @limit: from the shared folder, or by making it. */
void baseline_record(struct session *session, struct recording *recording,
		     uint64_t limit);

/* Call when all runs have been recorded. */
void baseline_warn_of_acks(struct session *session,
			   const struct history *history);

#endif
