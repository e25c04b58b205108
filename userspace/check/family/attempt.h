/* SPDX-License-Identifier: GPL-2.0-only */
/* One run with a fault, and the verdicts on the states that it left. */
#ifndef CHECK_FAMILY_ATTEMPT_H
#define CHECK_FAMILY_ATTEMPT_H

#include "check/session.h"

/* What to do. */
struct errand {
	struct fault fault;
	bool judges_end;
	uint64_t first_cut, nr_cuts; /* in the order of their likelihood */
	uint64_t limit; /* of the run's time, if the budget sets one */
	bool urgent; /* it concerns an earlier finding */
};

/* What came of it. */
struct errand_result {
	const char *skipped; /* why nothing could be judged; or NULL */
	bool remounted;
	unsigned int same_lastings;
	uint64_t cuts_left;
};

/* Counts the states, and takes those that are rejected to their findings. */
struct errand_result attempt_errand(struct session *session,
				    const struct errand *errand);

#endif
