/* SPDX-License-Identifier: GPL-2.0-only */
/* The fsync faults worth trying, found in a run without faults. */
#ifndef CHECK_BLOCK_TARGETS_H
#define CHECK_BLOCK_TARGETS_H

#include "check/source.h"

/* See struct source_ops. */
void targets_list(const struct recording *clean, const struct span *span,
		  const struct fault_choice *choice, GArray *targets);
const char *targets_doubt(const struct recording *clean,
			  const struct span *span);

#endif
