// SPDX-License-Identifier: GPL-2.0-only
/* Works out when each write became durable, and so where cuts differ. */
#include "check/plan/cuts.h"

#include <stdlib.h>

#include "util/alloc.h"
#include "util/prng.h"

static uint64_t boundary_hash(size_t write, uint64_t unit)
{
	struct prng prng = { write };

	prng.state = prng_next(&prng) + unit;
	return prng_next(&prng);
}

uint64_t units_signature(size_t write, uint64_t first, uint64_t count)
{
	return boundary_hash(write, first + count) -
	       boundary_hash(write, first);
}

/* How many entries were submitted before @time. */
static size_t position_at(const struct history *history, uint64_t time)
{
	size_t low = 0, high = history->nr_entries;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (history->entries[middle].submitted < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* For each position, the first success of a flush that is there or later. */
static uint64_t *next_flushes(const struct history *history)
{
	uint64_t *next = xcalloc(history->nr_entries + 1, sizeof(*next));

	next[history->nr_entries] = NEVER;
	for (size_t i = history->nr_entries; i--;) {
		const struct fickle_log_entry *entry = &history->entries[i];

		next[i] = next[i + 1];
		if (entry->op == FICKLE_OP_FLUSH && !entry->error &&
		    entry->completed && entry->completed < next[i])
			next[i] = entry->completed;
	}
	return next;
}

static int by_completion(const void *left, const void *right)
{
	const struct disk_write *a = left, *b = right;

	if (a->completed != b->completed)
		return a->completed < b->completed ? -1 : 1;
	return (a->entry > b->entry) - (a->entry < b->entry);
}

static void find_writes(struct crash_plan *plan, const struct span *span)
{
	const struct history *history = plan->history;
	uint64_t *flushes = next_flushes(history), unit = plan->unit;
	bool *files = span_files(span, history);

	for (size_t i = 0; i < history->nr_entries; i++) {
		const struct fickle_log_entry *entry = &history->entries[i];
		uint64_t end = entry->offset + entry->stored;
		struct disk_write *write;

		if (entry->op != FICKLE_OP_WRITE || !entry->stored ||
		    !entry->completed)
			continue;
		write = ARRAY_PUSH(&plan->writes, &plan->nr_writes);
		write->entry = i;
		write->offset = entry->offset - entry->offset % unit;
		write->units = (end - write->offset + unit - 1) / unit;
		write->completed = entry->completed;
		/*
		 * The rest of a partly written unit is logged as it was at
		 * completion, and may hold what came after an earlier cut.
		 */
		write->visible = entry->offset % unit || end % unit ?
					 entry->completed - 1 :
					 entry->submitted;
		if ((entry->io & FICKLE_IO_FUA) && !entry->error)
			write->durable = entry->completed;
		else
			write->durable = flushes[position_at(
				history, entry->completed + 1)];
		write->data = entry_is_data(entry);
		write->aimed = span_has_owner(span, history, files, entry);
	}
	if (plan->nr_writes)
		qsort(plan->writes, plan->nr_writes, sizeof(*plan->writes),
		      by_completion);
	free(flushes);
	free(files);
}

static uint64_t line_time(const struct history *history, size_t line)
{
	return history->entries[history->acks[line - 1].position].submitted;
}

static int by_time(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/*
 * Whatever a cut can leave at some time, it can also leave just before the next
 * write becomes durable, and with no fewer acknowledgements.
 */
static void find_cuts(struct crash_plan *plan, const struct span *span)
{
	const struct history *history = plan->history;
	uint64_t *times = xcalloc(plan->nr_writes + 1, sizeof(*times));
	uint64_t from = 0, until = NEVER;
	size_t count = 0;

	if (span->from_line)
		from = line_time(history, span->from_line);
	if (span->until_line)
		until = line_time(history, span->until_line);
	for (size_t i = 0; i < plan->nr_writes; i++)
		if (plan->writes[i].durable > from &&
		    plan->writes[i].durable < until)
			times[count++] = plan->writes[i].durable;
	times[count++] = until;
	qsort(times, count, sizeof(*times), by_time);
	for (size_t i = 0; i < count; i++) {
		struct cut *cut;

		if (i && times[i] == times[i - 1])
			continue;
		cut = ARRAY_PUSH(&plan->cuts, &plan->nr_cuts);
		cut->time = times[i];
		cut->position = position_at(history, cut->time);
		cut->acks = history_acks_before(history, cut->position);
	}
	free(times);
}

/* The first cut that is later than @time, or the number of cuts. */
static size_t cut_after(const struct crash_plan *plan, uint64_t time)
{
	size_t low = 0, high = plan->nr_cuts;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (plan->cuts[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void pending_count(struct pending_counts *counts,
		   const struct disk_write *write, uint64_t sign)
{
	counts->writes[write->data] += sign;
	if (write->units > 1)
		counts->tearable[write->data] += sign;
	counts->units += sign * write->units;
}

/* Notes in each cut what changed since the one before it. */
static void note_changes(struct crash_plan *plan)
{
	for (size_t i = 0; i < plan->nr_writes; i++) {
		const struct disk_write *write = &plan->writes[i];
		size_t first = cut_after(plan, write->visible);
		size_t after = cut_after(plan, write->durable);

		if (first == plan->nr_cuts)
			continue;
		plan->cuts[first].signature +=
			units_signature(i, 0, write->units);
		plan->cuts[first].end = i + 1;
		if (!write->aimed)
			continue;
		pending_count(&plan->cuts[first].pending, write, 1);
		if (after < plan->nr_cuts)
			pending_count(&plan->cuts[after].pending, write, -1ULL);
	}
}

static void add_earlier(struct cut *cut, const struct cut *earlier)
{
	cut->signature += earlier->signature;
	cut->settled = earlier->settled;
	if (cut->end < earlier->end)
		cut->end = earlier->end;
	for (int data = 0; data < 2; data++) {
		cut->pending.writes[data] += earlier->pending.writes[data];
		cut->pending.tearable[data] += earlier->pending.tearable[data];
	}
	cut->pending.units += earlier->pending.units;
}

void crash_plan_init(struct crash_plan *plan, const struct history *history,
		     uint32_t unit, const struct span *span)
{
	*plan = (struct crash_plan){
		.history = history,
		.unit = unit,
		.aims_at_files = span->paths,
	};
	find_writes(plan, span);
	find_cuts(plan, span);
	note_changes(plan);
	for (size_t i = 0; i < plan->nr_cuts; i++) {
		struct cut *cut = &plan->cuts[i];

		if (i)
			add_earlier(cut, cut - 1);
		while (cut->settled < plan->nr_writes &&
		       plan->writes[cut->settled].durable < cut->time)
			cut->settled++;
	}
}

void crash_plan_free(struct crash_plan *plan)
{
	free(plan->writes);
	free(plan->cuts);
	*plan = (struct crash_plan){};
}
