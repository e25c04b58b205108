/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A name is often removed and made again with no thought of replacing it: between two
 * tests, or as a temporary name. This tells when the two calls are one save.
 */
#ifndef AUDIT_REMOVALS_H
#define AUDIT_REMOVALS_H

#include "trace/trace.h"

#define RECENT_REMOVALS 8

/* Starts zeroed. */
struct removals {
	size_t positions[RECENT_REMOVALS]; /* after each call; or 0 */
	size_t count;
};

/* Whether @rename puts a file aside, in place of an earlier backup. */
bool removal_is_backup(const struct call *rename);

/* Takes the trace's last call, which changes a name. */
void removals_add(struct removals *removals, const struct trace *trace,
		  const struct call *call);

/*
 * The removal that belongs with @arrival, the trace's last call; or NULL. The file
 * that arrives was made at the position @created, or with 0 before the run.
 */
const struct call *removals_find(struct removals *removals,
				 const struct trace *trace,
				 const struct call *arrival, size_t created);

#endif
