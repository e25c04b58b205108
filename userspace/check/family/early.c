// SPDX-License-Identifier: GPL-2.0-only
/* Pairs calls with the cuts that follow soon after them. */
#include "check/family/early.h"

#include "check/family/queue.h"
#include "check/plan/shapes.h"
#include "check/run/names.h"

struct search {
	const struct crash_plan *plan;
	const struct trace *trace;
	GArray *found;
};

static const struct call *call_of(const struct search *search,
				  const struct change *change)
{
	return &search->trace->calls[change->origin];
}

/* The last cut that does not see @change. With --after there may be none. */
static bool cut_before(const struct crash_plan *plan,
		       const struct change *change, size_t *cut)
{
	*cut = cut_after(plan, change->visible) - 1;
	return *cut != SIZE_MAX;
}

static void add(struct search *search, enum first_shape shape,
		const struct change *change, size_t cut)
{
	const struct crash_plan *plan = search->plan;
	struct first_item item = { .sort = shape,
				   .place = cut,
				   .detail = change - plan->changes };

	if (change->aimed && change->units && cut < plan->nr_cuts &&
	    change_is_pending(change, &plan->cuts[cut]))
		g_array_append_val(search->found, item);
}

/* A name that is later renamed or removed: just before that, and at the first promise. */
static void find_names(struct search *search)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	const struct crash_plan *plan = search->plan;

	for (size_t i = 0; i < plan->nr_changes; i++) {
		const struct call *call = call_of(search, &plan->changes[i]);
		const char *gone = call->kind == CALL_RENAME ? call->old_path :
							       call->path;
		const struct change *giver = NULL;
		size_t acks, last;

		if (!call->path || !call_changes_name(call))
			continue;
		if (gone &&
		    (call->kind == CALL_RENAME || call->kind == CALL_UNLINK))
			giver = g_hash_table_lookup(names, gone);
		g_hash_table_insert(names, (char *)call->path,
				    &plan->changes[i]);
		if (!giver || !cut_before(plan, &plan->changes[i], &last))
			continue;
		add(search, FIRST_LOSE_REPLACED, giver, last);
		acks = trace_acks_before(search->trace, giver->origin);
		/* From the cut before it, the state is postponed past the promise. */
		if (plan->cuts[last].acks > acks)
			add(search, FIRST_LOSE_PROMISED, giver,
			    COUNT_WHILE(n, last, plan->cuts[n].acks <= acks) -
				    1);
	}
}

/* The end of a file, once the writes have moved on to another with a like name. */
static void find_switches(struct search *search)
{
	g_autoptr(GHashTable) writes = g_hash_table_new(NULL, NULL);
	const struct crash_plan *plan = search->plan;
	const struct change *end = plan->changes + plan->nr_changes;

	for (struct change *change = plan->changes; change < end; change++) {
		const struct call *call = call_of(search, change);
		const struct change *old, *burst = change;

		if (!call->path || call->kind != CALL_WRITE)
			continue;
		old = g_hash_table_lookup(writes, name_pattern(call->path));
		g_hash_table_insert(writes, (char *)name_pattern(call->path),
				    change);
		if (!old || call_of(search, old)->file == call->file)
			continue;
		/* A record may take several calls. */
		while (burst + 1 < end &&
		       call_of(search, burst + 1)->file == call->file)
			burst++;
		add(search, FIRST_LOSE_REPLACED, old,
		    cut_after(plan, burst->visible));
	}
}

/* Any call, at the first write to another file: that may be what it was to protect. */
static void find_overtaken(struct search *search)
{
	const struct change *next = NULL, *other = NULL;

	for (size_t i = search->plan->nr_changes; i--;) {
		const struct change *change = &search->plan->changes[i];
		const struct call *call = call_of(search, change);

		if (next && call_of(search, next)->file != call->file) {
			add(search, FIRST_LOSE_OVERTAKEN, change,
			    cut_after(search->plan, next->visible));
			if (call->kind == CALL_WRITE)
				other = next;
		} else if (other) {
			add(search, FIRST_LOSE_OVERTAKEN, change,
			    cut_after(search->plan, other->visible));
		}
		if (call->kind == CALL_WRITE)
			next = change;
	}
}

/*
 * A name, while a file has been removed to make way for its successor: recovery then
 * has to go by the other names. Each gets the last such moment that can lose it.
 */
static void find_gaps(struct search *search)
{
	const struct crash_plan *plan = search->plan;
	g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(size_t));
	const struct call *last = NULL;

	for_each(change, plan->changes, plan->nr_changes) {
		const struct call *call = call_of(search, change);
		size_t cut;

		if (last && last->kind == CALL_UNLINK &&
		    call->kind == CALL_RENAME && call->path == last->path &&
		    cut_before(plan, change, &cut))
			g_array_append_val(gaps, cut);
		last = call_changes_name(call) ? call : last;
	}
	for_each(change, plan->changes, plan->nr_changes) {
		const size_t *cuts = (size_t *)gaps->data;
		size_t count = COUNT_WHILE(i, gaps->len,
					   plan->cuts[cuts[i]].time <=
						   change->durable);

		if (count && call_changes_name(call_of(search, change)))
			add(search, FIRST_LOSE_IN_GAP, change, cuts[count - 1]);
	}
}

GArray *early_losses(const struct recording *recording)
{
	struct search search = { &recording->plan, &recording->trace,
				 g_array_new(false, false,
					     sizeof(struct first_item)) };

	find_names(&search);
	find_switches(&search);
	find_overtaken(&search);
	find_gaps(&search);
	return search.found;
}
