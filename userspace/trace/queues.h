/* SPDX-License-Identifier: GPL-2.0-only */
/* The system calls that set up queues, and submit to them. */
#ifndef TRACE_QUEUES_H
#define TRACE_QUEUES_H

#include "trace/syscalls.h"

/* Each ends with {}. They make no call of a trace: their kind is NR_CALL_KINDS. */
extern const struct syscall_row aio_syscalls[], uring_syscalls[];

/* Notes where a ring has been mapped, if the mmap that has ended was of one. */
void uring_end_map(struct tracer *tracer, struct request *request,
		   int64_t result);

#endif
