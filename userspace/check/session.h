/* SPDX-License-Identifier: GPL-2.0-only */
/* One worker's check of one filesystem: what its parts share, and its accounts. */
#ifndef CHECK_SESSION_H
#define CHECK_SESSION_H

#include "check/config.h"
#include "check/judge.h"

struct session {
	const struct check_config *config;
	struct report *report;
	struct source source;
	struct judge judge;
	struct recording clean; /* the run without faults */
	struct span span; /* in that */
	uint64_t started; /* the worker, had each setup taken no time */
	uint64_t deadline;
	uint64_t tried;
	uint64_t run_time; /* of the clean run */
	uint64_t compared; /* when the oracle last saw a run without faults */
	bool alone; /* it shares no runs with other jobs, and samples all of its own */
	bool acks_are_timely; /* a run went on working after one */
	GHashTable *groups; /* from findings_group() to the finding */
	GHashTable *sites; /* from a stack to whether a fault was tried there */
};

/* Whether it is the one to try something: @number picks the shard, @lot the job. */
bool session_owns(const struct session *session, uint64_t number, uint64_t lot);
/* For the order in which it tries them. */
uint64_t session_seed(const struct session *session);
/* This worker's part of @count. */
uint64_t session_share(const struct session *session, uint64_t count);

bool session_is_full(const struct session *session); /* by --max-states */
/* 0 also once it is full. */
uint64_t session_time_left(const struct session *session);
/* Whether there is time to shrink a finding, which gets a little grace. */
bool session_may_shrink(const struct session *session);

struct report_case *session_case(struct session *session, enum family family);
/* Counts a state. Returns whether it makes a finding. */
bool session_count(struct session *session, enum family family,
		   const struct judgement *judgement);

/* Notes the site of the call at @position as one for a fault, or as @tried. */
void session_note_site(struct session *session, const struct trace *trace,
		       size_t position, bool tried);

#endif
