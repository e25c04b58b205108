/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes O_DIRECT out of a program's calls, for a filesystem that refuses it. */
#ifndef TRACE_DIRECT_H
#define TRACE_DIRECT_H

#include <stdint.h>
#include <sys/types.h>

/* In the program, before any other filter. Returns 0, or -1 with errno set. */
int direct_load_filter(void);

/* For a thread that is paused at the start of the system call @number. */
void direct_remove(pid_t thread, uint64_t number, uint64_t *args);

#endif
