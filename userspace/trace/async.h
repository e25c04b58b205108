/* SPDX-License-Identifier: GPL-2.0-only */
/* Requests that are made through a queue in memory: io_uring and Linux AIO. */
#ifndef TRACE_ASYNC_H
#define TRACE_ASYNC_H

#include "trace/syscalls.h"

/* A request stands for the system call that does the same. */
struct async_request {
	struct request request; /* without a row if it is of no interest */
	uint64_t tag; /* by which its completion names it */
	bool follows; /* it starts when the one before it has ended */
	bool silent; /* it has no completion unless it fails */
};

struct async_queue {
	struct process *process;
	GQueue pending; /* of struct async_request */
	/* Calls async_complete() for each new completion. */
	void (*poll)(struct tracer *tracer, struct async_queue *queue,
		     pid_t thread);
	void (*release)(struct async_queue *queue); /* optional */
};

/* Takes over @request, which @submitter is about to submit. */
void async_submit(struct tracer *tracer, struct async_queue *queue,
		  const struct request *submitter,
		  struct async_request *request);
void async_complete(struct tracer *tracer, struct async_queue *queue,
		    pid_t thread, uint64_t tag, int64_t result);
/* Forgets the last @count requests, which the kernel did not take. */
void async_withdraw(struct tracer *tracer, struct async_queue *queue,
		    size_t count);

/* Looks for completions, at a stop of @thread. */
void async_poll(struct tracer *tracer, struct process *process, pid_t thread);
/* Ends @queue, or all of the process. What is pending is taken to succeed. */
void async_close(struct tracer *tracer, const struct process *process,
		 const struct async_queue *queue);

#endif
