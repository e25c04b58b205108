// SPDX-License-Identifier: GPL-2.0-only
/* Runs each fault, and judges what it leaves: live, and after a cut. */
#include "check/fsync.h"

#include <errno.h>
#include <stdlib.h>

#include "util/alloc.h"

void fsync_open(struct fsync_explorer *explorer, struct session *session,
		const struct history *history, const struct span *span)
{
	*explorer = (struct fsync_explorer){ .session = session };
	fault_source_init(&explorer->source, history, span,
			  &session->config->choice, session->config->seed);
	for (size_t i = 0; i < ARRAY_SIZE(explorer->attempts); i++)
		explorer->attempts[i].session = session;
}

void fsync_close(struct fsync_explorer *explorer)
{
	for (size_t i = 0; i < ARRAY_SIZE(explorer->attempts); i++) {
		history_free(&explorer->attempts[i].run.history);
		for (int view = 0; view < NR_VIEWS; view++)
			fickle_close(explorer->attempts[i].disks[view]);
	}
	fault_source_free(&explorer->source);
	table_free(&explorer->needless);
	free(explorer->queue);
}

static struct fickle_dev *disk_of(struct attempt *attempt, enum view view)
{
	if (!attempt->disks[view])
		attempt->disks[view] = rig_new_disk(&attempt->session->rig);
	return attempt->disks[view];
}

static int present_disk(void *context)
{
	const struct disk_view *view = context;
	struct rig *rig = &view->attempt->session->rig;

	rig_copy(rig->scratch, view->attempt->disks[view->view],
		 FICKLE_VIEW_CURRENT);
	fault_run_set_acks(&view->attempt->run);
	return rig_mount(rig, rig->scratch);
}

struct trial disk_view_trial(struct disk_view *view)
{
	return (struct trial){ .present = present_disk, .context = view };
}

static void judge_disk(struct attempt *attempt, enum view view)
{
	struct disk_view context = { attempt, view };
	struct trial trial = disk_view_trial(&context);

	judge_trial(&attempt->session->judge, &trial,
		    &attempt->judgements[view]);
}

struct live_view {
	struct attempt *attempt;
	bool used;
};

/* A page cache cannot be copied, so a fresh one takes another run. */
static int present_live(void *context)
{
	struct live_view *view = context;
	struct fault_run again;

	if (!view->used) {
		view->used = true;
		return 0;
	}
	fault_run(&view->attempt->session->rig, &view->attempt->fault, NULL,
		  &again);
	history_free(&again.history);
	return again.hits && !again.spoiled && !again.shut_down ? 0 : -EAGAIN;
}

static void judge_after_remount(struct attempt *attempt)
{
	struct rig *rig = &attempt->session->rig;

	attempt->remounted = true;
	rig_unmount(rig);
	rig_copy(disk_of(attempt, VIEW_AFTER), rig->scratch,
		 FICKLE_VIEW_CURRENT);
	judge_disk(attempt, VIEW_AFTER);
}

static void run_again(struct attempt *attempt)
{
	history_free(&attempt->run.history);
	fault_run(&attempt->session->rig, &attempt->fault,
		  attempt->with_cut ? disk_of(attempt, VIEW_CUT) : NULL,
		  &attempt->run);
}

static bool can_be_judged(const struct attempt *attempt)
{
	return attempt->run.hits && !attempt->run.spoiled;
}

void attempt_run(struct attempt *attempt)
{
	struct judgement *after = &attempt->judgements[VIEW_AFTER];
	struct live_view live = { .attempt = attempt };
	const struct trial trial = { .present = present_live,
				     .context = &live,
				     .live = true };

	attempt->remounted = false;
	for (int view = 0; view < NR_VIEWS; view++)
		attempt->judgements[view] = (struct judgement){};
	run_again(attempt);
	if (can_be_judged(attempt) && !attempt->run.shut_down)
		judge_trial(&attempt->session->judge, &trial, after);
	/* The filesystem gave up under verify, which has touched the state. */
	if (after->shut_down) {
		*after = (struct judgement){};
		run_again(attempt);
		attempt->run.shut_down = true;
	}
	if (can_be_judged(attempt) && attempt->run.shut_down)
		judge_after_remount(attempt);
	rig_unmount(&attempt->session->rig);
	if (can_be_judged(attempt) && attempt->with_cut)
		judge_disk(attempt, VIEW_CUT);
}

static uint64_t nr_caches(const struct fsync_explorer *explorer)
{
	return __builtin_popcount(explorer->source.choice.caches);
}

uint64_t fsync_left(const struct fsync_explorer *explorer)
{
	uint64_t workers = session_workers(explorer->session);

	return (explorer->source.order.left + workers - 1) / workers *
		       nr_caches(explorer) +
	       explorer->queue_size - explorer->queue_next;
}

static uint64_t *needless(struct fsync_explorer *explorer,
			  const struct fault *fault, size_t target,
			  enum fault_lasting lasting)
{
	uint64_t key = ((uint64_t)target * NR_FAULT_KINDS + fault->kind) *
			       NR_LASTINGS +
		       lasting;

	return table_slot(&explorer->needless, 2 * key + (fault->error == EIO));
}

static bool is_of_kind(const struct fickle_log_entry *entry,
		       enum fault_kind kind)
{
	if (kind == FAULT_FLUSH)
		return entry->op == FICKLE_OP_FLUSH;
	return entry->op == FICKLE_OP_WRITE &&
	       entry_is_data(entry) == (kind == FAULT_DATA);
}

/* A fault that lasts differs only if more such requests follow while it does. */
static void note_needless(struct fsync_explorer *explorer,
			  const struct attempt *attempt, size_t target)
{
	const struct history *history = &attempt->run.history;
	size_t next = 0, sync = 0;

	while (next < history->nr_entries && !history->entries[next].rule)
		next++;
	while (next < history->nr_entries &&
	       (history->entries[next].rule ||
		!is_of_kind(&history->entries[next], attempt->fault.kind)))
		next++;
	while (sync < history->nr_calls && !history->calls[sync].error)
		sync++;
	*needless(explorer, &attempt->fault, target, LASTS_FOREVER) =
		next == history->nr_entries;
	*needless(explorer, &attempt->fault, target, LASTS_UNTIL_SYNC) =
		next == history->nr_entries ||
		(sync < history->nr_calls &&
		 history->calls[sync].position <= next);
}

static bool next_new_fault(struct fsync_explorer *explorer, struct fault *fault,
			   size_t *target)
{
	struct session *session = explorer->session;

	while (fault_source_next(&explorer->source, fault, target)) {
		if (!session_owns(session, *target + fault->kind))
			continue;
		if (!*needless(explorer, fault, *target, fault->lasting)) {
			fault->cache =
				__builtin_ctz(explorer->source.choice.caches);
			return true;
		}
		report_skip(
			session->report, nr_caches(explorer),
			"runs with a lasting fault that would have failed only one request, as another did");
	}
	return false;
}

static void queue_other_caches(struct fsync_explorer *explorer,
			       const struct attempt *attempt)
{
	if (attempt->remounted && nr_caches(explorer) > 1) {
		report_skip(
			explorer->session->report, nr_caches(explorer) - 1,
			"runs that differ only in the page cache, where the filesystem had to be mounted again");
		return;
	}
	for (unsigned int cache = attempt->fault.cache + 1; cache < NR_CACHES;
	     cache++) {
		struct fault *fault;

		if (!(explorer->source.choice.caches & 1U << cache))
			continue;
		fault = ARRAY_PUSH(&explorer->queue, &explorer->queue_size);
		*fault = attempt->fault;
		fault->cache = cache;
	}
}

/* New faults take turns with the other page caches of earlier ones. */
static bool choose(struct fsync_explorer *explorer, struct attempt *attempt,
		   size_t *target)
{
	bool queued = explorer->queue_next < explorer->queue_size;

	explorer->queue_has_turn = !explorer->queue_has_turn;
	attempt->with_cut = !(queued && explorer->queue_has_turn) &&
			    next_new_fault(explorer, &attempt->fault, target);
	if (!attempt->with_cut && queued)
		attempt->fault = explorer->queue[explorer->queue_next++];
	return attempt->with_cut || queued;
}

static const char *why_not_judged(const struct fault_run *run)
{
	if (run->spoiled)
		return "runs that reached the module's memory limit";
	if (run->run.end == PHASE_TIMED_OUT)
		return "runs that reached --run-timeout before the fault fired";
	return "runs in which the fault did not fire";
}

bool fsync_step(struct fsync_explorer *explorer)
{
	struct attempt *attempt = &explorer->attempts[0];
	struct session *session = explorer->session;
	bool rejected = false;
	size_t target = 0;

	if (!choose(explorer, attempt, &target))
		return false;
	attempt_run(attempt);
	if (!can_be_judged(attempt)) {
		report_skip(session->report,
			    attempt->with_cut ? nr_caches(explorer) : 1, "%s",
			    why_not_judged(&attempt->run));
		return true;
	}
	if (attempt->with_cut) {
		queue_other_caches(explorer, attempt);
		if (attempt->fault.lasting == LASTS_ONCE &&
		    !session->config->no_skip_equal)
			note_needless(explorer, attempt, target);
	}
	for (int view = !attempt->with_cut; view < NR_VIEWS; view++)
		rejected |= session_count(session, FAMILY_FSYNC,
					  &attempt->judgements[view]);
	if (rejected)
		fsync_investigate(explorer);
	return true;
}
