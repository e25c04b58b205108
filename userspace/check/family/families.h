/* SPDX-License-Identifier: GPL-2.0-only */
/* The fault families, as the queues that try them. */
#ifndef CHECK_FAMILY_FAMILIES_H
#define CHECK_FAMILY_FAMILIES_H

#include "check/family/queue.h"

#define MAX_QUEUES 16

/* Ends with {}. */
extern const struct queue_row queue_rows[];

/* Why a family has tried no state, for the report. */
extern const struct idleness {
	const char *reason, *advice;
} family_idleness[NR_FAMILIES];

#endif
