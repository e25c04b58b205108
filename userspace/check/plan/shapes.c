// SPDX-License-Identifier: GPL-2.0-only
/* The table of ways in which a cut treats its unflushed writes. */
#include "check/plan/shapes.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/prng.h"

#define TEARS 3
#define RANDOM_SUBSETS 12
#define RANDOM_PIECES 8

/* One pending write in its turn, with how many of each sort came before it. */
struct turn {
	struct crash_state *state;
	const struct pending_counts *all;
	struct pending_counts seen;
	const struct disk_write *write;
	size_t index;
	uint64_t variant;
	bool data; /* the sort of write that the shape picks on */
	struct prng prng;
};

static uint64_t total(const struct pending_counts *counts)
{
	return counts->writes[false] + counts->writes[true];
}

static void lose_units(struct turn *turn, uint64_t first, uint64_t count)
{
	state_lose(turn->state, turn->index, first, count);
}

static void lose_if(struct turn *turn, bool condition)
{
	if (condition)
		lose_units(turn, 0, turn->write->units);
}

static bool is_picked(const struct turn *turn)
{
	return turn->write->data == turn->data &&
	       turn->seen.writes[turn->data] == turn->variant;
}

static uint64_t count_one(const struct pending_counts *counts, bool data)
{
	return 1;
}

static uint64_t count_if_any(const struct pending_counts *counts, bool data)
{
	return total(counts) > 0;
}

static uint64_t count_if_mixed(const struct pending_counts *counts, bool data)
{
	return counts->writes[true] > 1 && counts->writes[false] > 1;
}

static uint64_t count_each(const struct pending_counts *counts, bool data)
{
	return total(counts) > 1 ? counts->writes[data] : 0;
}

static uint64_t count_prefixes(const struct pending_counts *counts, bool data)
{
	/* The shortest is one write alone, and the longest drops one. */
	return total(counts) > 3 ? total(counts) - 3 : 0;
}

static uint64_t count_tears(const struct pending_counts *counts, bool data)
{
	return TEARS * counts->tearable[data];
}

static uint64_t count_subsets(const struct pending_counts *counts, bool data)
{
	if (counts->units < 3)
		return 0;
	return counts->units <= EXHAUSTIVE_UNITS ? 1ULL << counts->units :
						   RANDOM_SUBSETS;
}

static void keep_none(struct turn *turn)
{
	lose_if(turn, true);
}

static void keep_all(struct turn *turn)
{
	lose_if(turn, false);
}

static void drop_sort(struct turn *turn)
{
	lose_if(turn, turn->write->data == turn->data);
}

static void drop_one(struct turn *turn)
{
	lose_if(turn, is_picked(turn));
}

static void keep_one(struct turn *turn)
{
	lose_if(turn, !is_picked(turn));
}

static void keep_prefix(struct turn *turn)
{
	lose_if(turn, total(&turn->seen) >= turn->variant + 2);
}

static void tear(struct turn *turn)
{
	uint64_t units = turn->write->units;

	if (turn->write->data != turn->data || units < 2 ||
	    turn->seen.tearable[turn->data] != turn->variant / TEARS)
		return;
	if (turn->variant % TEARS == 0)
		lose_units(turn, units - 1, 1);
	else if (turn->variant % TEARS == 1)
		lose_units(turn, 0, 1);
	else
		lose_units(turn, units / 2, units - units / 2);
}

static void keep_subset(struct turn *turn)
{
	uint64_t units = turn->write->units, pieces = 1;

	if (turn->all->units <= EXHAUSTIVE_UNITS) {
		for (uint64_t i = 0; i < units; i++)
			if (turn->variant >> (turn->seen.units + i) & 1)
				lose_units(turn, i, 1);
		return;
	}
	if (turn->variant % 2)
		pieces = units < RANDOM_PIECES ? units : RANDOM_PIECES;
	for (uint64_t i = 0; i < pieces; i++) {
		uint64_t first = units * i / pieces;

		if (prng_below(&turn->prng, 2))
			lose_units(turn, first,
				   units * (i + 1) / pieces - first);
	}
}

/*
 * Journals and copy-on-write trees are made to survive the loss of metadata
 * writes, so shapes that pick on those seldom change a file, and weigh least.
 */
static const struct shape {
	unsigned int weight;
	bool data;
	uint64_t (*count)(const struct pending_counts *counts, bool data);
	void (*apply)(struct turn *turn);
} shapes[] = {
	{ 16, true, count_one, keep_none },
	{ 6, true, count_each, drop_one },
	{ 5, true, count_tears, tear },
	{ 4, true, count_if_any, keep_all },
	{ 3, true, count_each, keep_one },
	{ 3, true, count_subsets, keep_subset },
	{ 2, true, count_if_mixed, drop_sort },
	{ 2, true, count_prefixes, keep_prefix },
	{ 1, false, count_each, drop_one },
	{ 1, false, count_each, keep_one },
	{ 1, false, count_tears, tear },
};

void state_source_init(struct state_source *source,
		       const struct crash_plan *plan, uint64_t seed)
{
	*source = (struct state_source){ .plan = plan, .seed = seed };
	source->totals =
		xcalloc(ARRAY_SIZE(shapes) * plan->nr_cuts, sizeof(uint64_t));
	for (size_t s = 0; s < ARRAY_SIZE(shapes); s++) {
		uint64_t sum = 0;

		for (size_t i = 0; i < plan->nr_cuts; i++) {
			const struct cut *cut = &plan->cuts[i];

			if (!plan->aims_at_files || cut->pending.units ||
			    i + 1 == plan->nr_cuts)
				sum += shapes[s].count(&cut->pending,
						       shapes[s].data);
			source->totals[s * plan->nr_cuts + i] = sum;
		}
		order_add(&source->order, sum, shapes[s].weight, seed);
	}
}

void state_source_free(struct state_source *source)
{
	free(source->totals);
	free(source->batch);
	*source = (struct state_source){};
}

static bool next_pick(struct state_source *source, struct pick *pick)
{
	size_t low = 0, high = source->plan->nr_cuts;
	const uint64_t *totals;
	uint64_t item;

	if (!order_next(&source->order, &pick->shape, &item))
		return false;
	totals = &source->totals[pick->shape * source->plan->nr_cuts];
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (totals[middle] <= item)
			low = middle + 1;
		else
			high = middle;
	}
	pick->cut = low;
	pick->variant = item - (low ? totals[low - 1] : 0);
	return true;
}

static int by_cut(const void *left, const void *right)
{
	const struct pick *a = left, *b = right;

	return (a->cut > b->cut) - (a->cut < b->cut);
}

/*
 * Going back in the log means applying it again from the start. So a long log
 * is sampled in batches, each in log order. They start small, lest a short
 * budget see only the start of the run.
 */
static void refill(struct state_source *source)
{
	size_t limit = 1 + source->plan->nr_writes / 64;
	size_t size = source->batch_size ? 2 * source->batch_size : 1;

	if (size > limit)
		size = limit;
	source->batch = xreallocarray(source->batch, size, sizeof(struct pick));
	source->batch_size = 0;
	source->batch_used = 0;
	while (source->batch_size < size &&
	       next_pick(source, &source->batch[source->batch_size]))
		source->batch_size++;
	qsort(source->batch, source->batch_size, sizeof(struct pick), by_cut);
}

static void build(const struct state_source *source, const struct pick *pick,
		  struct crash_state *state)
{
	const struct crash_plan *plan = source->plan;
	const struct cut *cut = &plan->cuts[pick->cut];
	struct turn turn = {
		.state = state,
		.all = &cut->pending,
		.variant = pick->variant,
		.data = shapes[pick->shape].data,
		.prng = { source->seed ^
			  units_signature(pick->cut, 0, pick->variant + 1) },
	};

	*state = (struct crash_state){ .cut = pick->cut };
	for (turn.index = cut->settled; turn.index < cut->end; turn.index++) {
		turn.write = &plan->writes[turn.index];
		if (!turn.write->aimed || !write_is_pending(turn.write, cut))
			continue;
		shapes[pick->shape].apply(&turn);
		pending_count(&turn.seen, turn.write, 1);
	}
}

bool state_source_next(struct state_source *source, struct crash_state *state)
{
	if (!state_source_left(source))
		return false;
	if (source->batch_used == source->batch_size)
		refill(source);
	build(source, &source->batch[source->batch_used++], state);
	state_postpone(source->plan, state);
	return true;
}

uint64_t state_source_left(const struct state_source *source)
{
	return source->order.left + source->batch_size - source->batch_used;
}
