/* SPDX-License-Identifier: GPL-2.0-only */
/* Rebuilds a finding's state from its file. */
#ifndef CHECK_REPLAY_H
#define CHECK_REPLAY_H

#include <stdbool.h>
#include <stdint.h>

struct replay_config {
	const char *path;
	const char *scenario, *verify,
		*from; /* in place of the finding's own */
	bool shell;
	uint64_t verify_limit;
	const char *kernel;
	uint64_t memory;
};

/* Returns 1 if the finding recurs, and 0 if verify now accepts the state. */
int replay_main(const struct replay_config *config);

#endif
