/* SPDX-License-Identifier: GPL-2.0-only */
/* The rule for a sync that was made while its data was in the program's buffer. */
#ifndef CHECK_FINDING_UNFLUSHED_H
#define CHECK_FINDING_UNFLUSHED_H

#include "check/finding/facts.h"

/*
 * Adds a fact, and returns true, if the lost @write came too late for its sync.
 * @renamed or else @ack overtook it; both may be NULL.
 */
bool unflushed_blame(struct inquiry *inquiry, const struct call *write,
		     const struct call *renamed, const struct call *ack);

/* The same for a write that had not even been made by the acknowledgement. */
void unflushed_blame_unwritten(struct inquiry *inquiry);

#endif
