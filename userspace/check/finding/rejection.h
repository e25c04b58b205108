/* SPDX-License-Identifier: GPL-2.0-only */
/* A rejected state, and what a look at it has shown. */
#ifndef CHECK_FINDING_REJECTION_H
#define CHECK_FINDING_REJECTION_H

#include "check/finding/diagnose.h"
#include "check/judge.h"

/* Set the first paragraph; the rest starts zeroed. */
struct rejection {
	struct state *state;
	struct judgement *judgement;
	bool needs_no_cut; /* the state without the cut is rejected too */
	bool earliest; /* see struct evidence */
	bool unshrunk; /* time ran out before the fewest losses were found */

	GArray *ranges; /* of struct lost_range */
	struct tree tree; /* the state's files, if they could be read */
	struct call_fate *fates;
	const struct call *unkept; /* a sync had saved it, and it is missing */
	struct diagnosis diagnosis;
};

/* Looks at the state, again if it has changed, and diagnoses it. */
void rejection_examine(struct rejection *rejection);
/* If what was synced is missing, that becomes the outcome. After examining. */
bool rejection_blames_filesystem(struct rejection *rejection);
void rejection_free(struct rejection *rejection);

/* Whether no mistake of the program's is behind it. */
static inline bool rejection_is_inconclusive(const struct rejection *rejection)
{
	return rejection->judgement->ruling.outcome >= OUTCOME_UNMOUNTABLE;
}

#endif
