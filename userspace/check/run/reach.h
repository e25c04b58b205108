/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds commands that name a file which will not be in the work folder. */
#ifndef CHECK_RUN_REACH_H
#define CHECK_RUN_REACH_H

#include "check/run/scenario.h"

/* Returns 0, perhaps after a warning, or STATUS_USAGE after a message. */
int reach_check(const struct scenario *scenario);

#endif
