// SPDX-License-Identifier: GPL-2.0-only
/* Whether every thread of a program sleeps. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "loop/threads.h"
#include "util/prng.h"
#include "util/proc.h"

static void digest(uint64_t *sum, uint64_t value)
{
	struct prng mixer = { *sum ^ value };

	*sum = prng_next(&mixer);
}

static bool look_at_thread(int dir, const char *tid, void *context)
{
	struct threads *threads = context;
	char path[NAME_MAX + sizeof("/syscall")];
	uint64_t sleeps;
	char *status;
	char state;

	snprintf(path, sizeof(path), "%s/status", tid);
	status = proc_read(dir, path);
	if (!status) {
		threads->asleep = false;
		return false;
	}
	state = *proc_field(status, "\nState:");
	sleeps =
		strtoull(proc_field(status, "\nvoluntary_ctxt_switches:"), NULL, 10);
	threads->sleeps += sleeps;
	digest(&threads->ids, strtoull(tid, NULL, 10));
	digest(&threads->digest, strtoull(tid, NULL, 10));
	digest(&threads->digest, sleeps);
	digest(&threads->digest,
	       strtoull(proc_field(status, "\nnonvoluntary_ctxt_switches:"), NULL,
			10));
	free(status);

	/*
	 * A thread can be preempted after it has set its state. Reading its
	 * system call waits until it has really left the run queue.
	 */
	snprintf(path, sizeof(path), "%s/syscall", tid);
	if (state != 'S' && state != 'Z')
		threads->asleep = false;
	else if (threads->asleep && proc_mentions(dir, path, "running"))
		threads->asleep = false;
	return false;
}

static bool look_at_process(int proc, const char *pid, void *context)
{
	char path[NAME_MAX + sizeof("/task")];

	snprintf(path, sizeof(path), "%s/task", pid);
	if (strcmp(pid, "1") != 0)
		proc_each(proc, path, look_at_thread, context);
	return false;
}

struct threads threads_look(struct threads threads, int proc)
{
	proc_each(proc, ".", look_at_process, &threads);
	return threads;
}
