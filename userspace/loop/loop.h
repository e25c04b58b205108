/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks a program that copies one descriptor to another. */
#ifndef LOOP_LOOP_H
#define LOOP_LOOP_H

#include <stdbool.h>
#include <stdint.h>

#include "report/report.h"

#define LOOP_TOOL "check-loop"

struct loop_run;

/* A row of the catalogue. */
struct loop_case {
	const char *name; /* part of findings' keys: it never changes */
	const char *preset;
	const char *what; /* the stream does */
	const char *real; /* the descriptors that do so */
	void (*play)(struct loop_run *run);
	bool one_way; /* no descriptor for both directions behaves so */
	bool before_start; /* @play runs before the program does */
};

/* Ends with {}. */
extern const struct loop_case loop_cases[];

struct loop_spec {
	char *const *argv;
	struct strlist cases; /* empty for all */
	uint64_t seed;
	uint64_t in_fd, out_fd;
	uint64_t patience; /* with a program that sleeps, but may wake itself */
	uint64_t timeout; /* for one that runs without progress */
};

/* Adds the results to @report. Returns 0, or an exit status after a message. */
int loop_check(const struct loop_spec *spec, struct report *report);

#endif
