/* SPDX-License-Identifier: GPL-2.0-only */
/* Pauses a workload at the system calls that change or sync its files. */
#ifndef CHECK_GUEST_TRACER_H
#define CHECK_GUEST_TRACER_H

#include <fickle.h>

#include "check/plan/history.h"

/* What a call that has just returned did. Its caller is still paused. */
struct effect {
	pid_t thread;
	const struct call *call; /* if it went into the history */
	bool changed_metadata; /* a name or a size */
	int written_fd; /* the thread's descriptor, or -1 */
};

struct paused_call;

struct tracer {
	struct history *history;
	struct fickle_dev *disk;
	/* Optional. Without it, no write pauses; with it, those it wants. */
	bool (*wants_write)(void *context);
	void (*react)(void *context,
		      const struct effect *effect); /* optional */
	void *context;

	struct paused_call *paused; /* those that have not yet returned */
	size_t nr_paused;
};

/* Runs @program in a traced child. Returns its PID, or -1 with errno set. */
pid_t tracer_start(struct tracer *tracer, int (*program)(void *),
		   void *argument);
/* Takes any result of waitpid(), and lets a stopped thread go on. */
void tracer_handle(struct tracer *tracer, pid_t thread, int status);
void tracer_free(struct tracer *tracer);

/* Starts and awaits writeback of the file that @effect wrote, with no flush. */
void tracer_write_back(const struct effect *effect);

#endif
