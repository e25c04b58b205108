/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Requests that are made through a queue in memory: io_uring and Linux AIO.
 *
 * A completion is first posted and then seen. Only once the program has seen it
 * can it count on the request, so a sync ends then, and a write is covered only
 * by syncs that start later or that the kernel keeps in order behind it.
 */
#ifndef TRACE_ASYNC_H
#define TRACE_ASYNC_H

#include "trace/syscalls.h"

/* A request stands for the system call that does the same. */
struct async_request {
	struct request request; /* without a row if it is of no interest */
	uint64_t tag, data; /* by which its completion names it */
	int64_t expected; /* its likeliest result, if it has no row */
	bool linked; /* it starts when the one before it has ended */
	bool drains; /* it starts when all before it have ended */
	bool silent; /* it has no completion unless it fails */

	/* Once it is posted. */
	uint32_t place; /* of its completion in the queue */
	int64_t result;
	size_t first_call, nr_calls; /* that it has put into the trace */
};

struct async_queue {
	struct process *process;
	GQueue pending; /* of struct async_request */
	GQueue posted; /* the same, but waiting to be seen */
	uint32_t chain, drained; /* of the last request; see struct call */
	bool watched; /* we learn of it whenever the program looks */
	/* Calls async_post() for each new completion. */
	void (*poll)(struct tracer *tracer, struct async_queue *queue,
		     pid_t thread);
	void (*release)(struct async_queue *queue); /* optional */
};

/* Takes over @request, which @submitter is about to submit. */
void async_submit(struct tracer *tracer, struct async_queue *queue,
		  const struct request *submitter,
		  struct async_request *request);

struct completion {
	uint64_t tag, data;
	int64_t result;
	uint32_t place;
};

void async_post(struct tracer *tracer, struct async_queue *queue, pid_t thread,
		const struct completion *completion);
/* The program has seen the completions before @place. */
void async_see(struct tracer *tracer, struct async_queue *queue,
	       uint32_t place);
/* Forgets the last @count requests, which the kernel did not take. */
void async_withdraw(struct tracer *tracer, struct async_queue *queue,
		    size_t count);

/* Looks for completions, at a stop of @thread. */
void async_poll(struct tracer *tracer, struct process *process, pid_t thread);
/* Ends @queue, or all of the process. Pending changes are taken to succeed. */
void async_close(struct tracer *tracer, const struct process *process,
		 const struct async_queue *queue);

#endif
