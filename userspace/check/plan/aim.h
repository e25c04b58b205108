/* SPDX-License-Identifier: GPL-2.0-only */
/* The part of a run that faults are aimed at. */
#ifndef CHECK_PLAN_AIM_H
#define CHECK_PLAN_AIM_H

#include "check/plan/history.h"

/* As the user gave it. */
struct aim {
	struct strlist paths;
	const char *after, *before;
};

/* The same, found in one history. */
struct span {
	const struct strlist *paths; /* NULL: every write */
	size_t from_line; /* faults start once so many lines are out; or 0 */
	size_t until_line; /* and end as this one comes out; or 0 */
};

/* Returns NULL, or the cause as a new string. */
char *aim_resolve(const struct aim *aim, const struct history *history,
		  struct span *span);

/* For each file of @history, whether it is aimed at. The caller frees it. */
bool *span_files(const struct span *span, const struct history *history);

/* @files comes from span_files(). */
bool span_has_owner(const struct span *span, const struct history *history,
		    const bool *files, const struct fickle_log_entry *entry);

/* Why faults aimed at the span's files could not tell anything; or NULL. */
const char *span_doubt(const struct span *span, const struct history *history);

#endif
