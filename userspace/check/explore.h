/* SPDX-License-Identifier: GPL-2.0-only */
/* Spends a session's budget on its recorded runs and its fsync faults. */
#ifndef CHECK_EXPLORE_H
#define CHECK_EXPLORE_H

#include "check/session.h"

/* Starts with the baseline. The starting state must be on the rig's base. */
void explore(struct session *session);

#endif
