/* SPDX-License-Identifier: GPL-2.0-only */
/* The system calls that set up queues and mappings, and submit to queues. */
#ifndef TRACE_QUEUES_H
#define TRACE_QUEUES_H

#include "trace/syscalls.h"

/* Each ends with {}. They make no call of a trace: their kind is NR_CALL_KINDS. */
extern const struct syscall_row aio_syscalls[], uring_syscalls[];

#endif
