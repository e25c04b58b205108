// SPDX-License-Identifier: GPL-2.0-only
/* Finds the call that a fault names, and starts the program again if it says so. */
#include "check/run/workload.h"

#include <string.h>

#include "check/run/names.h"
#include "check/run/workdir.h"

/* Enough to compare files with, where nothing is built from the bytes. */
#define BYTES_FOR_DIAGNOSIS (64 * MIB)

struct watch {
	struct recording *recording;
	const struct workload_hooks *hooks;
	uint64_t seen; /* calls like the one that the fault names */
	bool reached, killed;
};

/* Stores have no start, and an open shows only at its end that it truncated. */
static bool can_be_named(const struct call *call)
{
	return !(call->flags & CALL_MAPPED) && call->name &&
	       (call->kind != CALL_RESIZE || strstr(call->name, "truncate") ||
		strstr(call->name, "allocate"));
}

static bool is_like_target(const struct watch *watch, const struct call *call)
{
	const struct fault_call *target = &watch->recording->fault.call;

	return target->nth && !watch->reached && call->kind == target->kind &&
	       can_be_named(call) &&
	       !strcmp(name_pattern(call->path), target->pattern);
}

struct fault_call *workload_number_calls(const struct trace *trace)
{
	struct fault_call *numbers =
		g_new0(struct fault_call, trace->nr_calls + 1);
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	const char *path = NULL, *pattern = name_pattern(path);

	for (size_t i = 0; i < trace->nr_calls; i++) {
		const struct call *call = &trace->calls[i];
		void *key;

		if (!can_be_named(call))
			continue;
		if (call->path != path)
			pattern = name_pattern(call->path);
		path = call->path;
		key = GSIZE_TO_POINTER((size_t)pattern * NR_CALL_KINDS +
				       call->kind);
		numbers[i] = (struct fault_call){
			pattern, call->kind,
			GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key)) + 1
		};
		g_hash_table_insert(counts, key,
				    GSIZE_TO_POINTER(numbers[i].nth));
	}
	return numbers;
}

static void before(struct tracer *tracer, void *context,
		   const struct call *call, int fd)
{
	struct watch *watch = context;
	const struct fault *fault = &watch->recording->fault;
	const struct workload_hooks *hooks = watch->hooks;

	if (hooks->before)
		hooks->before(hooks->context, call, fd);
	if (watch->seen + 1 != fault->call.nth || !is_like_target(watch, call))
		return;
	watch->reached = true;
	watch->killed = fault->family == FAMILY_RESTART && !fault->error;
	if (watch->killed)
		tracer_kill(tracer);
	else if (hooks->at_target)
		hooks->at_target(hooks->context, call, fd);
}

static void after(struct tracer *tracer, void *context, struct call *call,
		  int fd)
{
	struct watch *watch = context;

	watch->seen += is_like_target(watch, call);
	if (watch->hooks->after)
		watch->hooks->after(watch->hooks->context, tracer, call, fd);
}

static bool tick(struct tracer *tracer, void *context)
{
	const struct watch *watch = context;
	const struct workload_hooks *hooks = watch->hooks;
	struct recording *recording = watch->recording;
	const struct trace *trace = &recording->trace;

	recording->overflowed |= trace->output->len >
					 recording->source->spec.log_limit ||
				 (source_needs_model(recording->source) &&
				  (trace->unseen & 1U << UNSEEN_BYTES));
	return (hooks->tick && hooks->tick(hooks->context, tracer)) ||
	       watch->killed || recording->overflowed;
}

/* Whether nothing is built from a buffered write, and nothing can fail one. */
static bool trusts_writes(const struct recording *recording)
{
	const struct fault *fault = &recording->fault;

	return !source_needs_model(recording->source) &&
	       recording->timing == TIMING_UNDISTURBED &&
	       (!recording->faulted ||
		(fault->family == FAMILY_FSYNC && fault->kind == FAULT_DATA));
}

void workload_run(struct recording *recording,
		  const struct workload_hooks *hooks)
{
	struct watch watch = { .recording = recording, .hooks = hooks };
	struct trace *trace = &recording->trace;
	bool exact = source_needs_model(recording->source);
	const struct tracer_spec spec = {
		.trace = trace,
		.no_stores = !exact && recording->faulted &&
			     recording->fault.family != FAMILY_RESTART,
		.trusts_writes = trusts_writes(recording),
		.extras = recording->extras,
		.before = before,
		.after = after,
		.context = &watch
	};
	const struct phase phase = {
		.scenario = recording->source->scenario,
		.kind = recording->origin ? PHASE_VERIFY : PHASE_RUN,
		.limit = recording->limit,
		.trace = &spec,
		.tick = tick,
		.tick_ns = hooks->tick_ns,
	};
	struct call restart = { .kind = CALL_RESTART };

	trace_init(trace, exact ? recording->source->spec.log_limit :
				  BYTES_FOR_DIAGNOSIS);
	if (!recording->origin)
		workdir_set_past("", 0, 0);
	phase_run(&phase, &recording->run);
	if (!recording->faulted || recording->fault.family != FAMILY_RESTART ||
	    phase_succeeded(&recording->run) ||
	    (!watch.killed && !recording->fault.error))
		return;
	watch.reached = true;
	watch.killed = false;
	restart.begun = trace->nr_calls;
	after(NULL, &watch, trace_add_call(trace, &restart), -1);
	phase_run(&phase, &recording->run);
}

const struct model *recording_model(struct recording *recording)
{
	const struct source *source = recording->source;
	const char *options = source->spec.mount_options;

	if (!recording->model)
		recording->model = model_new(
			recording->start.nr_nodes ? &recording->start :
						    &source->start,
			&recording->trace, source->spec.unit,
			source->ops->is_model && options &&
				strstr(options, "garbage"));
	return recording->model;
}
