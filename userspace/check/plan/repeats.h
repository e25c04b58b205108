/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a run stops doing anything new. */
#ifndef CHECK_PLAN_REPEATS_H
#define CHECK_PLAN_REPEATS_H

#include "trace/trace.h"

/* Each call from there on is like an earlier one in site, kind and file name. */
size_t repeats_start(const struct trace *trace);

#endif
