// SPDX-License-Identifier: GPL-2.0-only
/* Does what the scheduler picks, until nothing more fits into the time. */
#include "check/check.h"
#include "check/family/families.h"
#include "check/fix/fix.h"
#include "check/session/clean_run.h"
#include "check/source/recording.h"
#include "report/report.h"
#include "util/clock.h"
#include "vm/worker.h"

struct exploration {
	struct session *session;
	struct queue queues[MAX_QUEUES];
	size_t count;
	unsigned int
		unfinished; /* families with some of their first round left */
};

static void show_progress(const struct exploration *all)
{
	const struct session *session = all->session;
	uint64_t tried = session->report->tried, left = 0;
	uint64_t used = session_used(session);

	for (size_t i = 0; i < all->count; i++)
		left += queue_left(&all->queues[i]);
	if (used < session->share)
		left = MIN(left, (session->share - used) /
					 (used / MAX(session->tried, 1) + 1));
	progress_show(session->source.spec.name, tried, tried + left,
		      session->report->nr_findings);
	worker_publish(session->report);
}

static void close_queue(struct exploration *all, struct queue *queue)
{
	if (!queue_close(queue))
		all->unfinished |= 1U << queue->row->family;
}

/*
 * Works on @count queues from @first on, until @share of the budget has gone.
 * Past the first round it also stops once @states have been tried.
 */
static void take_turns(struct exploration *all, struct queue *first,
		       size_t count, uint64_t share, uint64_t states)
{
	struct session *session = all->session;
	const struct deadlines deadlines = {
		share, session->config->has_budget ? session->budget : NEVER
	};

	while (!session_is_full(session)) {
		struct offer offers[MAX_QUEUES * NR_STAGES];
		struct queue *owners[MAX_QUEUES * NR_STAGES];
		const struct offer *best;
		size_t offered = 0;

		for (struct queue *queue = first; queue < first + count;
		     queue++)
			for (size_t i = queue_offer(queue, offers + offered); i;
			     i--)
				owners[offered++] = queue;
		best = schedule_pick(offers, offered, &deadlines,
				     session_used(session));
		if (!best ||
		    (best->stage == STAGE_REST && session->tried >= states))
			break;
		session->deadline = schedule_deadline(&deadlines, best);
		if (session->config->has_budget)
			session->judge.deadline =
				session->budget_start + session->budget;
		queue_take(owners[best - offers], best->stage);
		show_progress(all);
	}
	for (size_t i = 0; i < count; i++)
		close_queue(all, &first[i]);
}

/* Gives @weight parts in @weights of what is left of @all. Returns where they end. */
static uint64_t end_of_part(uint64_t used, uint64_t all, uint64_t weight,
			    uint64_t weights)
{
	used = MIN(used, all);
	return weight == weights ? all : used + (all - used) / weights * weight;
}

/* For recordings too big to be held together. The clean run's is let go first. */
static void take_in_sequence(struct exploration *all)
{
	struct session *session = all->session;
	uint64_t weights = 0;

	for (struct queue *queue = all->queues;
	     queue < all->queues + all->count; queue++) {
		weights += queue->row->weight;
		if (queue->row->family == FAMILY_FSYNC ||
		    queue->row->family == FAMILY_RESTART)
			queue_open(queue);
	}
	for (struct queue *queue = all->queues; weights;
	     weights -= queue++->row->weight) {
		uint64_t weight = queue->row->weight;

		if (queue->row != queue_rows)
			session->source.ops->release(&session->clean);
		take_turns(all, queue, 1,
			   end_of_part(session_used(session), session->share,
				       weight, weights),
			   end_of_part(session->tried,
				       session->config->max_states ?:
								     UINT64_MAX,
				       weight, weights));
	}
}

static bool is_wanted(const struct session *session,
		      const struct queue_row *row)
{
	const struct source_ops *ops = session->source.ops;
	const struct check_config *config = session->config;

	if (!(config->families & 1U << row->family))
		return false;
	if (row->family != FAMILY_POWER)
		return !config->record_only;
	if (!ops->has_timing)
		return row->timing == TIMING_UNDISTURBED;
	return (config->timings & 1U << row->timing) &&
	       ops->has_timing(&session->clean, row->timing);
}

static void aim(struct session *session)
{
	const struct trace *trace = &session->clean.trace;
	const struct span *span = &session->span;
	char *refusal =
		aim_resolve(&session->config->aim, trace, &session->span);

	if (refusal)
		die(STATUS_USAGE, "%s", refusal);
	session->sampled |= span->files || span->from_line || span->until_line;
	if (!span->files || session->config->record_only)
		return;
	/* Files that are only read are not in this trace. */
	if (!memchr(span->files, true, trace->nr_files) &&
	    session->config->families != 1U << FAMILY_READ) {
		session->obstacle =
			"--path matches none of run's files, so no fault can fire; names start at its working directory";
		report_inconclusive(session->report, "%s", session->obstacle);
	} else if (session->source.ops->doubt) {
		session->obstacle =
			session->source.ops->doubt(&session->clean, span);
	}
}

/* Each job starts with another timing, and finds the rest already recorded. */
static void stagger_timings(struct exploration *all)
{
	struct queue *end = all->queues + all->count, *first = end;

	while (first > all->queues && first[-1].row->family == FAMILY_POWER &&
	       first[-1].row->timing != TIMING_UNDISTURBED)
		first--;
	for (uint64_t job = 1; job < worker_number() && first < end; job++) {
		struct queue moved = *first;

		memmove(first, first + 1, (end - first - 1) * sizeof(*first));
		end[-1] = moved;
	}
}

static void record_all(struct exploration *all)
{
	for (size_t i = 0; i < all->count; i++) {
		queue_open(&all->queues[i]);
		queue_free(&all->queues[i]);
	}
}

/* Another filesystem may yet be able to check the run. */
static void give_up(struct exploration *all)
{
	struct session *session = all->session;

	if (session->config->record_only)
		report_inconclusive(session->report, "%s", session->obstacle);
	for (size_t i = 0; i < all->count; i++)
		close_queue(all, &all->queues[i]);
	if (__builtin_popcount(session->config->filesystems) > 1)
		report_note(session->report, "nothing was tried on %s: %s",
			    session->source.spec.name, session->obstacle);
}

/* Opening a queue may take a run, which each fork would make again. */
static void divide(struct exploration *all)
{
	struct session *session = all->session;
	size_t count = forks_count(session);
	struct offer offers[NR_STAGES];

	if (count < 2)
		return;
	for (size_t i = 0; i < all->count; i++)
		if (queue_offer(&all->queues[i], offers))
			queue_open(&all->queues[i]);
	forks_start(session, count);
}

static void spend_budget(struct exploration *all)
{
	struct session *session = all->session;
	const struct source_ops *ops = session->source.ops;

	divide(all);
	stagger_timings(all);
	if (!ops->room || (all->count + 2) * session->clean.size < ops->room())
		take_turns(all, all->queues, all->count, session->share,
			   UINT64_MAX);
	else
		take_in_sequence(all);
	clean_run_warn_of_acks(session);
}

void explore(struct session *session)
{
	unsigned int families = session->config->families;
	struct exploration all = { .session = session };

	for (int family = 0; family < NR_FAMILIES; family++)
		if (families & 1U << family)
			session_case(session, family);
	clean_run_first(session);
	if (!session->obstacle)
		aim(session);
	for (const struct queue_row *row = queue_rows; row->ops; row++)
		if (is_wanted(session, row))
			all.queues[all.count++] =
				(struct queue){ .row = row,
						.session = session };
	session->budget_start = clock_now();
	if (session->obstacle)
		give_up(&all);
	else if (session->config->record_only)
		record_all(&all);
	else
		spend_budget(&all);
	session->owed &= all.unfinished | ~families;
	if (session->source.ops->builds_from_trace)
		fix_find(session);
	recording_clear(&session->clean);
	free(session->span.files);
}
