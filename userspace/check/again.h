/* SPDX-License-Identifier: GPL-2.0-only */
/* --again: what an earlier report found is tried first, on the program as it is now. */
#ifndef CHECK_AGAIN_H
#define CHECK_AGAIN_H

#include "check/session.h"

/* Keeps the scenario in a report, and takes from one what the user has left out. */
void again_remember(const struct check_config *config, struct report *report);
const char *again_recall_scenario(struct check_config *config);
/* The masks of filesystems and of families in which it found something. */
void again_recall_faults(const struct report *earlier,
			 unsigned int *filesystems, unsigned int *families);

/* Whether an earlier finding came from this queue, or concerns this call. */
bool again_wants(const struct session *session, enum family family,
		 enum timing timing);
bool again_concerns(const struct session *session, enum family family,
		    const struct call *call);
void again_note_unfinished(struct session *session, enum family family);

/* Says in @report of each earlier finding whether it is gone. */
void again_conclude(const struct report *earlier, struct report *report);

#endif
