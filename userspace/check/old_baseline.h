/* SPDX-License-Identifier: GPL-2.0-only */
/* Release 0.1 saw no writes, so it named some causes otherwise, or not at all. */
#ifndef CHECK_OLD_BASELINE_H
#define CHECK_OLD_BASELINE_H

#include "report/report.h"

/* Adds to its findings in @baseline the names that @report has for the same. */
void old_baseline_update(struct report *baseline, const struct report *report);

#endif
