/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a check's workers, in VMs or on this kernel, and gathers their reports. */
#ifndef CHECK_JOBS_H
#define CHECK_JOBS_H

#include "check/coverage.h"
#include "report/report.h"

/* Returns 0, or STATUS_USAGE once a worker or a VM has said what is wrong. */
int jobs_run(const struct check_config *config, struct coverage *coverage,
	     struct report *report);

/* In a worker: reads the value of the option --job that it was given. */
void jobs_parse(const char *text, struct assignment *assignment);
/* What the model has found, for a real filesystem to try first; or NULL. */
struct report *jobs_leads(const struct assignment *assignment);

#endif
