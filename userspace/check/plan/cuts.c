// SPDX-License-Identifier: GPL-2.0-only
/* Works out what each cut has settled, and what it may lose. */
#include "check/plan/cuts.h"

#include "util/prng.h"

static uint64_t boundary_hash(size_t change, uint64_t unit)
{
	struct prng prng = { change };

	prng.state = prng_next(&prng) + unit;
	return prng_next(&prng);
}

uint64_t units_signature(size_t change, uint64_t first, uint64_t count)
{
	return boundary_hash(change, first + count) -
	       boundary_hash(change, first);
}

size_t cut_after(const struct crash_plan *plan, uint64_t time)
{
	return COUNT_WHILE(i, plan->nr_cuts, plan->cuts[i].time <= time);
}

void pending_count(struct pending_counts *counts, const struct change *change,
		   uint64_t sign)
{
	counts->changes[change->data] += sign;
	if (change->units > 1)
		counts->tearable[change->data] += sign;
	counts->units += sign * change->units;
}

/* Notes in each cut what changed since the one before it. */
static void note_changes(struct crash_plan *plan)
{
	for (size_t i = 0; i < plan->nr_changes; i++) {
		const struct change *change = &plan->changes[i];
		size_t first = cut_after(plan, change->visible);
		size_t after = cut_after(plan, change->durable);

		if (first == plan->nr_cuts)
			continue;
		plan->cuts[first].end = i + 1;
		if (after)
			plan->cuts[after - 1].last_chance = true;
		if (change->irrelevant)
			continue;
		plan->cuts[first].signature +=
			units_signature(i, 0, change->units);
		plan->cuts[first].next_durable =
			MIN(plan->cuts[first].next_durable, change->durable);
		if (!change->aimed)
			continue;
		pending_count(&plan->cuts[first].pending, change, 1);
		if (after < plan->nr_cuts)
			pending_count(&plan->cuts[after].pending, change,
				      -1ULL);
	}
}

static void add_earlier(struct cut *cut, const struct cut *earlier)
{
	cut->signature += earlier->signature;
	cut->settled = earlier->settled;
	cut->end = MAX(cut->end, earlier->end);
	for (int data = 0; data < 2; data++) {
		cut->pending.changes[data] += earlier->pending.changes[data];
		cut->pending.tearable[data] += earlier->pending.tearable[data];
	}
	cut->pending.units += earlier->pending.units;
}

void crash_plan_complete(struct crash_plan *plan)
{
	for (size_t i = 0; i < plan->nr_cuts; i++)
		plan->cuts[i].next_durable = NEVER;
	plan->cuts[plan->nr_cuts - 1].last_chance = true;
	note_changes(plan);
	for (size_t i = 0; i < plan->nr_cuts; i++) {
		struct cut *cut = &plan->cuts[i];

		if (i)
			add_earlier(cut, cut - 1);
		while (cut->settled < plan->nr_changes &&
		       plan->changes[cut->settled].durable < cut->time)
			cut->settled++;
	}
}

struct crash_plan crash_plan_copy(const struct crash_plan *plan)
{
	struct crash_plan copy = *plan;

	copy.changes = g_memdup2(plan->changes,
				 plan->nr_changes * sizeof(*plan->changes));
	copy.cuts = g_new(struct cut, plan->nr_cuts);
	for (size_t i = 0; i < plan->nr_cuts; i++)
		copy.cuts[i] = (struct cut){ .time = plan->cuts[i].time,
					     .position = plan->cuts[i].position,
					     .acks = plan->cuts[i].acks };
	return copy;
}

void crash_plan_free(struct crash_plan *plan)
{
	free(plan->changes);
	free(plan->cuts);
	*plan = (struct crash_plan){};
}
