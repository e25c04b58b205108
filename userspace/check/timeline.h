/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells a finding's story in files and offsets, from the log and the calls. */
#ifndef CHECK_TIMELINE_H
#define CHECK_TIMELINE_H

#include "check/plan/diagnose.h"
#include "report/report.h"

struct timeline {
	const struct evidence *evidence;
	/* What became of a write that did not fail. May be NULL. */
	enum event_fate (*fate)(const void *context, size_t entry);
	const void *context;
};

/* Adds the events that led to the fault, and the lost and the failed writes. */
void timeline_fill(const struct timeline *timeline, struct finding *finding);

/* "db, 4 KiB at 0", as a new string. */
char *timeline_request(const struct history *history, size_t entry);

#endif
