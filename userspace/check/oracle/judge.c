// SPDX-License-Identifier: GPL-2.0-only
/* Every look gets a state of its own, so that none mends it for the next. */
#include "check/oracle/judge.h"

#include "check/model/digest.h"
#include "check/oracle/footprints.h"
#include "check/source/recording.h"
#include "check/source/sources.h"
#include "util/clock.h"
#include "util/shared.h"

#define DIGEST_SLACK (50 * NSEC_PER_MSEC)
#define MAX_DIGEST_OVERRUN NSEC_PER_SEC
#define MIN_HASTY_LIMIT NSEC_PER_SEC
/* One part in this many of the oracle's time may go into watching it in vain. */
#define WATCH_SHARE 16
/* A key in the shared table. */
#define HANG_CONFIRMED 1

struct evaluation {
	struct judge *judge;
	struct source *source;
	const struct state *state;
	GVariant *expectation;
	struct judgement *judgement;
	uint64_t short_limit; /* of the oracle's time; 0 to wait for all of it */
	uint64_t context; /* for its memos */
};

const struct oracle_ops *oracle_of(const struct scenario *scenario)
{
	static const struct oracle_ops *const oracles[NR_ORACLES] = {
		&verify_oracle, &view_oracle, &files_oracle
	};

	return oracles[scenario->oracle];
}

GVariant *judge_expectation(struct judge *judge, const struct state *state)
{
	const struct oracle_ops *ops =
		oracle_of(judge->oracle.source->scenario);

	return ops->expect ? ops->expect(&judge->oracle, state_first(state)) :
			     NULL;
}

static bool is_in_memory(const struct state *state)
{
	return !state->cut && state->recording->in_memory;
}

static const char *damage_of(const struct source *source)
{
	return source->ops->damage ? source->ops->damage(source) : NULL;
}

/* Gives 0 for none: comparing pays only while it is quicker than the oracle. */
static uint64_t hash_folder(const struct evaluation *evaluation)
{
	struct judge *judge = evaluation->judge;
	uint64_t fair = judge->oracle_time + DIGEST_SLACK, start = clock_now();
	uint64_t deadline = start + fair + MAX_DIGEST_OVERRUN, digest;
	bool done;

	if (judge->digest_debt >= 2 * MAX_DIGEST_OVERRUN ||
	    is_in_memory(evaluation->state))
		return 0;
	done = digest_folder(deadline, &digest);
	judge->digest_debt += MIN(clock_now(), deadline) - start;
	judge->digest_debt -= MIN(judge->digest_debt, fair);
	if (!done)
		return 0;
	if (damage_of(evaluation->source))
		digest = ~digest;
	if (evaluation->source->ops->learn)
		evaluation->source->ops->learn(evaluation->state, digest);
	return digest;
}

static bool recall(const struct evaluation *evaluation, uint64_t files)
{
	struct judgement *judgement = evaluation->judgement;

	return memo_recall(evaluation->context, files, false, judgement) ||
	       (evaluation->short_limit &&
		memo_recall(evaluation->context, files, true, judgement));
}

static void remember(const struct evaluation *evaluation, uint64_t files)
{
	memo_keep(evaluation->context, files, evaluation->judgement);
}

static void test(const struct evaluation *evaluation, struct decision *decision)
{
	oracle_of(evaluation->source->scenario)
		->test(evaluation->source, evaluation->expectation, decision);
}

/*
 * A limit that we chose may be tripped by emulation, or by a long recovery, so the
 * oracle gets three times that. No wait goes far past the user's budget.
 */
static void test_patiently(const struct evaluation *evaluation,
			   struct decision *decision)
{
	uint64_t *limit = &evaluation->source->limits[PHASE_VERIFY];
	struct judge *judge = evaluation->judge;
	uint64_t usual = *limit, given = 3 * usual, now = clock_now();
	bool hasty = evaluation->short_limit;

	if (hasty)
		given = evaluation->short_limit;
	else if (judge->deadline)
		given = CLAMP(judge->deadline - MIN(now, judge->deadline),
			      usual, given);
	*limit = judge->own_limit ? given : usual;
	test(evaluation, decision);
	*limit = usual;
	if (!judge->own_limit)
		return;
	if (decision->result.end != PHASE_TIMED_OUT)
		*limit = MAX(usual, 2 * decision->result.duration);
	else if (hasty)
		evaluation->judgement->hasty = true;
	else if (given < 3 * usual)
		decision->outcome = OUTCOME_UNFINISHED;
	else
		shared_put(HANG_CONFIRMED, NULL, 0);
}

static bool is_mended(const struct evaluation *evaluation)
{
	struct judgement *judgement = evaluation->judgement;
	struct decision again;

	/* A page cache has no copy: another run might leave a sound one. */
	if (!scenario_has(evaluation->source->scenario, PHASE_REPAIR) ||
	    (!is_in_memory(evaluation->state) &&
	     state_present(evaluation->state)))
		return false;
	source_phase(evaluation->source, PHASE_REPAIR, &judgement->repair);
	judgement->repaired = true;
	test(evaluation, &again);
	return again.outcome == OUTCOME_ACCEPTED;
}

static void ask_oracle(const struct evaluation *evaluation)
{
	struct decision *decision = &evaluation->judgement->decision;
	uint64_t start = clock_now();

	test_patiently(evaluation, decision);
	if (decision->outcome == OUTCOME_ACCEPTED)
		evaluation->judge->oracle_time = clock_now() - start;
}

/* Finds out what kind of harm the oracle has met, if any. */
static void classify(const struct evaluation *evaluation)
{
	const struct oracle_ops *ops = oracle_of(evaluation->source->scenario);
	struct judgement *judgement = evaluation->judgement;
	struct decision *decision = &judgement->decision;

	if (decision->outcome == OUTCOME_DATA_LOSS && ops->refine)
		ops->refine(&evaluation->judge->oracle,
			    state_first(evaluation->state), decision);
	if (decision->outcome == OUTCOME_ACCEPTED ||
	    decision->outcome == OUTCOME_UNFINISHED)
		return;
	judgement->gave_up = is_in_memory(evaluation->state) &&
			     evaluation->source->ops->gave_up();
	judgement->damage = g_intern_string(damage_of(evaluation->source));
	if (!judgement->gave_up && judgement->damage)
		decision->outcome = OUTCOME_DAMAGED;
	else if (!judgement->gave_up && is_mended(evaluation))
		decision->outcome = OUTCOME_NEEDS_REPAIR;
	else if (decision->result.end == PHASE_TIMED_OUT)
		decision->outcome = OUTCOME_HANG;
}

bool judge_can_watch(const struct judge *judge)
{
	const struct source *source = judge->oracle.source;

	return judge->skip_equal && source->ops->make_tree &&
	       source->scenario->oracle != ORACLE_FILES && !judge->cannot_watch;
}

/* Each call that names a path is paused, which can more than double the oracle's time. */
static bool wants_to_watch(const struct judge *judge)
{
	return judge_can_watch(judge) &&
	       (judge->must_watch || judge->watch_credit >= 0);
}

/* Returns the hash for the oracle's footprint, or 0 if that is not known. */
static uint64_t examine_watching(const struct evaluation *evaluation,
				 const struct aspects *aspects)
{
	const struct judgement *judgement = evaluation->judgement;
	struct judge *judge = evaluation->judge;
	bool watches = wants_to_watch(judge);
	int64_t usual = (int64_t)judge->usual.cpu_time;
	uint64_t hash = 0;

	if (watches)
		footprint_begin(aspects);
	ask_oracle(evaluation);
	judge->watch_credit += usual / WATCH_SHARE;
	if (watches)
		judge->watch_credit -= CLAMP(
			(int64_t)judgement->decision.result.cpu_time - usual, 0,
			4 * usual);
	judge->cannot_watch |= watches && !footprint_end(&hash);
	/* It may have failed only for being traced. */
	if (watches && !hash && judgement->decision.outcome &&
	    !state_present(evaluation->state))
		ask_oracle(evaluation);
	classify(evaluation);
	if (hash && !judgement->repaired)
		return hash;
	if (evaluation->state->recording == judge->oracle.clean)
		footprints_doubt();
	return 0;
}

static bool recall_by_footprint(const struct evaluation *evaluation,
				const struct aspects *aspects)
{
	uint64_t hash;

	for (size_t i = 0; footprint_hash(aspects, i, &hash); i++)
		if (recall(evaluation, hash))
			return true;
	return false;
}

/* For a source that knows the files of a state without building it. */
static void evaluate_tree(const struct evaluation *evaluation,
			  const struct aspects *aspects)
{
	if (recall(evaluation, aspects->whole))
		return;
	if (recall_by_footprint(evaluation, aspects)) {
		evaluation->judge->watch_credit +=
			(int64_t)evaluation->judge->usual.cpu_time;
	} else {
		state_present(evaluation->state);
		remember(evaluation, examine_watching(evaluation, aspects));
		evaluation->source->ops->leave(evaluation->source);
	}
	remember(evaluation, aspects->whole);
}

static void evaluate_folder(const struct evaluation *evaluation, bool may_skip)
{
	struct decision *decision = &evaluation->judgement->decision;
	struct source *source = evaluation->source;
	uint64_t foreseen = may_skip ? source->ops->foresee(evaluation->state) :
				       0;
	uint64_t found = 0;
	int error;

	if (recall(evaluation, foreseen))
		return;
	error = state_present(evaluation->state);
	if (may_skip && !error)
		found = hash_folder(evaluation);
	if (error) {
		decision->outcome = OUTCOME_UNMOUNTABLE;
		output_add(&decision->result.output, source->trouble,
			   strlen(source->trouble));
	} else if (!recall(evaluation, found)) {
		ask_oracle(evaluation);
		classify(evaluation);
	}
	if (source->ops->leave(source) || error == ENOMEM || error == EAGAIN) {
		decision->outcome = OUTCOME_SKIPPED;
		return;
	}
	remember(evaluation, found);
	remember(evaluation, foreseen);
}

/* Once the oracle has hung, other states get a short wait, unless they make a new finding. */
static uint64_t short_limit(const struct judge *judge)
{
	return !judge->patient && shared_get(HANG_CONFIRMED, NULL) ?
		       MAX(MIN_HASTY_LIMIT, 10 * judge->usual.time) :
		       0;
}

static void evaluate(struct judge *judge, const struct state *state,
		     bool may_skip, uint64_t limit, struct judgement *judgement)
{
	g_autoptr(GVariant) expectation = judge_expectation(judge, state);
	struct source *source = judge->oracle.source;
	const struct evaluation evaluation = { judge,
					       source,
					       state,
					       expectation,
					       judgement,
					       limit,
					       memo_context(state,
							    expectation) };
	struct aspects aspects;
	struct tree tree;

	*judgement = (struct judgement){};
	if (recording_cannot_restart(state->recording)) {
		judgement->decision.outcome = OUTCOME_NEEDS_REPAIR;
	} else if (may_skip && source->ops->make_tree) {
		source->ops->make_tree(state, &tree);
		aspects_init(&aspects, &tree);
		tree_free(&tree);
		evaluate_tree(&evaluation, &aspects);
		aspects_free(&aspects);
	} else {
		evaluate_folder(&evaluation, may_skip);
	}
}

void judge_state(struct judge *judge, const struct state *state,
		 struct judgement *judgement)
{
	evaluate(judge, state, judge->skip_equal, short_limit(judge),
		 judgement);
}

void judge_briefly(struct judge *judge, const struct state *state,
		   struct judgement *judgement)
{
	evaluate(judge, state, judge->skip_equal,
		 short_limit(judge) ?:
				      judge->oracle.source->limits[PHASE_VERIFY],
		 judgement);
}

void judge_confirm(struct judge *judge, const struct state *state,
		   struct judgement *judgement)
{
	bool hung = judgement->decision.outcome == OUTCOME_HANG &&
		    !judgement->hasty;
	struct judgement second;

	/* A hang has had all the time that it can get, but may lack its output. */
	if (is_in_memory(state) || (hung && !judgement->equal))
		return;
	evaluate(judge, state, false, hung ? short_limit(judge) : 0, &second);
	judge->patient |= judgement->hasty &&
			  second.decision.result.end != PHASE_TIMED_OUT;
	if (second.decision.outcome == OUTCOME_ACCEPTED && !judgement->hasty)
		judgement->decision.outcome = OUTCOME_UNSTABLE;
	else if (second.decision.outcome != OUTCOME_SKIPPED)
		*judgement = second;
}

void judge_free(struct judge *judge)
{
	GHashTable *tables[] = { judge->oracle.old, judge->oracle.new,
				 judge->oracle.varying, judge->oracle.read };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (tables[i])
			g_hash_table_unref(tables[i]);
}
