/* SPDX-License-Identifier: GPL-2.0-only */
/* From a failed run to the likely mistake and its usual fix. */
#ifndef LOOP_SERVER_FINDING_H
#define LOOP_SERVER_FINDING_H

#include "loop/server/state.h"
#include "report/report.h"

/*
 * Reports @failed for the case @name, with the site that @located found. If an
 * earlier finding has that site and outcome, the case is added to it.
 */
const struct finding *server_add_finding(struct report *report,
					 const char *name,
					 const struct trial *failed,
					 const struct trial *located);

#endif
