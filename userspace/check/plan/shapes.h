/* SPDX-License-Identifier: GPL-2.0-only */
/* The crash states worth trying, likeliest first, spread over the whole run. */
#ifndef CHECK_PLAN_SHAPES_H
#define CHECK_PLAN_SHAPES_H

#include "check/plan/order.h"
#include "check/plan/state.h"

/* With no more pending units than this, a cut gets every subset of them. */
#define EXHAUSTIVE_UNITS 6

struct pick {
	size_t shape, cut;
	uint64_t variant;
};

struct state_source {
	const struct crash_plan *plan;
	uint64_t seed;
	struct order order;
	uint64_t *totals; /* for each shape and cut, the states up to there */
	struct pick *batch;
	size_t batch_size, batch_used;
};

void state_source_init(struct state_source *source,
		       const struct crash_plan *plan, uint64_t seed);
void state_source_free(struct state_source *source);

/* Each state is postponed. Two shapes may give the same one. */
bool state_source_next(struct state_source *source, struct crash_state *state);
uint64_t state_source_left(const struct state_source *source);

#endif
