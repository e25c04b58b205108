/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells the tracer's user which paths the program names, in the folder or not. */
#ifndef TRACE_SIGHTS_H
#define TRACE_SIGHTS_H

#include "trace/request.h"

/* Calls that only look at a path, for TRACE_LOOKUPS. Ends with {}. */
extern const struct syscall_row lookup_syscalls[];

/* For a request that is about to begin. It need not have a row. */
void sights_tell(struct tracer *tracer, const struct request *request);

#endif
