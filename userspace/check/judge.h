/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs verify, and repair, on a state, and says what the state is. */
#ifndef CHECK_JUDGE_H
#define CHECK_JUDGE_H

#include "check/guest/rig.h"
#include "check/plan/table.h"

enum outcome {
	OUTCOME_ACCEPTED,
	OUTCOME_DATA_LOSS,
	OUTCOME_NEEDS_REPAIR,
	OUTCOME_HANG,
	OUTCOME_UNMOUNTABLE,
	OUTCOME_UNSTABLE, /* verify rejected it once, and accepted it once */
	OUTCOME_SPOILED, /* by the module's memory limit: no verdict */
};

/* A state that can be had afresh as often as needed. */
struct trial {
	/* Mounts it and sets $FICKLE_ACKS. Returns 0, or a negative errno. */
	int (*present)(void *context);
	void *context;
	uint64_t acks_hash;
	bool may_skip; /* if it equals one that was verified before */
	bool live; /* it lies partly in the page cache */
};

struct judgement {
	enum outcome outcome;
	bool equal; /* then @verify has its status, but no output */
	size_t memo; /* shared by equal states, from 1; or 0 */
	bool repaired; /* @repair was run */
	bool shut_down; /* the filesystem gave up during a live verify */
	struct phase_result verify, repair;
	char kernel[1024]; /* why it did not mount */
};

struct judge {
	struct rig *rig;
	bool own_limit; /* verify's time limit is ours, not the user's */
	bool hang_confirmed;
	uint64_t verify_time; /* of the baseline */
	unsigned int slow_digests;
	struct table digests;
	struct memo {
		enum outcome outcome;
		int status;
		struct finding *finding;
	} * memos;
	size_t nr_memos;
};

/* Leaves nothing mounted. */
void judge_trial(struct judge *judge, const struct trial *trial,
		 struct judgement *judgement);

/* Judges a rejected state again, for its output and in case verify wavers. */
void judge_confirm(struct judge *judge, const struct trial *trial,
		   struct judgement *judgement);

void judge_free(struct judge *judge);

#endif
