/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A cut that follows a fault also shows every mistake that a cut alone would. So a
 * fault is to blame only if the same cut of the run without faults is accepted.
 */
#ifndef CHECK_FINDING_BLAME_H
#define CHECK_FINDING_BLAME_H

#include "check/session.h"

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

#endif
