// SPDX-License-Identifier: GPL-2.0-only
/* Finds the calls of a run without faults at which each family can strike. */
#include "check/family/targets.h"

#include <errno.h>

#include "check/recording.h"
#include "check/run/workload.h"

#define BLOCK 4096
#define ONCE_OR_FOREVER (1U << LASTS_UNTIL_SYNC | 1U << LASTS_FOREVER)

typedef void choose_fn(const struct call *call, struct target *target,
		       GArray *targets);

/* Offers @choose each call that a fault can name and that the user aims at. */
static void list_calls(const struct session *session, const struct trace *trace,
		       choose_fn *choose, GArray *targets)
{
	g_autofree struct fault_call *numbers = workload_number_calls(trace);
	struct span span;
	g_autofree char *refusal =
		aim_resolve(&session->config->aim, trace, &span);

	for (size_t i = 0; i < trace->nr_calls && !refusal; i++) {
		const struct call *call = &trace->calls[i];
		struct target target = { .fault.call = numbers[i],
					 .position = i,
					 .path = call->path,
					 .stack = call->stack,
					 .lastings = 1U << LASTS_ONCE,
					 .weight = 2 };

		if (numbers[i].nth && span_has_file(&span, call->file) &&
		    span_has_position(&span, trace, i))
			choose(call, &target, targets);
	}
	free(span.files);
}

void list_failed_syncs(struct session *session, GArray *targets)
{
	const struct fault_choice *choice = &session->config->choice;

	session->source.ops->list_targets(&session->clean, &session->span,
					  choice->kinds, targets);
	for (size_t i = 0; i < targets->len; i++) {
		struct target *target =
			&g_array_index(targets, struct target, i);

		target->lastings &= choice->lastings;
		target->fault.error = choice->errors[0];
	}
}

/* A write into a hole needs room too, and on Btrfs any write does. */
static void choose_lack_of_room(const struct call *call, struct target *target,
				GArray *targets)
{
	bool grows = call->size > call->old_size;

	if (call->kind != CALL_WRITE && call->kind != CALL_CREATE &&
	    !(call->kind == CALL_RESIZE && call->asked))
		return;
	target->fault.error = ENOSPC;
	target->lastings = ONCE_OR_FOREVER;
	target->weight = call->kind == CALL_WRITE && grows ? 6 : 1;
	g_array_append_vals(targets, target, 1);
	target->fault.bytes = call->length / 2 / BLOCK * BLOCK;
	if (target->fault.bytes && grows)
		g_array_append_vals(targets, target, 1);
}

void list_lack_of_room(struct session *session, GArray *targets)
{
	list_calls(session, &session->clean.trace, choose_lack_of_room,
		   targets);
}

/* The first block fails the call, and the last makes it come back short. */
static void choose_failed_read(const struct call *call, struct target *target,
			       GArray *targets)
{
	uint64_t last = (call->offset + call->length - 1) / BLOCK * BLOCK;

	if (call->kind != CALL_READ)
		return;
	target->fault.error = EIO;
	target->fault.direct = !!(call->flags & CALL_DIRECT);
	target->fault.offset = call->offset / BLOCK * BLOCK;
	target->lastings = ONCE_OR_FOREVER;
	g_array_append_vals(targets, target, 1);
	if (last == target->fault.offset || target->fault.direct)
		return;
	target->fault.offset = last;
	g_array_append_vals(targets, target, 1);
}

/* Reads are too many to follow in every run, so they get one of their own. */
void list_failed_reads(struct session *session, GArray *targets)
{
	struct recording survey = {
		.source = &session->source,
		.extras = TRACE_READS,
		.limit = 3 * session->source.limits[PHASE_RUN]
	};

	recording_make(&survey);
	list_calls(session, &survey.trace, choose_failed_read, targets);
	recording_clear(&survey);
}

/* A kill leaves most that is not durable if it comes just before a sync. */
static void choose_kill(const struct call *call, struct target *target,
			GArray *targets)
{
	target->weight = call_syncs(call) ? 6 : 1;
	if (call_syncs(call) || call_changes(call))
		g_array_append_vals(targets, target, 1);
}

void list_restarts(struct session *session, GArray *targets)
{
	session->source.ops->list_targets(&session->clean, &session->span,
					  1U << FAULT_DATA, targets);
	for (size_t i = 0; i < targets->len; i++) {
		struct target *target =
			&g_array_index(targets, struct target, i);

		target->lastings = 1U << LASTS_ONCE;
		target->any_error = false;
		target->fault.error = EIO;
		target->weight = 2;
	}
	list_calls(session, &session->clean.trace, choose_kill, targets);
}
