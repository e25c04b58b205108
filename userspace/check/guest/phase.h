/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs one of a scenario's programs, in namespaces that end with it. */
#ifndef CHECK_GUEST_PHASE_H
#define CHECK_GUEST_PHASE_H

#include <stddef.h>
#include <stdint.h>

#include "check/plan/names.h"
#include "check/scenario.h"

#define CHECK_ACKS CHECK_ROOT "/acks"
#define PHASE_OUTPUT_SIZE 12288

struct tracer;

struct phase {
	const struct scenario *scenario;
	enum phase_kind kind;
	uint64_t limit; /* nanoseconds; 0 for none */
	int stdout_fd; /* 0: it joins the output */
	struct tracer *tracer; /* optional */
	/* Optional: asked several times a second whether to end the phase. */
	bool (*must_stop)(void *context);
	void *context;
	bool shell; /* run the user's shell instead, on our own terminal */
};

enum phase_end {
	PHASE_EXITED,
	PHASE_KILLED, /* by the signal in @status */
	PHASE_TIMED_OUT,
	PHASE_STOPPED,
};

struct phase_result {
	enum phase_end end;
	int status;
	uint64_t duration;
	size_t output_size;
	char output[PHASE_OUTPUT_SIZE]; /* its start and its end */
};

void phase_run(const struct phase *phase, struct phase_result *result);

static inline bool phase_succeeded(const struct phase_result *result)
{
	return result->end == PHASE_EXITED && !result->status;
}

/* "exited with status 1", as a new string. */
char *phase_ending(const struct phase_result *result);

#endif
