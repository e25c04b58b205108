/* SPDX-License-Identifier: GPL-2.0-only */
/* One worker's check of one filesystem. */
#ifndef CHECK_SESSION_H
#define CHECK_SESSION_H

#include "check/config.h"
#include "check/judge.h"
#include "report/report.h"

struct session {
	const struct check_config *config;
	struct report *report;
	struct rig rig;
	struct judge judge;
	uint64_t started; /* the worker, had each setup taken no time */
	uint64_t deadline;
	uint64_t tried;
	uint64_t run_time; /* of the baseline */
	uint64_t starting_stamp; /* tree_stamp() of the starting state */
	uint64_t starting_digest; /* its tree_digest(), once that is needed */
	bool acks_are_timely; /* a run went on working after one */
	struct table groups; /* see findings_group() */
};

/* Checks on this kernel. A broken scenario ends the program with status 2. */
struct report *session_check_all(const struct check_config *config);

/* Whether this worker is the one to try what @number stands for. */
bool session_owns(const struct session *session, uint64_t number);
uint64_t session_workers(const struct session *session);

/* 0 also once --max-states is reached. */
uint64_t session_time_left(const struct session *session);
/* Whether there is time to shrink a finding, which gets a little grace. */
bool session_may_shrink(const struct session *session);

struct report_case *session_case(struct session *session, enum family family);
/* Counts a state. Returns whether it makes a finding. */
bool session_count(struct session *session, enum family family,
		   const struct judgement *judgement);

#endif
