/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds where each rewrite begins and ends, while the command runs. */
#ifndef AUDIT_REWRITES_H
#define AUDIT_REWRITES_H

#include "audit/tally.h"
#include "trace/spec.h"

struct rewrites *rewrites_new(const struct trace *trace, struct tally *tally);
/* Gives @spec its hooks. */
void rewrites_attach(struct rewrites *rewrites, struct tracer_spec *spec);
/* Ends those that are under way, and frees @rewrites. */
void rewrites_finish(struct rewrites *rewrites);

#endif
