// SPDX-License-Identifier: GPL-2.0-only
/* All the rules by which a check spends its time. */
#include "check/plan/schedule.h"

uint64_t schedule_deadline(const struct deadlines *deadlines,
			   const struct offer *offer)
{
	return offer->owed ? deadlines->owed : deadlines->share;
}

static bool goes_before(const struct offer *a, const struct offer *b)
{
	if (a->stage != b->stage)
		return a->stage < b->stage;
	if (a->owed != b->owed)
		return a->owed;
	/* Or the runs of a slow program would leave no time for its cuts. */
	if (a->stage == STAGE_FIRST_ROUND && a->needs_run != b->needs_run)
		return b->needs_run;
	return a->spent * b->weight < b->spent * a->weight;
}

const struct offer *schedule_pick(const struct offer *offers, size_t count,
				  const struct deadlines *deadlines,
				  uint64_t now)
{
	const struct offer *best = NULL;

	for (const struct offer *offer = offers; offer < offers + count;
	     offer++)
		if (now + offer->cost < schedule_deadline(deadlines, offer) &&
		    (!best || goes_before(offer, best)))
			best = offer;
	return best;
}
