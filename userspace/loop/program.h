/* SPDX-License-Identifier: GPL-2.0-only */
/* The program under test, in a PID namespace that holds all that it starts. */
#ifndef LOOP_PROGRAM_H
#define LOOP_PROGRAM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The stream's descriptors, and the numbers that the program gets them as. */
struct program_fds {
	int in, out;
	int in_number, out_number;
};

struct program {
	pid_t init; /* process 1 of the namespace; 0 once it is reaped */
	int proc; /* the namespace's /proc */
	int news; /* a pipe from @init */
	int log; /* what the program wrote to its other descriptors */
	bool exited; /* the first process has, with the wait(2) @status */
	int status;
	bool gone; /* so has every other */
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
