/* SPDX-License-Identifier: GPL-2.0-only */
/* A device's trace, in words. */
#ifndef LOOP_EVENTS_H
#define LOOP_EVENTS_H

#include <fickle.h>

#include "report/report.h"

void loop_add_events(struct finding *finding, const struct fickle_event *events,
		     size_t count);

void loop_explain(struct finding *finding, const char *diagnosis,
		  const char *fix);

/* Explains a spin by what its last events go round on. */
void loop_explain_spin(struct finding *finding,
		       const struct fickle_event *events, size_t count);

/*
 * Adds a case to a finding's list, with the key that a finding of that case alone
 * would have.
 */
void loop_add_case(struct finding *finding, const char *name, const char *key);

#endif
