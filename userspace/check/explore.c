// SPDX-License-Identifier: GPL-2.0-only
/* Lets the queues take turns, so that none waits for another's end. */
#include "check/explore.h"

#include "check/again.h"
#include "check/clean_run.h"
#include "check/family/families.h"
#include "check/recording.h"
#include "report/progress.h"
#include "util/clock.h"
#include "util/message.h"
#include "vm/worker.h"

struct exploration {
	struct session *session;
	struct queue queues[MAX_QUEUES];
	size_t count;
	uint64_t opening_time, stepping_time;
};

static uint64_t left_in(const struct queue *queue, bool urgent)
{
	return queue->own ? queue->row->ops->left(queue, urgent) : 0;
}

static void show_progress(const struct exploration *all)
{
	const struct session *session = all->session;
	uint64_t tried = session->report->tried, left = 0;
	uint64_t spent = clock_now() - session->started + 1;

	for (size_t i = 0; i < all->count; i++)
		left += left_in(&all->queues[i], false);
	left = MIN(left,
		   session_time_left(session) / (spent / (tried + 1) + 1));
	progress_show(session->source.spec.name, tried, tried + left,
		      session->report->nr_findings);
	worker_publish(session->report);
}

static void open_queue(struct queue *queue)
{
	if (!queue->own && !queue->over)
		queue->over = !queue->row->ops->open(queue);
}

static void take_step(struct exploration *all, struct queue *queue)
{
	struct session *session = queue->session;
	uint64_t start = clock_now(), tried = session->tried, opened;

	open_queue(queue);
	opened = clock_now();
	queue->over = queue->over || !queue->row->ops->step(queue);
	all->opening_time += opened - start;
	all->stepping_time += clock_now() - opened;
	queue->pace = MIN(clock_now() - opened,
			  queue->pace ? 2 * queue->pace : UINT64_MAX);
	/* Counted in states, the same ones are tried on any machine. */
	queue->spent += session->config->max_states ?
				MAX(session->tried - tried, 1) :
				clock_now() - start;
	session_case(session, queue->row->family)->duration_ns +=
		clock_now() - start;
}

static bool is_urgent(const struct queue *queue)
{
	return queue->own ? left_in(queue, true) :
			    again_wants(queue->session, queue->row->family,
					queue->row->timing);
}

static void close_queue(struct queue *queue)
{
	struct session *session = queue->session;
	const char *fs = session->source.spec.name;
	const char *limit = session_is_full(session) ? "--max-states" :
						       "the budget";

	if (left_in(queue, false))
		report_skip(session->report, left_in(queue, false),
			    "%s on %s, past %s", queue->row->name, fs, limit);
	if (!queue->over && is_urgent(queue))
		again_note_unfinished(session, queue->row->family);
	if (queue->own)
		queue->row->ops->close(queue);
	else if (!queue->over)
		(session_is_full(session) ? report_note : report_warn)(
			session->report, "%s left no time for %s on %s", limit,
			queue->row->name, fs);
	queue->own = NULL;
	queue->over = true;
}

/* However short the budget, a family gets one step if there is time for its run. */
static bool has_time(const struct queue *queue)
{
	struct session *session = queue->session;
	const struct queue_row *row = queue->row;
	uint64_t needed = session->judge.oracle_time;
	bool is_clean = row->family == FAMILY_POWER &&
			row->timing == TIMING_UNDISTURBED;

	if (queue->own && queue->spent)
		return session_time_left(session) > queue->pace;
	if (!session->tried ||
	    (!session_case(session, row->family)->tried &&
	     (is_clean || queue_hurries(queue) ||
	      session->run_time < session->config->budget / 2)))
		return true;
	if (row->family != FAMILY_POWER)
		needed = 2 * (needed + session->run_time);
	else if (!is_clean)
		needed += 2 * MIN(session->run_time, SHORT_RUN);
	return session_time_left(session) > needed + NSEC_PER_SEC / 2;
}

/*
 * Or a long run would be recorded with every timing, and no state tried. Among
 * several jobs, one that waits longer finds the run recorded by another.
 */
static bool must_wait(const struct exploration *all, const struct queue *queue)
{
	return !queue->own && queue->row->family == FAMILY_POWER &&
	       queue->row->timing != TIMING_UNDISTURBED &&
	       !all->session->config->max_states &&
	       all->opening_time * MIN(all->session->config->jobs, 2) >
		       all->stepping_time;
}

static bool goes_before(const struct exploration *all, const struct queue *a,
			const struct queue *b)
{
	if (is_urgent(a) != is_urgent(b))
		return is_urgent(a);
	if (must_wait(all, a) != must_wait(all, b))
		return must_wait(all, b);
	return a->spent * b->row->weight < b->spent * a->row->weight;
}

/* Takes @count queues from @first on until the session's deadline. */
static void take_turns(struct exploration *all, struct queue *first,
		       size_t count)
{
	for (;;) {
		struct queue *next = NULL;

		for (struct queue *queue = first; queue < first + count;
		     queue++)
			if (!queue->over && has_time(queue) &&
			    (!next || goes_before(all, queue, next)))
				next = queue;
		if (!next)
			break;
		take_step(all, next);
		show_progress(all);
	}
	for (size_t i = 0; i < count; i++)
		close_queue(&first[i]);
}

/* For recordings too big to be held together. The clean run's is let go first. */
static void take_in_sequence(struct exploration *all)
{
	struct session *session = all->session;
	uint64_t deadline = session->deadline, weights = 0;

	for (struct queue *queue = all->queues;
	     queue < all->queues + all->count; queue++) {
		weights += queue->row->weight;
		if (queue->row->family == FAMILY_FSYNC ||
		    queue->row->family == FAMILY_RESTART)
			open_queue(queue);
	}
	for (struct queue *queue = all->queues; weights;
	     weights -= queue++->row->weight) {
		if (queue->row != queue_rows)
			session->source.ops->release(&session->clean);
		session->deadline = clock_now() + session_time_left(session) /
							  weights *
							  queue->row->weight;
		take_turns(all, queue, 1);
		session->deadline = deadline;
	}
}

static bool is_wanted(const struct session *session,
		      const struct queue_row *row)
{
	const struct source_ops *ops = session->source.ops;
	const struct check_config *config = session->config;

	if (!(config->families & ops->families & 1U << row->family))
		return false;
	if (row->family != FAMILY_POWER)
		return !config->record_only;
	return (ops->is_model || (config->timings & 1U << row->timing)) &&
	       ops->has_timing(&session->clean, row->timing);
}

static bool can_aim(struct session *session)
{
	const struct trace *trace = &session->clean.trace;
	const struct span *span = &session->span;
	char *refusal =
		aim_resolve(&session->config->aim, trace, &session->span);
	const char *doubt = NULL;

	if (refusal)
		die(STATUS_USAGE, "%s", refusal);
	if (!span->files || session->config->record_only)
		return true;
	/* Files that are only read are not in this trace. */
	if (!memchr(span->files, true, trace->nr_files) &&
	    session->config->families != 1U << FAMILY_READ)
		doubt = "--path matches none of run's files, so no fault can fire; names start at its working directory";
	else if (session->source.ops->doubt)
		doubt = session->source.ops->doubt(&session->clean, span);
	if (doubt)
		report_inconclusive(session->report, "%s", doubt);
	return !doubt;
}

/* Each job starts with another timing, and finds the rest already recorded. */
static void stagger_timings(struct exploration *all)
{
	struct queue *end = all->queues + all->count, *first = end;

	while (first > all->queues && first[-1].row->family == FAMILY_POWER &&
	       first[-1].row->timing != TIMING_UNDISTURBED)
		first--;
	for (uint64_t job = 1; job < all->session->config->job && first < end;
	     job++) {
		struct queue moved = *first;

		memmove(first, first + 1, (end - first - 1) * sizeof(*first));
		end[-1] = moved;
	}
}

static void spend_budget(struct session *session)
{
	const struct source_ops *ops = session->source.ops;
	struct exploration all = { .session = session };

	for (const struct queue_row *row = queue_rows; row->ops; row++)
		if (is_wanted(session, row))
			all.queues[all.count++] =
				(struct queue){ .row = row,
						.session = session };
	if (session->config->record_only) {
		for (struct queue *queue = all.queues;
		     queue < all.queues + all.count; queue++)
			if (queue->row->ops->open(queue))
				queue->row->ops->close(queue);
		return;
	}
	stagger_timings(&all);
	if (!ops->room || (all.count + 2) * session->clean.size < ops->room())
		take_turns(&all, all.queues, all.count);
	else
		take_in_sequence(&all);
	clean_run_warn_of_acks(session);
}

void explore(struct session *session)
{
	for (int family = 0; family < NR_FAMILIES; family++)
		if (session->config->families & session->source.ops->families &
		    1U << family)
			session_case(session, family);
	if (clean_run_first(session) && can_aim(session))
		spend_budget(session);
	recording_clear(&session->clean);
	free(session->span.files);
}
