/* SPDX-License-Identifier: GPL-2.0-only */
/* What check-loop was asked to do. */
#ifndef LOOP_SPEC_H
#define LOOP_SPEC_H

#include <stdbool.h>
#include <stdint.h>

#include "util/strlist.h"

#define LOOP_TOOL "check-loop"

/* Whose sockets misbehave. */
enum loop_side {
	LOOP_SERVER,
	LOOP_CLIENT,
};

struct loop_spec {
	struct strlist cases; /* empty for all */
	uint64_t seed;
	uint64_t patience; /* with a program that sleeps, but may wake itself */
	uint64_t timeout; /* for one that runs without progress */

	/* A program that copies. */
	char *const *argv;
	uint64_t in_fd, out_fd;
	bool socket; /* it gets a real TCP socket in place of a stream */

	/* A server and its client, as shell commands. */
	const char *server, *client;
	unsigned int sides; /* a bit for each enum loop_side */
	bool status_only;
	uint64_t listeners; /* to wait for */
	uint64_t signal; /* that may interrupt a blocking call */
	uint64_t max_disturbances; /* in one run */
	uint64_t max_resets;
	const char *disturbances; /* from a finding, in place of the case's own */
};

static inline bool loop_chose(const struct loop_spec *spec, const char *name)
{
	return !spec->cases.count || strlist_has(&spec->cases, name);
}

#endif
