/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Finds the fewest syncs that remove the model's findings, and tests them.
 *
 * A sync changes no file. It only makes calls durable sooner, and so takes states
 * away. A rejected state goes if any one of the calls that it has lost is synced
 * before its cut, so each such state gives a set of places of which one is needed.
 * We choose the fewest places that serve every set, imagine syncs there, and check
 * the run again. A state that is still rejected gives another set.
 */
#ifndef CHECK_FIX_FIX_H
#define CHECK_FIX_FIX_H

#include "check/session.h"

/* Gives the report its fix, once the session has made all its findings. */
void fix_find(struct session *session);

#endif
