/* SPDX-License-Identifier: GPL-2.0-only */
/* The only code that knows how earlier releases named their findings. */
#ifndef REPORT_UPGRADE_H
#define REPORT_UPGRADE_H

#include "report/report.h"

/* Fills in what a report of format 1 lacks, and leaves a newer one as it is. */
void report_upgrade(struct report *report);

#endif
