/* SPDX-License-Identifier: GPL-2.0-only */
/* Why a state was rejected, from a trace and from what became of each call. */
#ifndef CHECK_FINDING_DIAGNOSE_H
#define CHECK_FINDING_DIAGNOSE_H

#include "check/finding/evidence.h"

void diagnose(const struct evidence *evidence, struct diagnosis *diagnosis);
void diagnosis_free(struct diagnosis *diagnosis);

#endif
