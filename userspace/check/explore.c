// SPDX-License-Identifier: GPL-2.0-only
/* Lets the sources of states take turns, so that none waits for another's end. */
#include "check/explore.h"

#include <stdlib.h>
#include <sys/param.h>

#include "check/baseline.h"
#include "check/fsync.h"
#include "check/power.h"
#include "report/progress.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "vm/worker.h"

/* The recorded runs, and then the fsync faults. */
#define FSYNC_SOURCE NR_RUN_MODES
#define NR_SOURCES (FSYNC_SOURCE + 1)
#define POWER_WEIGHT 2
#define FSYNC_WEIGHT 4

struct source {
	bool wanted, open, over;
	uint64_t spent;
	uint64_t pace; /* the quickest step of late, to foresee the next */
};

struct exploration {
	struct session *session;
	struct span span; /* in the undisturbed run */
	struct source sources[NR_SOURCES];
	struct recording recordings[NR_RUN_MODES];
	struct power_explorer power[NR_RUN_MODES];
	struct fsync_explorer fsync;
};

static uint64_t weight(int source)
{
	return source == FSYNC_SOURCE ? FSYNC_WEIGHT : POWER_WEIGHT;
}

static enum family family_of(int source)
{
	return source == FSYNC_SOURCE ? FAMILY_FSYNC : FAMILY_POWER;
}

static uint64_t left_in(const struct exploration *all, int source)
{
	uint64_t workers = session_workers(all->session);

	if (!all->sources[source].open)
		return 0;
	if (source == FSYNC_SOURCE)
		return fsync_left(&all->fsync);
	return (state_source_left(&all->power[source].source) + workers - 1) /
	       workers;
}

static void show_progress(const struct exploration *all)
{
	const struct session *session = all->session;
	uint64_t tried = session->report->tried, left = 0;
	uint64_t spent = clock_now() - session->started + 1;

	for (int i = 0; i < NR_SOURCES; i++)
		left += left_in(all, i);
	left = MIN(left,
		   session_time_left(session) / (spent / (tried + 1) + 1));
	progress_show(session->rig.spec.fs->name, tried, tried + left,
		      session->report->nr_findings);
	worker_publish(session->report);
}

/* Disturbing a run slows it; one that is stopped early still has its states. */
static uint64_t recording_limit(const struct session *session)
{
	uint64_t left = session_time_left(session);
	uint64_t usual = 4 * session->run_time + 2 * NSEC_PER_SEC;
	uint64_t limit = MAX(left / 3, MIN(usual, left * 2 / 3));

	if (session->config->record_only)
		return MAX(session->config->budget, usual);
	return MAX(limit, MIN(usual, 3 * NSEC_PER_SEC));
}

static bool open_power(struct exploration *all, int mode)
{
	struct recording *recording = &all->recordings[mode];
	struct session *session = all->session;
	struct span span;
	char *refusal;

	if (!recording->disk)
		baseline_record(session, recording, recording_limit(session));
	refusal =
		aim_resolve(&session->config->aim, &recording->history, &span);
	if (refusal) {
		report_warn(session->report, "the %s run was left out: %s",
			    run_mode_names[mode], refusal);
		free(refusal);
		return false;
	}
	power_open(&all->power[mode], session, recording, &span);
	return true;
}

/* Returns false when the source has no more. */
static bool step(struct exploration *all, int index)
{
	struct source *source = &all->sources[index];
	uint64_t start;
	bool more;

	if (!source->open && index == FSYNC_SOURCE)
		fsync_open(&all->fsync, all->session,
			   &all->recordings[RUN_UNDISTURBED].history,
			   &all->span);
	else if (!source->open && !open_power(all, index))
		return false;
	source->open = true;
	start = clock_now();
	more = index == FSYNC_SOURCE ? fsync_step(&all->fsync) :
				       power_step(&all->power[index]);
	source->pace = MIN(clock_now() - start,
			   source->pace ? 2 * source->pace : UINT64_MAX);
	return more;
}

static void close_source(struct exploration *all, int index)
{
	struct session *session = all->session;
	struct source *source = &all->sources[index];
	const char *fs = session->rig.spec.fs->name;
	uint64_t left = left_in(all, index);

	if (index == FSYNC_SOURCE) {
		if (left)
			report_skip(
				session->report, left,
				"runs with an fsync fault on %s, for lack of budget",
				fs);
		if (source->open)
			fsync_close(&all->fsync);
		else if (!source->over)
			report_warn(
				session->report,
				"the budget left no time for fsync faults on %s",
				fs);
		return;
	}
	if (left)
		report_skip(
			session->report, left,
			"crash states of the %s run on %s, for lack of budget",
			run_mode_names[index], fs);
	if (source->open)
		power_close(&all->power[index]);
	else if (!source->over)
		report_warn(session->report,
			    "the budget left no time for the %s run on %s",
			    run_mode_names[index], fs);
	recording_release(&all->recordings[index]);
}

/* However short the budget, a family gets one step if a run takes little. */
static bool has_time(struct exploration *all, int index)
{
	const struct source *source = &all->sources[index];
	struct session *session = all->session;
	uint64_t needed = session->judge.verify_time;

	if (source->open)
		return session_time_left(session) > source->pace;
	if (!session->tried ||
	    (!session_case(session, family_of(index))->tried &&
	     (index == RUN_UNDISTURBED ||
	      session->run_time < session->config->budget / 4)))
		return true;
	if (index == FSYNC_SOURCE)
		needed = 2 * (needed + session->run_time);
	return session_time_left(session) > needed + NSEC_PER_SEC / 2;
}

/* Takes the sources from @first to @last until the session's deadline. */
static void take_turns(struct exploration *all, int first, int last)
{
	for (;;) {
		struct source *source;
		uint64_t start = clock_now();
		int next = -1;

		for (int i = first; i <= last; i++) {
			source = &all->sources[i];
			if (source->wanted && !source->over &&
			    has_time(all, i) &&
			    (next < 0 ||
			     source->spent * weight(next) <
				     all->sources[next].spent * weight(i)))
				next = i;
		}
		if (next < 0)
			break;
		source = &all->sources[next];
		source->over = !step(all, next);
		/* Counted in steps, the same states are tried on any machine. */
		source->spent += all->session->config->max_states ?
					 1 :
					 clock_now() - start;
		session_case(all->session, family_of(next))->duration_ns +=
			clock_now() - start;
		show_progress(all);
	}
	for (int i = first; i <= last; i++)
		if (all->sources[i].wanted)
			close_source(all, i);
}

/* For logs too big to be held together. */
static void take_in_sequence(struct exploration *all)
{
	struct session *session = all->session;
	uint64_t deadline = session->deadline, weights = 0;

	for (int i = 0; i < NR_SOURCES; i++)
		weights += all->sources[i].wanted ? weight(i) : 0;
	for (int i = 0; i < NR_SOURCES && weights; i++) {
		if (!all->sources[i].wanted)
			continue;
		session->deadline = clock_now() + session_time_left(session) /
							  weights * weight(i);
		take_turns(all, i, i);
		session->deadline = deadline;
		weights -= weight(i);
	}
}

static bool aims_at_a_file(struct exploration *all)
{
	const char *doubt = span_doubt(
		&all->span, &all->recordings[RUN_UNDISTURBED].history);

	if (doubt)
		report_inconclusive(all->session->report, "%s", doubt);
	return !doubt;
}

static void record_only(struct exploration *all)
{
	for (int mode = 0; mode < NR_RUN_MODES; mode++) {
		if (mode != RUN_UNDISTURBED && all->sources[mode].wanted)
			baseline_record(all->session, &all->recordings[mode],
					recording_limit(all->session));
		recording_release(&all->recordings[mode]);
	}
}

static void spend_budget(struct exploration *all)
{
	struct recording *baseline = &all->recordings[RUN_UNDISTURBED];
	const struct check_config *config = all->session->config;
	char *refusal =
		aim_resolve(&config->aim, &baseline->history, &all->span);

	if (refusal)
		die(STATUS_USAGE, "%s", refusal);
	if (config->record_only) {
		record_only(all);
		return;
	}
	if (!aims_at_a_file(all))
		return;
	if (!all->sources[RUN_UNDISTURBED].wanted)
		recording_release(baseline);
	if (5 * MAX(baseline->log_bytes, baseline->dirtied_bytes) <
	    rig_free_memory())
		take_turns(all, 0, NR_SOURCES - 1);
	else
		take_in_sequence(all);
	baseline_warn_of_acks(all->session, &baseline->history);
}

void explore(struct session *session)
{
	const struct check_config *config = session->config;
	struct exploration *all = xcalloc(1, sizeof(*all));

	all->session = session;
	for (int i = 0; i < NR_SOURCES; i++) {
		all->sources[i].wanted = config->families & 1U << family_of(i);
		if (all->sources[i].wanted)
			session_case(session, family_of(i));
		if (i == FSYNC_SOURCE)
			continue;
		all->sources[i].wanted &= !!(config->runs & 1U << i);
		all->recordings[i].rig = &session->rig;
		all->recordings[i].mode = i;
	}
	if (baseline_run(session, &all->recordings[RUN_UNDISTURBED]))
		spend_budget(all);
	for (int mode = 0; mode < NR_RUN_MODES; mode++)
		recording_free(&all->recordings[mode]);
	free(all);
}
