/* SPDX-License-Identifier: GPL-2.0-only */
/* The system calls that the tracer pauses, and what each means. */
#ifndef CHECK_GUEST_SYSCALLS_H
#define CHECK_GUEST_SYSCALLS_H

#include "check/guest/tracer.h"

struct paused_call {
	pid_t thread; /* 0 if this one is free */
	unsigned int row; /* in the table of system calls */
	uint64_t args[6];
	char *path; /* as it was at entry */
	struct call before; /* the file at entry; its inode is 0 if absent */
	uint64_t flags; /* of an open */
};

/* Both return 0, or -1 with errno set. The second is for the traced child. */
int syscalls_prepare(bool writes);
int syscalls_filter(bool writes);

/* Returns whether the call's return is of interest. */
bool syscalls_enter(struct tracer *tracer, struct paused_call *paused);
void syscalls_return(struct tracer *tracer, struct paused_call *paused,
		     int64_t result);

#endif
