// SPDX-License-Identifier: GPL-2.0-only
/* Chooses the next fault, and what is still to be tried with earlier ones. */
#include "check/family/faults.h"

#include "check/again.h"
#include "check/family/attempt.h"
#include "check/run/names.h"

/* A sort is a lasting and the first or the second errno. */
#define NR_SORTS (2 * NR_LASTINGS)
#define LATER_CUTS 8
/* Of the budget, for a long run: until its fault, and until it is ended. */
#define EARLY_PART 32
#define HURRIED_PART 8

struct faults {
	GArray *targets;
	struct order *order;
	GHashTable *same_lastings; /* for a target and an errno */
	GQueue sequels; /* of struct errand: other page caches, and later cuts */
	bool sequel_has_turn;
	uint64_t out_of_reach; /* faults that were left out of the order */
};

/* Only a failed write makes the page cache differ, and the model has no running one. */
static unsigned int caches_of(const struct queue *queue)
{
	unsigned int caches = queue->session->config->choice.caches;

	if (queue->row->family != FAMILY_FSYNC)
		return 1U << CACHE_KEPT;
	if (queue->session->source.ops->is_model &&
	    (caches & 1U << CACHE_EVICTED_RUNNING))
		return (caches & ~(1U << CACHE_EVICTED_RUNNING)) |
		       1U << CACHE_EVICTED;
	return caches;
}

/* This worker's runs for @count faults, each with every page cache. */
static uint64_t runs_for(const struct queue *queue, uint64_t count)
{
	return session_share(queue->session, count) *
	       __builtin_popcount(caches_of(queue));
}

/*
 * The names of files that grow and are synced only after other work, as at a
 * checkpoint. The code that meets their errors is far from the code that wrote.
 */
static GHashTable *find_late_syncs(const struct trace *trace)
{
	g_autofree size_t *grew_at = g_new0(size_t, trace->nr_files);
	GHashTable *paths = g_hash_table_new(NULL, NULL);
	size_t last_sync = 0;

	for (size_t i = 0; i < trace->nr_calls; i++) {
		const struct call *call = &trace->calls[i];
		size_t *grew = &grew_at[call->file];

		if (call->kind == CALL_WRITE && call->size > call->old_size)
			*grew = i + 1;
		if (call->kind != CALL_SYNC)
			continue;
		if (*grew && *grew <= last_sync)
			g_hash_table_add(paths, (char *)call->path);
		*grew = 0;
		last_sync = i;
	}
	return paths;
}

/* A program mostly stops at an error, so an early fault makes a short run. */
static bool is_out_of_reach(const struct queue *queue,
			    const struct target *target)
{
	const struct session *session = queue->session;
	uint64_t each = session->run_time / (session->clean.trace.nr_calls + 1);

	return queue_hurries(queue) &&
	       target->position * each > session->config->budget / EARLY_PART;
}

static void add_target(struct queue *queue, GHashTable *late_syncs,
		       size_t index)
{
	struct faults *faults = queue->own;
	const struct target *target =
		&g_array_index(faults->targets, struct target, index);
	const struct fault *fault = &target->fault;
	struct session *session = queue->session;
	const struct trace *trace = &session->clean.trace;
	struct call call = { .path = target->path };
	uint64_t counts[NR_SORTS];
	bool late = queue->row->family == FAMILY_FSYNC &&
		    g_hash_table_contains(late_syncs, target->path);
	struct group group = { .weight = target->weight * (late ? 2 : 1) };

	/* A read's position is in another run. */
	if (queue->row->family != FAMILY_READ &&
	    target->position < trace->nr_calls) {
		call.stack = trace->calls[target->position].stack;
		session_note_site(session, trace, target->position, false);
	}
	for (unsigned int sort = 0; sort < NR_SORTS; sort++)
		counts[sort] =
			(target->lastings & 1U << sort / 2) &&
			(sort % 2 == 0 || (target->any_error &&
					   session->config->choice.errors[1]));
	if (is_out_of_reach(queue, target)) {
		for (unsigned int sort = 0; sort < NR_SORTS; sort++)
			faults->out_of_reach += counts[sort];
		return;
	}
	group.key =
		((size_t)call.stack * 31 + (size_t)name_pattern(call.path)) *
			128 +
		late * 64ULL + fault->kind * 8 + !!fault->bytes * 4ULL +
		fault->loses * 2 + !fault->error;
	group.urgent = again_concerns(session, queue->row->family, &call);
	order_add(faults->order, index, group, counts);
}

static bool open_faults(struct queue *queue)
{
	static const unsigned int weights[NR_SORTS] = { 24, 6, 4, 1, 8, 2 };
	g_autoptr(GHashTable)
		late_syncs = find_late_syncs(&queue->session->clean.trace);
	struct faults *faults = g_new0(struct faults, 1);

	queue->own = faults;
	faults->targets = g_array_new(false, false, sizeof(struct target));
	faults->order =
		order_new(weights, NR_SORTS, session_seed(queue->session));
	faults->same_lastings = g_hash_table_new(NULL, NULL);
	queue->row->list(queue->session, faults->targets);
	for (size_t i = 0; i < faults->targets->len; i++)
		add_target(queue, late_syncs, i);
	if (faults->out_of_reach)
		report_skip(queue->session->report,
			    runs_for(queue, faults->out_of_reach),
			    "%s, too far into the run for the budget",
			    queue->row->name);
	return true;
}

static void close_faults(struct queue *queue)
{
	struct faults *faults = queue->own;

	g_array_unref(faults->targets);
	order_free(faults->order);
	g_hash_table_unref(faults->same_lastings);
	g_queue_clear_full(&faults->sequels, g_free);
	g_free(faults);
}

static uint64_t left(const struct queue *queue, bool urgent)
{
	const struct faults *faults = queue->own;
	uint64_t sequels = urgent ? 0 : faults->sequels.length;

	for (const GList *link = faults->sequels.head; link && urgent;
	     link = link->next)
		sequels += ((const struct errand *)link->data)->urgent;
	return runs_for(queue, order_left(faults->order, urgent)) + sequels;
}

static void *target_key(const struct pick *pick)
{
	return GSIZE_TO_POINTER(2 * pick->place + pick->sort % 2);
}

static bool next_fault(struct queue *queue, struct pick *pick,
		       struct errand *errand)
{
	struct faults *faults = queue->own;
	struct session *session = queue->session;
	bool urgent = order_left(faults->order, true);

	while (order_next(faults->order, pick)) {
		const struct target *target = &g_array_index(
			faults->targets, struct target, pick->place);
		size_t same = GPOINTER_TO_SIZE(g_hash_table_lookup(
			faults->same_lastings, target_key(pick)));

		if (!session_owns(session, pick->place, pick->place))
			continue;
		if (same & 1U << pick->sort / 2) {
			report_skip(
				session->report,
				__builtin_popcount(caches_of(queue)),
				"runs with a lasting fault that would have failed only one request, as another did");
			continue;
		}
		*errand = (struct errand){ .fault = target->fault,
					   .judges_end = queue->row->judges_end,
					   .nr_cuts = queue->row->first_cuts,
					   .urgent = urgent };
		if (queue_hurries(queue))
			errand->limit =
				MAX(session->config->budget / HURRIED_PART,
				    SHORT_RUN);
		errand->fault.family = queue->row->family;
		errand->fault.lasting = pick->sort / 2;
		errand->fault.cache = __builtin_ctz(caches_of(queue));
		if (pick->sort % 2)
			errand->fault.error = session->config->choice.errors[1];
		if (queue->row->family != FAMILY_READ)
			session_note_site(session, &session->clean.trace,
					  target->position, true);
		return true;
	}
	return false;
}

static void add_other_caches(struct queue *queue, struct errand errand,
			     bool remounted)
{
	struct faults *faults = queue->own;
	unsigned int others = caches_of(queue) & ~(1U << errand.fault.cache);

	if (remounted && others)
		report_skip(
			queue->session->report, __builtin_popcount(others),
			"runs that differ only in the page cache, where the filesystem had to be mounted again");
	errand.nr_cuts = 0;
	for (; others && !remounted; others &= others - 1) {
		errand.fault.cache = __builtin_ctz(others);
		g_queue_push_tail(&faults->sequels,
				  g_memdup2(&errand, sizeof(errand)));
	}
}

/* The states of a run go with it, so each further portion takes the run again. */
static void add_later_cuts(struct faults *faults, struct errand errand)
{
	errand.judges_end = false;
	errand.first_cut += errand.nr_cuts;
	errand.nr_cuts = MAX(LATER_CUTS, 2 * errand.nr_cuts);
	g_queue_push_tail(&faults->sequels, g_memdup2(&errand, sizeof(errand)));
}

/* New faults take turns with the sequels of earlier ones. */
static bool step(struct queue *queue)
{
	struct faults *faults = queue->own;
	struct session *session = queue->session;
	g_autofree struct errand *sequel = NULL;
	struct errand_result result;
	struct errand errand;
	struct pick pick;

	faults->sequel_has_turn = !faults->sequel_has_turn;
	if ((faults->sequels.length && faults->sequel_has_turn) ||
	    !next_fault(queue, &pick, &errand)) {
		sequel = g_queue_pop_head(&faults->sequels);
		if (!sequel)
			return false;
		errand = *sequel;
	}
	result = attempt_errand(session, &errand);
	if (result.skipped) {
		report_skip(session->report,
			    sequel ? 1 : __builtin_popcount(caches_of(queue)),
			    "%s", result.skipped);
		return true;
	}
	if (!sequel)
		add_other_caches(queue, errand, result.remounted);
	if (result.cuts_left)
		add_later_cuts(faults, errand);
	if (!sequel && errand.fault.lasting == LASTS_ONCE &&
	    !session->config->no_skip_equal)
		g_hash_table_insert(faults->same_lastings, target_key(&pick),
				    GUINT_TO_POINTER(result.same_lastings));
	return true;
}

const struct queue_ops fault_queue = { open_faults, step, left, close_faults };
