// SPDX-License-Identifier: GPL-2.0-only
/* Gives back lost changes, and moves the cut earlier, while the state still fails. */
#include "check/finding/findings.h"
#include "check/finding/rejection.h"
#include "check/source/recording.h"

/* Each step of shrinking a hang can take the oracle's whole time limit. */
#define MAX_HANGS_IN_SHRINKING 1

struct shrinking {
	struct session *session;
	struct rejection *rejection;
	unsigned int hangs;
};

static enum shrink_answer still_fails(void *context,
				      const struct crash_state *smaller)
{
	struct shrinking *shrinking = context;
	struct judgement *best = shrinking->rejection->judgement;
	const struct state state = { shrinking->rejection->state->recording,
				     true, *smaller };
	struct judgement judgement;

	if (!session_may_shrink(shrinking->session) ||
	    shrinking->hangs == MAX_HANGS_IN_SHRINKING)
		return SHRINK_STOP;
	judge_briefly(&shrinking->session->judge, &state, &judgement);
	shrinking->hangs += judgement.decision.outcome == OUTCOME_HANG;
	if (judgement.decision.outcome != best->decision.outcome)
		return SHRINK_PASSES;
	/* Keep the output, where an equal state has none. */
	judgement.hasty &= best->hasty;
	if (!judgement.equal)
		*best = judgement;
	best->decision.path = judgement.decision.path;
	return SHRINK_FAILS;
}

static enum shrink_answer try_instead(struct shrinking *shrinking,
				      struct crash_state other)
{
	struct crash_state *crash = &shrinking->rejection->state->crash;
	enum shrink_answer answer = still_fails(shrinking, &other);

	state_free(answer == SHRINK_FAILS ? crash : &other);
	if (answer == SHRINK_FAILS)
		*crash = other;
	return answer;
}

/* The last cut before the first loss. It is 0 if there is no such cut. */
static size_t cut_before_losses(const struct crash_plan *plan,
				const struct crash_state *crash)
{
	size_t count = 0;

	if (crash->nr_losses)
		count = COUNT_WHILE(
			i, crash->cut,
			plan->cuts[i].time <=
				plan->changes[crash->losses->change].visible);
	return count ? count - 1 : 0;
}

/* Where each call has a cut, this finds the one that overtook the loss. */
static bool cut_earlier(struct shrinking *shrinking)
{
	struct state *state = shrinking->rejection->state;
	const struct recording *recording = state->recording;
	const struct crash_plan *plan = &recording->plan;
	struct crash_state *crash = &state->crash, without;
	const struct cut *cut;
	size_t low = 0, sound = cut_before_losses(plan, crash);

	while (low < crash->cut && recording->faulted &&
	       plan->cuts[low].position <= recording->fault_position)
		low++;
	while (low < crash->cut) {
		/* If all is well until the loss, an earlier failure is another mistake. */
		size_t middle = low < sound && sound < crash->cut ?
					sound :
					low + (crash->cut - low) / 2;
		enum shrink_answer answer =
			try_instead(shrinking, state_at(plan, crash, middle));

		if (answer == SHRINK_STOP)
			return false;
		low = answer == SHRINK_PASSES ? middle + 1 : low;
	}
	/* It may fail for an acknowledgement, and not for the call in progress. */
	cut = &plan->cuts[crash->cut];
	if (!cut->end || plan->changes[cut->end - 1].origin != cut->position ||
	    state_lost_units(crash, cut->end - 1) ==
		    plan->changes[cut->end - 1].units)
		return true;
	without = state_at(plan, crash, crash->cut);
	while (state_lost_units(&without, cut->end - 1))
		without.nr_losses--;
	state_lose(&without, cut->end - 1, 0,
		   plan->changes[cut->end - 1].units);
	return try_instead(shrinking, without) != SHRINK_STOP;
}

void investigate_shrink(struct session *session, struct rejection *rejection)
{
	struct shrinking shrinking = { session, rejection, 0 };
	struct state *state = rejection->state;
	size_t before = state->crash.nr_losses;

	rejection->unshrunk =
		!state_shrink(&state->crash, still_fails, &shrinking);
	if (state->recording->plan.of_calls)
		rejection->earliest = !rejection->unshrunk &&
				      cut_earlier(&shrinking);
	if (state->crash.nr_losses < before || state->recording->plan.of_calls)
		rejection_examine(rejection);
}

/* A filesystem that gave up has lost what a cut would have. */
static bool may_need_no_fault(const struct session *session,
			      const struct state *state, bool needs_no_cut)
{
	const struct recording *recording = state->recording;

	/* A disk's clean run may have been let go, for lack of memory. */
	return recording->faulted && !needs_no_cut &&
	       (state->cut || recording->remounted) &&
	       (!session->source.ops->room || session->clean.own);
}

/* Whether the mistake is one that power cuts show. With @take, they get it. */
static bool needs_no_fault(struct session *session, const struct state *state,
			   bool needs_no_cut, bool take)
{
	struct recording *clean = &session->clean;
	bool planned = clean->plan.nr_cuts, alone;
	struct judgement judgement;
	struct state plain;

	if (!may_need_no_fault(session, state, needs_no_cut))
		return false;
	if (!planned)
		recording_plan(clean, &session->span);
	alone = blame_cut_alone(session, state, &plain, &judgement);
	if (alone && take && (session->config->families & 1U << FAMILY_POWER))
		investigate(session, &plain, &judgement, false);
	else if (alone && take)
		report_warn(
			session->report,
			"some states were rejected that a power cut leaves without any other fault; give --faults power to see them");
	state_free(&plain.crash);
	if (!planned)
		crash_plan_free(&clean->plan);
	return alone;
}

bool investigate_is_new(struct session *session, struct state *state,
			struct judgement *judgement, bool needs_no_cut)
{
	struct rejection rejection = { .state = state,
				       .judgement = judgement,
				       .needs_no_cut = needs_no_cut };
	bool is_new;

	if (needs_no_fault(session, state, needs_no_cut, false))
		return false;
	rejection_examine(&rejection);
	is_new = !findings_find(session, &rejection) &&
		 !g_hash_table_contains(
			 session->groups,
			 GSIZE_TO_POINTER(findings_group(&rejection)));
	rejection_free(&rejection);
	return is_new;
}

static void free_rejected_cut(void *cut)
{
	state_free(&((struct rejected_cut *)cut)->crash);
}

static void keep_for_fix(struct session *session,
			 const struct rejection *rejection,
			 const struct finding *finding)
{
	const struct state *state = rejection->state;
	const struct crash_plan *plan = &state->recording->plan;
	struct rejected_cut cut = { .cause = rejection->diagnosis.facts->cause,
				    .finding = finding };

	if (state->recording != &session->clean || !plan->of_calls ||
	    finding->inconclusive)
		return;
	if (!session->rejected) {
		session->rejected = g_array_new(false, false, sizeof(cut));
		g_array_set_clear_func(session->rejected, free_rejected_cut);
	}
	cut.crash = state_at(plan, &state->crash, state->crash.cut);
	g_array_append_val(session->rejected, cut);
}

static void find_or_add(struct session *session, struct rejection *rejection)
{
	void *group = GSIZE_TO_POINTER(findings_group(rejection));
	struct finding *finding = g_hash_table_lookup(session->groups, group);
	struct judgement *judgement = rejection->judgement;

	if (finding && rejection->state->cut) {
		finding->states++;
		return;
	}
	if (rejection->state->cut && !rejection->needs_no_cut) {
		investigate_shrink(session, rejection);
		if (needs_no_fault(session, rejection->state, false, true))
			return;
	}
	if (!findings_find(session, rejection))
		judge_confirm(&session->judge, rejection->state, judgement);
	if (!outcome_is_harm(judgement->decision.outcome))
		return;
	/* Its group was found before this, and may hold true losses too. */
	if (rejection_find_damage(rejection)) {
		findings_add(session, rejection);
		return;
	}
	finding = findings_add(session, rejection);
	keep_for_fix(session, rejection, finding);
	/* One wavering answer says nothing about similar states. */
	if (judgement->decision.outcome != OUTCOME_UNSTABLE &&
	    rejection->state->cut)
		g_hash_table_insert(session->groups, group, finding);
}

void investigate(struct session *session, struct state *state,
		 struct judgement *judgement, bool needs_no_cut)
{
	struct rejection rejection = { .state = state,
				       .judgement = judgement,
				       .needs_no_cut = needs_no_cut };

	if (needs_no_fault(session, state, needs_no_cut, true))
		return;
	rejection_examine(&rejection);
	find_or_add(session, &rejection);
	rejection_free(&rejection);
}
