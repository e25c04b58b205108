/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a check's workers, in VMs or on this kernel, and gathers their reports. */
#ifndef CHECK_JOBS_H
#define CHECK_JOBS_H

#include "check/config.h"
#include "report/report.h"

/* Returns 0, or STATUS_USAGE once a worker or a VM has said what is wrong. */
int jobs_run(const struct check_config *config, struct report *report);

#endif
