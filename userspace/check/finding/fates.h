/* SPDX-License-Identifier: GPL-2.0-only */
/* What became of each call of a run, in one of its states. */
#ifndef CHECK_FINDING_FATES_H
#define CHECK_FINDING_FATES_H

#include "check/finding/evidence.h"
#include "check/source.h"

/*
 * The state must be in the work folder, and @tree read from there. @ranges are its
 * source's list of losses. Returns a new array, with an element for each call.
 */
struct call_fate *find_fates(const struct state *state, const struct tree *tree,
			     const GArray *ranges);

#endif
