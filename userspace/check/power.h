/* SPDX-License-Identifier: GPL-2.0-only */
/* Power faults: the crash states of one recording. */
#ifndef CHECK_POWER_H
#define CHECK_POWER_H

#include "check/plan/shapes.h"
#include "check/recording.h"
#include "check/session.h"

struct power_explorer {
	struct session *session;
	struct recording *recording;
	struct crash_plan plan;
	struct state_source source;
	struct table seen; /* the signatures of states that were tried */
	uint64_t tried;
	uint64_t first_cuts_time, second_cuts_time;
	bool no_second_cuts;

	/* If the recording is of a recovery: from which state. */
	const struct power_state *first_cut;
};

/* One state of an explorer. */
struct power_state {
	struct power_explorer *explorer;
	struct crash_state state;
};

void power_open(struct power_explorer *explorer, struct session *session,
		struct recording *recording, const struct span *span);
/* Tries one more state. Returns false if none is left. */
bool power_step(struct power_explorer *explorer);
void power_close(struct power_explorer *explorer);

/* For power_finding.c, which takes over from a rejected state. */
struct trial power_trial(struct power_state *state);
/* What $FICKLE_ACKS holds for it. */
const char *power_acks(const struct power_state *state, size_t *size);
void power_investigate(struct power_state *state, struct judgement *judgement);

#endif
