/* SPDX-License-Identifier: GPL-2.0-only */
/* Shows a state to the oracle, and to repair, and says what the state is. */
#ifndef CHECK_ORACLE_JUDGE_H
#define CHECK_ORACLE_JUDGE_H

#include "check/oracle/oracle.h"

struct judgement {
	struct decision decision; /* if @equal, without its output */
	bool equal;
	bool hasty; /* it is a hang by a short limit */
	bool repaired; /* @repair was run */
	bool gave_up; /* the filesystem did, while the oracle used it */
	struct phase_result repair;
	const char *damage; /* with OUTCOME_DAMAGED; interned */
};

/* What a phase takes. */
struct demand {
	uint64_t time, cpu_time, memory;
};

/* Set the oracle's first members and @skip_equal; the rest starts zeroed. Needs shared_open(). */
struct judge {
	struct oracle oracle;
	bool skip_equal;
	bool own_limit; /* the oracle's time limit is ours, not the user's */
	uint64_t deadline; /* by the clock, of a budget that the user gave; or 0 */
	struct demand usual; /* the oracle's, on the clean run's files */
	bool patient; /* a state that seemed to hang was only slow */
	bool must_watch; /* even if it spares no state */
	bool cannot_watch;
	int64_t watch_credit; /* the CPU time that watching has saved */
	uint64_t oracle_time; /* on the state that it last accepted */
	uint64_t digest_debt; /* how much longer comparing has taken */
};

const struct oracle_ops *oracle_of(const struct scenario *scenario);
/* A new reference to what the oracle expects of @state; NULL for verify. */
GVariant *judge_expectation(struct judge *judge, const struct state *state);

/* Whether it can learn what the oracle looks at: see footprints.h. */
bool judge_can_watch(const struct judge *judge);

void judge_state(struct judge *judge, const struct state *state,
		 struct judgement *judgement);
/* The same without a long wait, for a state that only helps to explain another. */
void judge_briefly(struct judge *judge, const struct state *state,
		   struct judgement *judgement);

/* Judges a rejected state again, for its output and in case the oracle wavers. */
void judge_confirm(struct judge *judge, const struct state *state,
		   struct judgement *judgement);

void judge_free(struct judge *judge);

/*
 * memo.c: verdicts by @files, which is a hash of them, or 0 for none. The same files
 * are another state after other promises, another fault, or a new boot: its context.
 */
uint64_t memo_context(const struct state *state, GVariant *expectation);
bool memo_recall(uint64_t context, uint64_t files, bool hasty,
		 struct judgement *judgement);
void memo_keep(uint64_t context, uint64_t files,
	       const struct judgement *judgement);

#endif
