/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a recording's run under the tracer, as every source must. */
#ifndef CHECK_RUN_WORKLOAD_H
#define CHECK_RUN_WORKLOAD_H

#include "check/source.h"

/* What the source does meanwhile. Each is optional, and gets @context. */
struct workload_hooks {
	void (*before)(void *context, const struct call *call, int fd);
	/* At the start of the call that the fault names. */
	void (*at_target)(void *context, const struct call *call, int fd);
	/* @tracer is NULL for the CALL_RESTART between two runs. */
	void (*after)(void *context, struct tracer *tracer, struct call *call,
		      int fd);
	bool (*tick)(void *context,
		     struct tracer *tracer); /* true ends the run */
	uint64_t tick_ns;
	void *context;
};

/* Fills in the trace and the run. In the restart family it runs twice. */
void workload_run(struct recording *recording,
		  const struct workload_hooks *hooks);

/* Returns a new array of how a fault can name each call; some it cannot. */
struct fault_call *workload_number_calls(const struct trace *trace);

/* The model of the recording's start and trace. */
const struct model *recording_model(struct recording *recording);

#endif
