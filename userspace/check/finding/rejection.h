/* SPDX-License-Identifier: GPL-2.0-only */
/* A rejected state, and what a look at it has shown. */
#ifndef CHECK_FINDING_REJECTION_H
#define CHECK_FINDING_REJECTION_H

#include "check/finding/evidence.h"
#include "check/oracle/judge.h"
#include "check/session/session.h"
#include "check/source/source.h"

/* Set the first paragraph; the rest starts zeroed. */
struct rejection {
	struct state *state;
	struct judgement *judgement;
	bool needs_no_cut; /* the state without the cut is rejected too */
	bool earliest; /* see struct evidence */
	bool unshrunk; /* time ran out before the fewest losses were found */

	GArray *ranges; /* of struct lost_range */
	struct tree tree; /* the state's files, if they could be read */
	struct call_survival *survival;
	const struct call *unkept; /* a sync had saved it, and it is missing */
	struct diagnosis diagnosis;
};

/* Looks at the state, again if it has changed, and diagnoses it. */
void rejection_examine(struct rejection *rejection);
/* After examining: if what was synced is missing, makes that the outcome, and says so. */
bool rejection_find_damage(struct rejection *rejection);
void rejection_free(struct rejection *rejection);

/* Whether no mistake of the program's is behind it. */
static inline bool rejection_is_inconclusive(const struct rejection *rejection)
{
	return rejection->judgement->decision.outcome >= OUTCOME_UNMOUNTABLE;
}

/* survival.c: what became of each call of a run, in one of its states. */

/*
 * The state must be in the work folder, and @tree read from there. @ranges are its
 * source's list of losses. Returns a new array, with an element for each call.
 */
struct call_survival *find_survival(const struct state *state,
				    const struct tree *tree,
				    const GArray *ranges);

/* synced.c: holds a real filesystem to what its syncs promised. */

/*
 * Returns a call that a sync had saved, and that @state plainly lacks; or NULL.
 * The state must be in the work folder, with @tree and @survival taken from there.
 */
const struct call *find_unkept_sync(const struct state *state,
				    const struct tree *tree,
				    const struct call_survival *survival);

/*
 * blame.c: a cut that follows a fault also shows every mistake that a cut alone would. So a
 * fault is to blame only if the same cut of the run without faults is accepted.
 */

/*
 * Whether a cut like the rejected @state is rejected without its fault too. If so,
 * it fills in @plain and @judgement, and the caller frees that crash state.
 */
bool blame_cut_alone(struct session *session, const struct state *state,
		     struct state *plain, struct judgement *judgement);

/*
 * Threads run otherwise each time, so the clean run may have no such cut. But if the
 * one that met the fault only ended the run, the others would have left the same
 * had the power gone while it waited.
 */
bool blame_only_stopped(const struct recording *recording);

/* words.c: the sentences of a finding. */
const char *words_class(const struct rejection *rejection);
/* "after a power cut", or how else the oracle came to see the state. */
const char *words_view(const struct state *state);

/* Gives @finding its title, fault, diagnosis, fix and outputs. */
void words_fill(const struct rejection *rejection, struct finding *finding);

/* timeline.c: tells a finding's story in files and calls. */

/* Adds the lost ranges, the files beside the live ones, and the events. */
void timeline_fill(const struct rejection *rejection, struct finding *finding);

#endif
