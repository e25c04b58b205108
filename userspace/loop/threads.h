/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether every thread of a program sleeps. */
#ifndef LOOP_THREADS_H
#define LOOP_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* One look at every thread of a PID namespace but its process 1. */
struct threads {
	bool asleep; /* each was, when its turn came */
	uint64_t sleeps; /* how often they have gone to sleep, in all */
	uint64_t ids; /* a digest of them */
	uint64_t digest; /* of their ids, and of how often each has run */
};

#define NO_THREADS ((struct threads){ .asleep = true })

/* Adds those of the namespace with this @proc to @threads. */
struct threads threads_look(struct threads threads, int proc);

/*
 * Between two such looks no thread ran, so there was a moment when all slept
 * and no wake-up was on its way from one to another.
 */
static inline bool threads_still(const struct threads *before,
				 const struct threads *after)
{
	return before->asleep && after->asleep &&
	       before->digest == after->digest;
}

#endif
