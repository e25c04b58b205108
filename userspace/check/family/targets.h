/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the faults of each family can go. */
#ifndef CHECK_FAMILY_TARGETS_H
#define CHECK_FAMILY_TARGETS_H

#include "check/session.h"

/* Each adds to @targets, of struct target. */
void list_failed_syncs(struct session *session, GArray *targets);
void list_lack_of_room(struct session *session, GArray *targets);
void list_failed_reads(struct session *session, GArray *targets);
void list_restarts(struct session *session, GArray *targets);

#endif
