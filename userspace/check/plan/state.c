// SPDX-License-Identifier: GPL-2.0-only
/* Names, builds and shrinks crash states. */
#include "check/plan/state.h"

#include <stdlib.h>

#include "util/alloc.h"

void state_free(struct crash_state *state)
{
	free(state->losses);
	*state = (struct crash_state){};
}

static void replace(struct crash_state *state, const struct crash_state *by)
{
	struct loss *old = state->losses;

	state->cut = by->cut;
	state->losses = by->losses;
	state->nr_losses = by->nr_losses;
	free(old);
}

void state_lose(struct crash_state *state, size_t write, uint64_t first,
		uint64_t count)
{
	if (!count)
		return;
	if (state->nr_losses) {
		struct loss *last = &state->losses[state->nr_losses - 1];

		if (last->write == write &&
		    last->first + last->count == first) {
			last->count += count;
			return;
		}
	}
	*ARRAY_PUSH(&state->losses, &state->nr_losses) =
		(struct loss){ write, first, count };
}

uint64_t state_lost_units(const struct crash_state *state, size_t write)
{
	uint64_t units = 0;

	for (size_t i = 0; i < state->nr_losses; i++)
		if (state->losses[i].write == write)
			units += state->losses[i].count;
	return units;
}

uint64_t state_signature(const struct crash_plan *plan,
			 const struct crash_state *state)
{
	uint64_t signature = plan->cuts[state->cut].signature;

	for (size_t i = 0; i < state->nr_losses; i++) {
		const struct loss *loss = &state->losses[i];

		signature -=
			units_signature(loss->write, loss->first, loss->count);
	}
	return signature;
}

static bool can_postpone(const struct crash_plan *plan,
			 const struct crash_state *state)
{
	if (state->cut + 1 == plan->nr_cuts)
		return false;
	for (size_t i = 0; i < state->nr_losses; i++)
		if (plan->writes[state->losses[i].write].durable <
		    plan->cuts[state->cut + 1].time)
			return false;
	return true;
}

void state_postpone(const struct crash_plan *plan, struct crash_state *state)
{
	while (can_postpone(plan, state)) {
		const struct cut *cut = &plan->cuts[state->cut],
				 *next = cut + 1;
		struct crash_state later = { .cut = state->cut + 1 };
		size_t old = 0;

		for (size_t i = next->settled; i < next->end; i++) {
			const struct disk_write *write = &plan->writes[i];

			for (; old < state->nr_losses &&
			       state->losses[old].write == i;
			     old++)
				state_lose(&later, i, state->losses[old].first,
					   state->losses[old].count);
			if (write->visible >= cut->time &&
			    write->visible < next->time)
				state_lose(&later, i, 0, write->units);
		}
		replace(state, &later);
	}
}

struct fickle_log_range write_range(const struct crash_plan *plan, size_t write,
				    uint64_t first, uint64_t count)
{
	return (struct fickle_log_range){
		.index = plan->writes[write].entry,
		.offset = plan->writes[write].offset + first * plan->unit,
		.length = count * plan->unit,
	};
}

/*
 * Durable writes among the pending ones are applied in their turn, so that an
 * older cached write never ends up over a newer durable one.
 */
struct fickle_log_range *state_ranges(const struct crash_plan *plan,
				      const struct crash_state *state,
				      size_t *count)
{
	const struct cut *cut = &plan->cuts[state->cut];
	struct fickle_log_range *ranges = NULL;
	size_t next = 0;

	*count = 0;
	for (size_t i = cut->settled; i < cut->end; i++) {
		uint64_t unit = 0, units = plan->writes[i].units;

		if (plan->writes[i].visible >= cut->time)
			continue;
		for (;
		     next < state->nr_losses && state->losses[next].write == i;
		     next++) {
			const struct loss *loss = &state->losses[next];

			if (loss->first > unit)
				*ARRAY_PUSH(&ranges, count) = write_range(
					plan, i, unit, loss->first - unit);
			unit = loss->first + loss->count;
		}
		if (unit < units)
			*ARRAY_PUSH(&ranges, count) =
				write_range(plan, i, unit, units - unit);
	}
	return ranges;
}

static struct crash_state without(const struct crash_state *state, size_t start,
				  size_t count)
{
	struct crash_state smaller = { .cut = state->cut };

	for (size_t i = 0; i < state->nr_losses; i++)
		if (i < start || i >= start + count)
			*ARRAY_PUSH(&smaller.losses, &smaller.nr_losses) =
				state->losses[i];
	return smaller;
}

bool state_shrink(struct crash_state *state,
		  enum shrink_answer (*test)(void *context,
					     const struct crash_state *state),
		  void *context)
{
	size_t chunk = state->nr_losses;

	while (state->nr_losses) {
		size_t before = state->nr_losses;

		for (size_t start = 0; start < state->nr_losses;) {
			struct crash_state smaller =
				without(state, start, chunk);
			enum shrink_answer answer = test(context, &smaller);

			if (answer == SHRINK_FAILS) {
				replace(state, &smaller);
				continue;
			}
			state_free(&smaller);
			if (answer == SHRINK_STOP)
				return false;
			start += chunk;
		}
		if (chunk == 1 && state->nr_losses == before)
			break;
		chunk = (chunk + 1) / 2;
	}
	return true;
}
