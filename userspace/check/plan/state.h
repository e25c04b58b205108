/* SPDX-License-Identifier: GPL-2.0-only */
/* A crash state: a cut, and the units of unflushed writes that it loses. */
#ifndef CHECK_PLAN_STATE_H
#define CHECK_PLAN_STATE_H

#include "check/plan/cuts.h"

struct loss {
	size_t write;
	uint64_t first, count; /* units of that write */
};

/* Starts zeroed. */
struct crash_state {
	size_t cut;
	struct loss *losses; /* ordered, and not overlapping */
	size_t nr_losses;
};

void state_free(struct crash_state *state);

/* Call it in the order of the losses. */
void state_lose(struct crash_state *state, size_t write, uint64_t first,
		uint64_t count);

/* How many units of @write it loses. */
uint64_t state_lost_units(const struct crash_state *state, size_t write);

/* Equal for states of one plan that keep the same units of the same writes. */
uint64_t state_signature(const struct crash_plan *plan,
			 const struct crash_state *state);

/* Moves it to the last cut that can leave the same disk. */
void state_postpone(const struct crash_plan *plan, struct crash_state *state);

/*
 * What to write, in order, to a disk that holds the cut's settled writes. The
 * caller frees the array.
 */
struct fickle_log_range *state_ranges(const struct crash_plan *plan,
				      const struct crash_state *state,
				      size_t *count);
struct fickle_log_range write_range(const struct crash_plan *plan, size_t write,
				    uint64_t first, uint64_t count);

enum shrink_answer {
	SHRINK_FAILS,
	SHRINK_PASSES,
	SHRINK_STOP,
};

/*
 * Gives back lost writes for as long as @test says that the state still fails.
 * Returns whether it came to the end: no single loss is then needless.
 */
bool state_shrink(struct crash_state *state,
		  enum shrink_answer (*test)(void *context,
					     const struct crash_state *state),
		  void *context);

#endif
