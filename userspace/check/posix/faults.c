// SPDX-License-Identifier: GPL-2.0-only
/* The model then takes the data that such a call covered as never to be written. */
#include "check/posix/faults.h"

#include <string.h>
#include <unistd.h>

#include "check/run/workload.h"

struct injector {
	struct recording *recording;
	uint32_t thread; /* whose next such call fails; or 0 */
	bool healed;
};

/* A request's completion is the kernel's to write, and sync() has no result. */
static bool can_fail(const struct call *call)
{
	return call_syncs(call) && !(call->flags & CALL_ASYNC) &&
	       strcmp(call->name, "sync") != 0;
}

static void at_target(void *context, const struct call *call, int fd)
{
	((struct injector *)context)->thread = call->thread;
}

static void after(void *context, struct tracer *tracer, struct call *call,
		  int fd)
{
	struct injector *injector = context;
	struct recording *recording = injector->recording;
	const struct fault *fault = &recording->fault;
	bool is_target = call->thread == injector->thread &&
			 call->kind == fault->call.kind;

	injector->healed |= !tracer;
	if (injector->healed || call->error ||
	    (recording->hits ? !can_fail(call) :
			       !injector->thread || !is_target))
		return;
	if (recording->hits)
		recording->same_lastings = 0;
	if (recording->hits && (fault->lasting != LASTS_FOREVER ||
				recording->hits == fault->limit))
		return;
	if (!recording->hits++) {
		recording->fault_position = call - recording->trace.calls;
		recording->same_lastings = 1U << LASTS_FOREVER;
	}
	call->error = fault->error;
	/* A write that fails leaves the file's position alone. */
	if (call->kind == CALL_WRITE && call->name[0] == 'w')
		lseek(fd, (off_t)call->offset, SEEK_SET);
}

void posix_run(struct recording *recording)
{
	struct injector injector = { .recording = recording };

	workload_run(recording,
		     &(struct workload_hooks){ .at_target = at_target,
					       .after = after,
					       .context = &injector });
}

void posix_list_targets(const struct recording *clean, const struct span *span,
			unsigned int kinds, GArray *targets)
{
	const struct trace *trace = &clean->trace;
	g_autofree struct fault_call *numbers = workload_number_calls(trace);
	g_autofree bool *dirty = g_new0(bool, trace->nr_files);

	for (size_t i = 0; i < trace->nr_calls; i++) {
		const struct call *call = &trace->calls[i];
		struct target target = {
			.fault = { .kind = FAULT_METADATA, .call = numbers[i] },
			.position = i,
			.path = call->path,
			.lastings = 1U << LASTS_ONCE | 1U << LASTS_FOREVER,
			.weight = 2,
			.any_error = true,
		};

		dirty[call->file] |= call->kind == CALL_WRITE;
		if (!can_fail(call) &&
		    (call->kind != CALL_CLOSE || !dirty[call->file]))
			continue;
		if (dirty[call->file] || call->kind == CALL_SYNC_ALL) {
			target.fault.kind = call->kind == CALL_CLOSE ?
						    FAULT_CLOSE :
						    FAULT_DATA;
			target.weight = 6;
		}
		dirty[call->file] = false;
		if ((kinds & 1U << target.fault.kind) && numbers[i].nth &&
		    span_has_file(span, call->file) &&
		    span_has_position(span, trace, i))
			g_array_append_val(targets, target);
	}
}

void posix_describe_fault(const struct recording *recording, GString *text)
{
	const struct trace *trace = &recording->trace;
	size_t first = 0;
	char *phrase;

	while (first + 1 < trace->nr_calls && !trace->calls[first].error)
		first++;
	phrase = call_phrase(trace, &trace->calls[first]);
	g_string_append_printf(text, "The %s", phrase);
	free(phrase);
}
