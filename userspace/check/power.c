// SPDX-License-Identifier: GPL-2.0-only
/* Builds and judges crash states, and on request cuts their recovery too. */
#include "check/power.h"

#include <xxhash.h>

#include "util/clock.h"

#define SECOND_CUTS_PER_STATE 8

void power_open(struct power_explorer *explorer, struct session *session,
		struct recording *recording, const struct span *span)
{
	*explorer = (struct power_explorer){ .session = session,
					     .recording = recording };
	crash_plan_init(&explorer->plan, &recording->history,
			session->rig.spec.unit, span);
	state_source_init(&explorer->source, &explorer->plan,
			  session->config->seed);
}

void power_close(struct power_explorer *explorer)
{
	state_source_free(&explorer->source);
	crash_plan_free(&explorer->plan);
	table_free(&explorer->seen);
}

const char *power_acks(const struct power_state *state, size_t *size)
{
	const struct crash_plan *plan;

	state = state->explorer->first_cut ?: state;
	plan = &state->explorer->plan;
	*size = history_acks_size(plan->history,
				  plan->cuts[state->state.cut].acks);
	return plan->history->text ?: "";
}

static void build(const struct power_state *state)
{
	size_t size;
	const char *acks = power_acks(state, &size);

	recording_build(state->explorer->recording, &state->explorer->plan,
			&state->state);
	rig_set_acks(acks, size);
}

static int present(void *context)
{
	const struct power_state *state = context;
	struct rig *rig = &state->explorer->session->rig;

	build(state);
	return rig_mount(rig, rig->scratch);
}

struct trial power_trial(struct power_state *state)
{
	size_t size;
	const char *acks = power_acks(state, &size);

	return (struct trial){
		.present = present,
		.context = state,
		.acks_hash = XXH64(acks, size, 0),
		.may_skip = !state->explorer->session->config->no_skip_equal,
	};
}

/* Passes over what other workers own, and what is the very same disk. */
static bool next_state(struct power_explorer *explorer,
		       struct crash_state *state)
{
	while (state_source_next(&explorer->source, state)) {
		uint64_t signature = state_signature(&explorer->plan, state);

		if ((explorer->first_cut ||
		     session_owns(explorer->session, signature)) &&
		    !(*table_slot(&explorer->seen, signature))++)
			return true;
		state_free(state);
	}
	return false;
}

/* Returns whether verify ran on it, and accepted it. */
static bool try_state(struct power_state *state)
{
	struct session *session = state->explorer->session;
	struct trial trial = power_trial(state);
	struct judgement judgement;

	judge_trial(&session->judge, &trial, &judgement);
	state->explorer->tried++;
	if (session_count(session, FAMILY_POWER, &judgement))
		power_investigate(state, &judgement);
	return judgement.outcome == OUTCOME_ACCEPTED && !judgement.equal;
}

/* A verify that cannot follow itself would reject any second cut. */
static bool verify_can_repeat(struct power_explorer *explorer)
{
	struct session *session = explorer->session;
	struct phase_result again;

	rig_phase(&session->rig, PHASE_VERIFY, &again);
	if (phase_succeeded(&again))
		return true;
	report_warn(
		session->report,
		"verify rejects what it leaves behind itself, so second cuts were given up");
	explorer->no_second_cuts = true;
	return false;
}

static void cut_recovery(struct power_state *first)
{
	struct session *session = first->explorer->session;
	struct recording recording = {
		.rig = &session->rig,
		.mode = first->explorer->recording->mode,
	};
	struct power_explorer explorer;
	struct power_state second = { .explorer = &explorer };
	const struct span whole = {};

	build(first);
	if (recording_of_recovery(&recording, session->config->seed) &&
	    phase_succeeded(&recording.run) &&
	    verify_can_repeat(first->explorer)) {
		recording_rewind(&recording);
		power_open(&explorer, session, &recording, &whole);
		explorer.first_cut = first;
		while (explorer.tried < SECOND_CUTS_PER_STATE &&
		       session_time_left(session) &&
		       next_state(&explorer, &second.state)) {
			try_state(&second);
			state_free(&second.state);
		}
		report_note(
			session->report,
			"some states were cut a second time, while verify recovered them");
		power_close(&explorer);
	}
	recording_free(&recording);
}

bool power_step(struct power_explorer *explorer)
{
	struct power_state state = { .explorer = explorer };
	uint64_t start = clock_now();
	bool accepted;

	if (!next_state(explorer, &state.state))
		return false;
	accepted = try_state(&state);
	explorer->first_cuts_time += clock_now() - start;
	/* A few seconds' grace lets a short run have every state cut again. */
	if (accepted && explorer->session->config->second_cut &&
	    !explorer->no_second_cuts && session_time_left(explorer->session) &&
	    explorer->second_cuts_time <=
		    explorer->first_cuts_time + 10 * NSEC_PER_SEC) {
		start = clock_now();
		cut_recovery(&state);
		explorer->second_cuts_time += clock_now() - start;
	}
	state_free(&state.state);
	return true;
}
