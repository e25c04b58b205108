// SPDX-License-Identifier: GPL-2.0-only
/* Keeps requests from their submission until their completion is seen. */
#include "trace/async.h"

#include <errno.h>

/* Such a write starts where the last one that is still under way will end. */
static void place_write(const struct async_queue *queue, struct call *call)
{
	for (GList *link = queue->pending.tail; link; link = link->prev) {
		const struct request *other =
			&((struct async_request *)link->data)->request;

		if (other->row && other->sequential &&
		    other->call.file == call->file) {
			call->offset = other->call.offset + other->call.asked;
			return;
		}
	}
}

void async_submit(struct tracer *tracer, struct async_queue *queue,
		  const struct request *submitter, struct async_request *async)
{
	struct request *request = &async->request;

	request->process = submitter->process;
	request->thread = submitter->thread;
	request->pc = submitter->pc;
	request->sp = submitter->sp;
	request->call.flags = CALL_ASYNC;
	request->late_bytes = async->follows;
	if (request->row && request_begin(tracer, request)) {
		tracer->in_flight++;
		if (request->sequential && request->call.kind == CALL_WRITE)
			place_write(queue, &request->call);
		request_announce(tracer, request);
	}
	g_queue_push_tail(&queue->pending, async);
}

static void finish(struct tracer *tracer, struct async_request *async,
		   int64_t result)
{
	struct request *request = &async->request;

	if (request->row) {
		tracer->in_flight--;
		if (async->follows)
			request->call.begun = tracer->trace->nr_calls;
		request_end(tracer, request, result);
	}
	g_free(async);
}

static int64_t success_of(const struct async_request *async)
{
	const struct call *call = &async->request.call;

	if (call->kind == CALL_OPEN || call->kind == CALL_CREATE)
		return call->mode & S_IFREG ? -ECANCELED : 0;
	return call->kind == CALL_WRITE ? (int64_t)call->asked : 0;
}

void async_complete(struct tracer *tracer, struct async_queue *queue,
		    pid_t thread, uint64_t tag, int64_t result)
{
	GList *link = queue->pending.head, *first;
	struct async_request *async;

	for (; link; link = link->next) {
		async = link->data;
		if (async->tag == tag && (!async->silent || result < 0))
			break;
	}
	if (!link)
		return;
	/* The silent ones before it in its chain have succeeded. */
	for (first = link; first->prev; first = first->prev)
		if (!((struct async_request *)first->data)->follows ||
		    !((struct async_request *)first->prev->data)->silent)
			break;
	for (bool last = false; !last;) {
		GList *next = first->next;

		last = first == link;
		async = first->data;
		async->request.thread = thread;
		g_queue_delete_link(&queue->pending, first);
		finish(tracer, async, last ? result : success_of(async));
		first = next;
	}
}

void async_withdraw(struct tracer *tracer, struct async_queue *queue,
		    size_t count)
{
	while (count-- && queue->pending.length)
		finish(tracer, g_queue_pop_tail(&queue->pending), -ECANCELED);
}

void async_poll(struct tracer *tracer, struct process *process, pid_t thread)
{
	for (size_t i = 0; i < tracer->queues->len; i++) {
		struct async_queue *queue = tracer->queues->pdata[i];

		if (queue->process == process && queue->pending.length)
			queue->poll(tracer, queue, thread);
	}
}

void async_close(struct tracer *tracer, const struct process *process,
		 const struct async_queue *wanted)
{
	for (size_t i = tracer->queues->len; i--;) {
		struct async_queue *queue = tracer->queues->pdata[i];
		struct async_request *async;

		if (queue->process != process || (wanted && queue != wanted))
			continue;
		while ((async = g_queue_pop_head(&queue->pending))) {
			if (async->request.row && async->silent)
				tracer_missed(tracer, UNSEEN_RING);
			tracer->trace->cut_short |= !!async->request.row;
			finish(tracer, async, success_of(async));
		}
		if (queue->release)
			queue->release(queue);
		g_free(g_ptr_array_steal_index(tracer->queues, i));
	}
}
