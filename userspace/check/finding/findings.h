/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns rejected states into findings: one for each cause and call site. */
#ifndef CHECK_FINDING_FINDINGS_H
#define CHECK_FINDING_FINDINGS_H

#include "check/finding/rejection.h"
#include "check/session.h"

/* The finding that has this cause and site, if this filesystem has shown it. */
struct finding *findings_find(const struct session *session,
			      const struct rejection *rejection);

/* The same for states that agree in every fact, so that one needs shrinking. */
uint64_t findings_group(const struct rejection *rejection);

/* Counts it in its finding, which is made and saved if it is new. */
struct finding *findings_add(struct session *session,
			     const struct rejection *rejection);

/* Lists in each finding of a whole report the filesystems that did not show it. */
void findings_note_absence(struct report *report);

#endif
