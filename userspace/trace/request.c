// SPDX-License-Identifier: GPL-2.0-only
/* Takes a request through its handler, and does what the tracer's user answers. */
#include "trace/request.h"

#include "trace/tracee.h"

void request_drop(struct request *request)
{
	if (request->fd >= 0)
		close(request->fd);
	if (request->read.file)
		close(request->read_fd);
	request->fd = -1;
	request->read.file = 0;
	request->row = NULL;
}

bool request_begin(struct tracer *tracer, struct request *request)
{
	const struct syscall_row *row = request->row;

	request->call.kind = row->kind;
	request->call.flags |= row->call_flags;
	request->call.name = request->call.name ?: row->name;
	if (!row->handler->begin || row->handler->begin(tracer, request))
		return true;
	request_drop(request);
	return false;
}

static void announce(struct tracer *tracer, struct request *request,
		     struct call *call, int fd)
{
	const struct tracer_spec *spec = &tracer->spec;
	struct answer answer = {};

	call->begun = tracer->trace->nr_calls;
	if (spec->before)
		spec->before(tracer, spec->context, call, fd);
	if (spec->answer && !tracer->killed && !(call->flags & CALL_ASYNC) &&
	    call->kind != CALL_OUTPUT)
		answer = spec->answer(tracer, spec->context, call, fd);
	call->error = answer.error;
	if (answer.length &&
	    (!request->limit || answer.length < request->limit))
		request->limit = answer.length;
}

void request_announce(struct tracer *tracer, struct request *request)
{
	struct call *call = &request->call, *read = &request->read;

	if (call->kind == NR_CALL_KINDS && !read->file)
		return;
	record_origin(tracer, request);
	stores_collect(tracer, call);
	call->begun = tracer->trace->nr_calls;
	if (read->file) {
		read->thread = call->thread;
		read->stack = call->stack;
		read->command = call->command;
		announce(tracer, request, read, request->read_fd);
	}
	if (call->kind != NR_CALL_KINDS && !read->error && !request->empty)
		announce(tracer, request, call, request->fd);
}

void request_end(struct tracer *tracer, struct request *request, int64_t result)
{
	request->row->handler->end(tracer, request, result);
	request_drop(request);
}

bool request_end_early(struct tracer *tracer, struct request *request)
{
	const struct syscall_handler *handler = request->row->handler;
	int64_t error = request->read.error ?: request->call.error;

	if (error) {
		tracee_skip_call(request->thread, -error);
		request_end(tracer, request, -error);
		return true;
	}
	if (request->limit && handler->shorten)
		handler->shorten(request, request->limit);
	if (!handler->end_early || !handler->end_early(tracer, request))
		return false;
	request_drop(request);
	return true;
}
