/* SPDX-License-Identifier: GPL-2.0-only */
/* The program under test, in a PID namespace that holds all that it starts. */
#ifndef LOOP_PROGRAM_H
#define LOOP_PROGRAM_H

#include <stdbool.h>
#include <stdint.h>

#include "sandbox/sandbox.h"

/* The stream's descriptors, and the numbers that the program gets them as. */
struct program_fds {
	int in, out;
	int in_number, out_number;
};

struct program {
	struct sandbox sandbox;
	int proc; /* the sandbox's /proc */
	int log; /* what the program wrote to its other descriptors */
};

/* Returns 0, or an exit status after a message. */
int program_start(struct program *program, char *const *argv,
		  const struct program_fds *fds);

/* Sleeps for @time_ns, or until it has news of an exit. */
void program_wait(struct program *program, uint64_t time_ns);

/* "exited with status 1" or the like, as a new string. */
char *program_fate(const struct program *program);

/* The start of the log, as a new buffer. */
char *program_log(const struct program *program, size_t *size);

/* Kills what is left, and frees everything. */
void program_stop(struct program *program);

#endif
