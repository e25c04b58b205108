// SPDX-License-Identifier: GPL-2.0-only
/* Judges the crash states of one run, and on request cuts their recovery too. */
#include "check/family/power.h"

#include "check/clean_run.h"
#include "check/family/cuts.h"
#include "check/finding/investigate.h"
#include "check/recording.h"
#include "check/run/workdir.h"
#include "check/sources.h"
#include "util/clock.h"

#define SECOND_CUTS_PER_STATE 8

struct power {
	struct recording other; /* unless it is the clean run that is explored */
	struct cuts cuts;
	uint64_t first_cuts_time, second_cuts_time;
	bool no_second_cuts;
};

/* Disturbing a run slows it; one that is stopped early still has its states. */
static uint64_t recording_limit(const struct session *session)
{
	uint64_t left = session_time_left(session);
	uint64_t usual = 4 * session->run_time + 2 * NSEC_PER_SEC;
	bool may_end = session->run_time < left / 2;
	uint64_t limit = MAX(left / 4, may_end ? MIN(usual, left / 2) : 0);

	if (session->config->record_only)
		return MAX(session->config->budget, usual);
	return MAX(limit, MIN(usual, SHORT_RUN));
}

static bool open_power(struct queue *queue)
{
	struct session *session = queue->session;
	struct power *power = g_new0(struct power, 1);
	struct recording *recording = &session->clean;
	g_autofree char *refusal = NULL;
	struct span span = {};
	bool usable = true;

	power->other = (struct recording){ .source = &session->source,
					   .timing = queue->row->timing,
					   .round = queue->row->round,
					   .limit = recording_limit(session) };
	if (queue->row->timing != TIMING_UNDISTURBED) {
		recording = &power->other;
		usable = clean_run_other(session, recording);
	}
	refusal = aim_resolve(&session->config->aim, &recording->trace, &span);
	if (refusal)
		report_warn(session->report, "the %s run was left out: %s",
			    timing_names[recording->timing], refusal);
	if (usable && !refusal) {
		cuts_open(&power->cuts, session, recording, &span);
		queue->own = power;
	} else {
		recording_clear(&power->other);
		g_free(power);
	}
	free(span.files);
	return queue->own;
}

static void close_power(struct queue *queue)
{
	struct power *power = queue->own;

	cuts_close(&power->cuts);
	recording_clear(&power->other);
	g_free(power);
}

static uint64_t left(const struct queue *queue, bool urgent)
{
	const struct shapes *shapes =
		&((const struct power *)queue->own)->cuts.shapes;

	return session_share(queue->session, shapes_left(shapes, urgent));
}

/* Returns whether the oracle looked at it, and accepted it. */
static bool try_state(struct session *session, struct state *state)
{
	struct judgement judgement;

	judge_state(&session->judge, state, &judgement);
	if (session_count(session, FAMILY_POWER, &judgement))
		investigate(session, state, &judgement, false);
	return judgement.ruling.outcome == OUTCOME_ACCEPTED && !judgement.equal;
}

/* An oracle that cannot follow itself would reject any second cut. */
static bool can_repeat(struct session *session, struct power *power)
{
	struct phase_result again;

	source_phase(&session->source, PHASE_VERIFY, &again);
	power->no_second_cuts = !phase_succeeded(&again);
	if (power->no_second_cuts)
		report_warn(
			session->report,
			"%s rejects what it leaves behind itself, so second cuts were given up",
			phase_name(session->source.scenario, PHASE_VERIFY));
	return !power->no_second_cuts;
}

static void cut_recovery(struct session *session, struct power *power,
			 const struct state *first)
{
	struct source *source = &session->source;
	struct recording recording = { .source = source,
				       .timing = first->recording->timing,
				       .round = first->recording->round,
				       .limit = source->limits[PHASE_VERIFY],
				       .origin = first };
	struct state second;
	struct cuts cuts;
	size_t size;
	const char *acks = state_output(first, &size);

	workdir_set_past(acks, size, 1);
	source->ops->record(&recording);
	if (!recording.spoiled && phase_succeeded(&recording.run) &&
	    can_repeat(session, power) &&
	    !(source->ops->is_model && recording.trace.unseen)) {
		source->ops->leave(source);
		cuts_open(&cuts, session, &recording, &(struct span){});
		for (int i = 0;
		     i < SECOND_CUTS_PER_STATE && session_time_left(session) &&
		     cuts_next(&cuts, &second);
		     i++) {
			try_state(session, &second);
			state_free(&second.crash);
		}
		report_note(
			session->report,
			"some states were cut a second time, while %s recovered them",
			phase_name(source->scenario, PHASE_VERIFY));
		cuts_close(&cuts);
	}
	source->ops->leave(source);
	recording_clear(&recording);
}

static bool step(struct queue *queue)
{
	struct session *session = queue->session;
	struct power *power = queue->own;
	uint64_t start = clock_now();
	struct state state;
	bool accepted;

	if (!cuts_next(&power->cuts, &state))
		return false;
	accepted = try_state(session, &state);
	power->first_cuts_time += clock_now() - start;
	/* A few seconds' grace lets a short run have every state cut again. */
	if (accepted && session->config->second_cut && !power->no_second_cuts &&
	    session_time_left(session) &&
	    power->second_cuts_time <=
		    power->first_cuts_time + 10 * NSEC_PER_SEC) {
		start = clock_now();
		cut_recovery(session, power, &state);
		power->second_cuts_time += clock_now() - start;
	}
	state_free(&state.crash);
	return true;
}

const struct queue_ops power_queue = { open_power, step, left, close_power };
