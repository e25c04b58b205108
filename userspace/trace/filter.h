/* SPDX-License-Identifier: GPL-2.0-only */
/* The seccomp filter that picks the system calls at which the program pauses. */
#ifndef TRACE_FILTER_H
#define TRACE_FILTER_H

#include "trace/syscalls.h"

/* @extras are TRACE_*. Compile in the tracer, then load in the program. */
void filter_compile(unsigned int extras);
int filter_load(unsigned int extras);

/*
 * The row for a pause, given what ptrace tells of it. NULL if a filter of the
 * program's own asked for it.
 */
const struct syscall_row *filter_row(uint32_t architecture, uint32_t data);

#endif
