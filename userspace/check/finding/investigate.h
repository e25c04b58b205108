/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes a rejected state to its finding: groups, shrinks and confirms it. */
#ifndef CHECK_FINDING_INVESTIGATE_H
#define CHECK_FINDING_INVESTIGATE_H

#include "check/finding/rejection.h"
#include "check/session.h"

/* Whether no finding has its cause yet. */
bool investigate_is_new(struct session *session, struct state *state,
			struct judgement *judgement, bool needs_no_cut);

/* Both @state and @judgement may be replaced by those of a smaller state. */
void investigate(struct session *session, struct state *state,
		 struct judgement *judgement, bool needs_no_cut);

#endif
