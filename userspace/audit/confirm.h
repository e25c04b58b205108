/* SPDX-License-Identifier: GPL-2.0-only */
/* Judges a rewrite on the model, by the rule "the old content or the new". */
#ifndef AUDIT_CONFIRM_H
#define AUDIT_CONFIRM_H

#include "audit/rewrite.h"
#include "report/report.h"

/* A state that breaks the rule. */
struct bad_state {
	size_t position; /* how many of the rewrite's calls had been made */
	enum event_fate fates[REWRITE_MAX_CALLS];
	int64_t size; /* REPORT_UNKNOWN if the name is absent */
};

/* Returns whether it has found one. */
bool confirm(const struct rewrite *rewrite, struct bad_state *state);

#endif
