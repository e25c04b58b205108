/* SPDX-License-Identifier: GPL-2.0-only */
/* The only code that knows how earlier releases named their findings. */
#ifndef REPORT_UPGRADE_H
#define REPORT_UPGRADE_H

#include "report/report.h"

/* Gives names and cases to the findings that have none, as in format 1. */
void report_upgrade(struct report *report);

#endif
