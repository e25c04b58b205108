// SPDX-License-Identifier: GPL-2.0-only
/* Every verify gets a state of its own, so that none mends it for the next. */
#include "check/judge.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "check/guest/machine.h"
#include "check/guest/tree.h"
#include "util/alloc.h"
#include "util/clock.h"

#define MIN_DIGEST_TIME NSEC_PER_SEC
#define MAX_SLOW_DIGESTS 2

static int64_t starved(const struct judge *judge)
{
	return fickle_stat(judge->rig->scratch, FICKLE_STAT_STARVED);
}

/* Comparing pays only while it is quicker than verifying. */
static bool take_digest(struct judge *judge, uint64_t *digest)
{
	uint64_t allowed = judge->verify_time + MIN_DIGEST_TIME;

	if (judge->slow_digests == MAX_SLOW_DIGESTS)
		return false;
	if (!tree_digest(clock_now() + allowed, digest)) {
		judge->slow_digests++;
		return false;
	}
	judge->slow_digests = 0;
	return true;
}

static bool recall(struct judge *judge, uint64_t key,
		   struct judgement *judgement)
{
	const struct memo *memo;

	judgement->memo = *table_slot(&judge->digests, key);
	if (!judgement->memo)
		return false;
	memo = &judge->memos[judgement->memo - 1];
	judgement->equal = true;
	judgement->outcome = memo->outcome;
	judgement->verify.status = memo->status;
	return true;
}

static void remember(struct judge *judge, uint64_t key,
		     struct judgement *judgement)
{
	*ARRAY_PUSH(&judge->memos, &judge->nr_memos) =
		(struct memo){ judgement->outcome, judgement->verify.status,
			       NULL };
	judgement->memo = judge->nr_memos;
	*table_slot(&judge->digests, key) = judge->nr_memos;
}

static bool present_again(struct judge *judge, const struct trial *trial)
{
	rig_unmount(judge->rig);
	return !trial->present(trial->context);
}

/* A limit that we chose may be tripped by emulation, or by a long recovery. */
static void verify(struct judge *judge, const struct trial *trial,
		   struct phase_result *result)
{
	uint64_t *limit = &judge->rig->limits[PHASE_VERIFY], first = *limit;

	rig_phase(judge->rig, PHASE_VERIFY, result);
	if (result->end != PHASE_TIMED_OUT || !judge->own_limit ||
	    judge->hang_confirmed || !present_again(judge, trial))
		return;
	*limit = 3 * first;
	rig_phase(judge->rig, PHASE_VERIFY, result);
	if (result->end == PHASE_TIMED_OUT) {
		judge->hang_confirmed = true;
		*limit = first;
	}
}

static bool is_mended(struct judge *judge, const struct trial *trial,
		      struct judgement *judgement)
{
	struct phase_result again;

	/* A live state has no copy: another run might leave a sound one. */
	if (!scenario_has(judge->rig->scenario, PHASE_REPAIR) ||
	    (trial->live ? !judge->rig->mounted : !present_again(judge, trial)))
		return false;
	rig_phase(judge->rig, PHASE_REPAIR, &judgement->repair);
	judgement->repaired = true;
	rig_phase(judge->rig, PHASE_VERIFY, &again);
	return phase_succeeded(&again);
}

static enum outcome examine(struct judge *judge, const struct trial *trial,
			    struct judgement *judgement)
{
	verify(judge, trial, &judgement->verify);
	if (phase_succeeded(&judgement->verify))
		return OUTCOME_ACCEPTED;
	judgement->shut_down = trial->live && judge->rig->mounted &&
			       !rig_is_writable();
	if (!judgement->shut_down && is_mended(judge, trial, judgement))
		return OUTCOME_NEEDS_REPAIR;
	return judgement->verify.end == PHASE_TIMED_OUT ? OUTCOME_HANG :
							  OUTCOME_DATA_LOSS;
}

static void explain_mount(const struct trial *trial,
			  struct judgement *judgement, int error)
{
	int watch = machine_watch_messages();
	char *said;

	trial->present(trial->context);
	said = machine_messages(watch);
	snprintf(judgement->kernel, sizeof(judgement->kernel), "%smount: %s\n",
		 said, strerror(error));
	free(said);
	judgement->outcome = OUTCOME_UNMOUNTABLE;
}

void judge_trial(struct judge *judge, const struct trial *trial,
		 struct judgement *judgement)
{
	int64_t starved_before = starved(judge);
	int error = -trial->present(trial->context);
	bool comparable = false;
	uint64_t key = 0;

	*judgement = (struct judgement){};
	if (error) {
		explain_mount(trial, judgement, error);
	} else {
		comparable = trial->may_skip && take_digest(judge, &key);
		key ^= trial->acks_hash;
		if (!comparable || !recall(judge, key, judgement))
			judgement->outcome = examine(judge, trial, judgement);
	}
	if (error == ENOMEM || starved(judge) != starved_before)
		judgement->outcome = OUTCOME_SPOILED;
	else if (comparable && !judgement->equal)
		remember(judge, key, judgement);
	rig_unmount(judge->rig);
}

void judge_confirm(struct judge *judge, const struct trial *trial,
		   struct judgement *judgement)
{
	struct trial afresh = *trial;
	struct judgement second;

	/* A hang has had its second chance. */
	if (judgement->outcome == OUTCOME_HANG && !judgement->equal)
		return;
	afresh.may_skip = false;
	judge_trial(judge, &afresh, &second);
	if (second.outcome == OUTCOME_ACCEPTED)
		judgement->outcome = OUTCOME_UNSTABLE;
	else if (second.outcome != OUTCOME_SPOILED)
		*judgement = second;
}

void judge_free(struct judge *judge)
{
	table_free(&judge->digests);
	free(judge->memos);
}
