/* SPDX-License-Identifier: GPL-2.0-only */
/* What the disk did to a state, in files and offsets. See struct source_ops. */
#ifndef CHECK_BLOCK_EXPLAIN_H
#define CHECK_BLOCK_EXPLAIN_H

#include "check/source.h"

void explain_losses(const struct state *state, GArray *ranges);
void explain_fault(const struct recording *recording, GString *text);
void explain_cut(const struct state *state, GString *text);
void explain_requests(const struct state *state, size_t position,
		      struct finding *finding);

#endif
