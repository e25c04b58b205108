/* SPDX-License-Identifier: GPL-2.0-only */
/* The system calls that the tracer pauses, and the calls of a trace that they make. */
#ifndef TRACE_SYSCALLS_H
#define TRACE_SYSCALLS_H

#include "trace/request.h"

/* Ends with {}. */
extern const struct syscall_row file_syscalls[];

/*
 * tests/unit/syscalls.c accounts for each call up to this one. New calls have one
 * number on every machine. A later one may do anything, and has this row.
 */
#define LAST_KNOWN_SYSCALL 471
extern const struct syscall_row newer_syscall;

const struct syscall_row *syscall_named(const char *name);

#endif
