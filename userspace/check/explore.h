/* SPDX-License-Identifier: GPL-2.0-only */
/* Spends a session's budget on its fault families. */
#ifndef CHECK_EXPLORE_H
#define CHECK_EXPLORE_H

#include "check/session.h"

/* Starts with the clean run. The source must have its starting state. */
void explore(struct session *session);

#endif
