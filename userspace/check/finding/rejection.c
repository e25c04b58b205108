// SPDX-License-Identifier: GPL-2.0-only
/* Gathers the evidence for a diagnosis. */
#include "check/finding/rejection.h"

#include "check/model/syncs.h"
#include "check/run/workdir.h"
#include "check/source/recording.h"

void rejection_free(struct rejection *rejection)
{
	g_clear_pointer(&rejection->ranges, g_array_unref);
	tree_free(&rejection->tree);
	g_clear_pointer(&rejection->survival, g_free);
	rejection->unkept = NULL;
	diagnosis_free(&rejection->diagnosis);
}

/* It has as many files as the start, and none that the run wrote to or moved. */
static bool is_untouched(const struct rejection *rejection)
{
	const struct recording *recording = rejection->state->recording;
	const struct trace *trace = &recording->trace;
	g_autoptr(GHashTable) paths = NULL;

	if (!rejection->survival || recording->origin ||
	    (trace->unseen & UNSEEN_CALLS) ||
	    rejection->tree.nr_entries != recording->source->start.nr_entries)
		return false;
	paths = tree_paths(&rejection->tree);
	for (size_t i = 0; i < trace->nr_calls; i++) {
		const struct call *call = &trace->calls[i];
		struct call_survival fate = rejection->survival[i];

		if (fate.fate != FATE_NONE &&
		    (fate.fate != FATE_LOST || fate.hollow) &&
		    (!trace->files[call->file].created ||
		     g_hash_table_contains(paths, call->path)))
			return false;
	}
	return true;
}

/* Whether call @index renamed a file with synced data, and was its last change. */
static bool moves_synced_data(const struct rejection *rejection, size_t index)
{
	const struct trace *trace = &rejection->state->recording->trace;
	const struct call *moved = &trace->calls[index];
	size_t position = state_position(rejection->state);
	bool synced = false;

	if (moved->kind != CALL_RENAME || moved->error ||
	    moved->begun > position ||
	    (moved->replaced && rejection->survival[index].fate == FATE_LOST))
		return false;
	for (size_t i = 0; i < trace->nr_calls; i++) {
		const struct call *call = &trace->calls[i];

		if (i == index || call->begun > position || !call_changes(call))
			continue;
		if (i > index &&
		    (call->file == moved->file || call->path == moved->path))
			return false;
		if (call->file != moved->file)
			continue;
		if (call->kind == CALL_WRITE && call->length)
			synced |= rejection->survival[i].fate == FATE_DURABLE;
		else if (call->kind == CALL_RESIZE)
			synced &= call->size != 0;
	}
	return synced;
}

/* FAT saves a new name before it points it at the data. fsck sees no fault in that. */
static bool blames_rename(struct rejection *rejection)
{
	const struct trace *trace = &rejection->state->recording->trace;
	g_autoptr(GHashTable) paths = NULL;

	if (!rejection->survival || rejection_is_inconclusive(rejection) ||
	    !rejection->state->recording->source->renumbers)
		return false;
	paths = tree_paths(&rejection->tree);
	for (size_t i = 0; i < trace->nr_calls; i++) {
		const char *path = trace->calls[i].path;
		g_autofree char *text = NULL;
		const struct node *node;

		if (!moves_synced_data(rejection, i))
			continue;
		node = tree_find(&rejection->tree, paths, path);
		if (!node || node->size)
			continue;
		text = g_strdup_printf(
			"(nothing, but %s is empty, though it was synced before it got that name)\n",
			path);
		rejection->judgement->damage = g_intern_string(text);
		rejection->judgement->decision.outcome = OUTCOME_DAMAGED;
		return true;
	}
	return false;
}

bool rejection_find_damage(struct rejection *rejection)
{
	if (!rejection->unkept || rejection_is_inconclusive(rejection))
		return blames_rename(rejection);
	rejection->judgement->decision.outcome = OUTCOME_DAMAGED;
	return true;
}

/* In the model a cut loses a write that had failed, but no sync was missing. */
static void mark_failed_writes(struct rejection *rejection)
{
	const struct recording *recording = rejection->state->recording;
	g_autofree struct saving *savings = find_savings(&recording->trace);
	size_t position = state_position(rejection->state);

	for (size_t i = 0; i < position; i++)
		if (savings[i].dropped_by < position &&
		    (rejection->survival[i].fate == FATE_LOST ||
		     rejection->survival[i].fate == FATE_TORN))
			rejection->survival[i] =
				(struct call_survival){ .fate = FATE_FAILED };
}

static void look(struct rejection *rejection)
{
	const struct state *state = rejection->state;
	struct recording *recording = state->recording;

	if (rejection_is_inconclusive(rejection) ||
	    (!state->cut && recording->in_memory))
		return;
	if (!state_present(state)) {
		free(tree_read(&rejection->tree, CHECK_WORK, false,
			       UINT64_MAX));
		/* What a cut loses besides is no cause of a loss that needs no cut. */
		if ((state->cut && !rejection->needs_no_cut) ||
		    recording->remounted)
			rejection->survival = find_survival(
				state, &rejection->tree, rejection->ranges);
		if (rejection->survival && recording->plan.of_calls)
			mark_failed_writes(rejection);
		else if (rejection->survival)
			rejection->unkept = find_unkept_sync(
				state, &rejection->tree, rejection->survival);
	}
	recording->source->ops->leave(recording->source);
}

void rejection_examine(struct rejection *rejection)
{
	const struct state *state = rejection->state;
	const struct recording *recording = state->recording;
	const struct scenario *scenario = recording->source->scenario;
	struct evidence evidence = {
		.trace = &recording->trace,
		.position = state_position(state),
		.fault = recording->faulted ? &recording->fault : NULL,
		.fault_position = recording->fault_position,
		.cannot_restart = recording_cannot_restart(recording),
		.earliest = rejection->earliest,
		.finished = scenario->oracle != ORACLE_VERIFY &&
			    !recording->origin &&
			    (demands_result(state, state_is_finished(state)) ||
			     (recording->faulted && rejection->needs_no_cut &&
			      state_is_finished(state))),
		.wrong = rejection->judgement->decision.path,
	};

	rejection_free(rejection);
	rejection->ranges =
		g_array_new(false, false, sizeof(struct lost_range));
	recording->source->ops->list_losses(state, rejection->ranges);
	look(rejection);
	if (rejection->survival && blame_only_stopped(recording)) {
		evidence.fault = NULL;
		for (size_t i = 0; i < recording->trace.nr_calls; i++)
			if (rejection->survival[i].fate == FATE_FAILED &&
			    !recording->trace.calls[i].error)
				rejection->survival[i].fate = FATE_LOST;
	}
	evidence.survival = rejection->survival;
	evidence.untouched = is_untouched(rejection);
	diagnose(&evidence, &rejection->diagnosis);
}
