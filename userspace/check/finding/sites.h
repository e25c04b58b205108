/* SPDX-License-Identifier: GPL-2.0-only */
/* The places in the program that a diagnosis points at. */
#ifndef CHECK_FINDING_SITES_H
#define CHECK_FINDING_SITES_H

#include "check/finding/evidence.h"

/* Adds the fact's calls to @finding, and gives it its place. */
void sites_add(struct finding *finding, const struct trace *trace,
	       const struct fact *fact);

/* The innermost frame that has a line; or NULL. */
const struct report_frame *site_line(const struct call *call);
/* Whether it is Python's flush as it leaves a block, which has the block's first line. */
bool site_ends_with_block(const struct call *call);
/* Whether both calls come from one line, reached through the same lines. */
bool sites_are_one_line(const struct call *a, const struct call *b);

/* These return new strings. */

/* What facts share if they are one mistake in the program's source. */
char *sites_identity(const struct trace *trace, const struct fact *fact);
/* "The fsync of the file belongs between a.c:3 and a.c:7."; or NULL. */
char *sites_advice(const struct fact *fact);
/* "store.c:42", or else the command; or NULL. */
char *site_place(const struct call *call);
/* "save in store.c", which outlasts an edit; or NULL. */
char *site_name(const struct call *call);

#endif
