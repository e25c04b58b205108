/* SPDX-License-Identifier: GPL-2.0-only */
/* Holds a real filesystem to what its syncs promised. */
#ifndef CHECK_FINDING_SYNCED_H
#define CHECK_FINDING_SYNCED_H

#include "check/finding/evidence.h"
#include "check/source.h"

/*
 * Returns a call that a sync had saved, and that @state plainly lacks; or NULL.
 * The state must be in the work folder, with @tree and @fates taken from there.
 */
const struct call *find_unkept_sync(const struct state *state,
				    const struct tree *tree,
				    const struct call_fate *fates);

#endif
