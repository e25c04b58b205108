/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes a rejected state to its finding: groups, shrinks and confirms it. */
#ifndef CHECK_FINDING_INVESTIGATE_H
#define CHECK_FINDING_INVESTIGATE_H

#include "check/finding/rejection.h"
#include "check/session.h"

/* A shrunk state of the model's clean run, from which a fix starts. */
struct rejected_cut {
	struct crash_state crash;
	enum cause cause;
	const struct finding *finding;
};

/* Shrinks the state, and diagnoses what is left. It makes no finding. */
void investigate_shrink(struct session *session, struct rejection *rejection);

/* Whether no finding has its cause yet. */
bool investigate_is_new(struct session *session, struct state *state,
			struct judgement *judgement, bool needs_no_cut);

/* Both @state and @judgement may be replaced by those of a smaller state. */
void investigate(struct session *session, struct state *state,
		 struct judgement *judgement, bool needs_no_cut);

#endif
