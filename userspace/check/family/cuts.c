// SPDX-License-Identifier: GPL-2.0-only
/* Groups a recording's cuts by call site and by effect, so that each gets a turn. */
#include "check/family/cuts.h"

#include "check/again.h"
#include "check/recording.h"
#include "check/run/names.h"
#include "util/prng.h"

/* What a cut can lose is recent. */
#define RELATED_CALLS 8
#define FEW_UNITS 3
#define CUTS_IN_TURN 8

/* Workers share the runs without faults, and each makes its others alone. */
static bool is_shared(const struct recording *recording)
{
	return !recording->faulted && !recording->origin;
}

static struct group group_of(const struct cuts *cuts, const struct cut *cut)
{
	const struct trace *trace = &cuts->recording->trace;
	struct group group = { .weight = 1 };

	if (!is_shared(cuts->recording))
		return group;
	if (cut->position < trace->nr_calls)
		group.key =
			(size_t)trace->calls[cut->position].stack * 31 +
			(size_t)name_pattern(trace->calls[cut->position].path) *
				4 +
			MIN(cut->pending.changes[true], 2);
	for (size_t i = cut->position - MIN(cut->position, RELATED_CALLS);
	     cuts->session->config->earlier && i <= cut->position &&
	     i < trace->nr_calls;
	     i++)
		group.urgent |= again_concerns(cuts->session, FAMILY_POWER,
					       &trace->calls[i]);
	return group;
}

void cuts_open(struct cuts *cuts, struct session *session,
	       struct recording *recording, const struct span *span)
{
	const struct crash_plan *plan = &recording->plan;

	*cuts = (struct cuts){ .session = session,
			       .recording = recording,
			       .seen = g_hash_table_new(NULL, NULL) };
	recording_plan(recording, span);
	shapes_init(&cuts->shapes, plan, session_seed(session));
	for (size_t i = 0; i < plan->nr_cuts; i++) {
		const struct cut *cut = &plan->cuts[i];

		if (recording->faulted && cut->time != NEVER &&
		    cut->position <= recording->fault_position)
			continue;
		if (shapes_add_cut(&cuts->shapes, i, group_of(cuts, cut)) &&
		    is_shared(recording))
			session_note_site(session, &recording->trace,
					  cut->position, false);
	}
}

void cuts_close(struct cuts *cuts)
{
	shapes_free(&cuts->shapes);
	g_clear_pointer(&cuts->seen, g_hash_table_unref);
}

/*
 * A job knows only its own states as equal. So one takes all of a cut that has
 * few, and the next cut too if that can lose no data. Jobs take cuts in turn,
 * from a new start now and then, lest a loop give one of them the same call each time.
 */
static uint64_t lot_of(const struct crash_plan *plan,
		       const struct crash_state *state, uint64_t signature)
{
	const struct pending_counts *pending = &plan->cuts[state->cut].pending;
	uint64_t turn = state->cut + !!pending->changes[true];
	struct prng start = { turn / CUTS_IN_TURN };

	return pending->units > FEW_UNITS ? signature :
					    prng_next(&start) + turn;
}

bool cuts_next(struct cuts *cuts, struct state *state)
{
	struct recording *recording = cuts->recording;
	bool shared = is_shared(recording);
	size_t cut;

	*state = (struct state){ .recording = recording, .cut = true };
	while (shapes_next(&cuts->shapes, &state->crash, &cut)) {
		uint64_t signature =
			state_signature(&recording->plan, &state->crash);

		if (!shared || session_owns(cuts->session, signature,
					    lot_of(&recording->plan,
						   &state->crash, signature))) {
			if (shared)
				session_note_site(
					cuts->session, &recording->trace,
					recording->plan.cuts[cut].position,
					true);
			if (g_hash_table_add(cuts->seen,
					     GSIZE_TO_POINTER(signature)))
				return true;
		}
		state_free(&state->crash);
	}
	return false;
}
