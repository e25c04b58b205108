/* SPDX-License-Identifier: GPL-2.0-only */
/* A full disk or a bad block without a disk: the tracer answers for the kernel. */
#ifndef CHECK_RUN_SIMULATE_H
#define CHECK_RUN_SIMULATE_H

#include "check/run/fault.h"
#include "trace/spec.h"

struct simulation {
	const struct fault *fault;
	bool copies_on_write; /* so that even an overwrite can lack room */
	uint32_t file; /* of the call that the fault names */
	bool begun; /* that call has had its answer */
};

/* For each call from the one that the fault names, until the fault is over. */
struct answer simulation_answer(struct simulation *simulation,
				const struct call *call, int fd);

#endif
