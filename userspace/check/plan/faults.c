// SPDX-License-Identifier: GPL-2.0-only
/* Turns each request of a recorded run into a fault for a new run. */
#include "check/plan/faults.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "check/plan/table.h"
#include "util/alloc.h"

const char *const fault_kind_names[] = { "data", "metadata", "flush", NULL };
const char *const fault_lasting_names[] = { "once", "until-sync", "forever",
					    NULL };
const char *const fault_cache_names[] = { "evicted", "kept", "evicted-running",
					  NULL };

/* How each file of the history can be recognised in another run. */
static struct fault_file *identify_files(const struct history *history)
{
	struct fault_file *files =
		xcalloc(history->nr_files + 1, sizeof(*files));
	struct table namesakes = {};
	uint64_t births = 0;

	for (size_t i = 0; i < history->nr_calls; i++) {
		const struct call *call = &history->calls[i];
		const struct history_file *owner =
			history_file(history, call->file);
		const char *path = call_path(history, call);
		struct fault_file *file;

		if (!owner || !(call->flags & CALL_REGULAR))
			continue;
		file = &files[owner - history->files];
		if (call->kind == CALL_CREATE) {
			*file = (struct fault_file){
				.path = path,
				.birth = ++births,
				.namesake = ++*table_slot(
					&namesakes,
					XXH64(path, strlen(path), 0)),
			};
		} else if (!file->path && call->kind == CALL_OPEN) {
			*file = (struct fault_file){
				.path = path,
				.inode = call->file.ino,
				.generation = call->file.generation,
			};
		}
	}
	table_free(&namesakes);
	return files;
}

/* Counts a write in every block that it covers, as a rule would. */
static uint64_t occurrence(struct table *blocks,
			   const struct fickle_log_entry *entry)
{
	uint64_t first = entry->file_offset / FICKLE_BLOCK_SIZE, nth = 0;
	uint64_t end = entry->file_offset + entry->length;

	for (uint64_t i = first; i * FICKLE_BLOCK_SIZE < end; i++) {
		uint64_t key[] = { entry->ino, entry->generation, i };
		uint64_t count =
			++*table_slot(blocks, XXH64(key, sizeof(key), 0));

		if (i == first)
			nth = count;
	}
	return nth;
}

static bool kind_of(const struct fickle_log_entry *entry, enum fault_kind *kind)
{
	if (entry->op == FICKLE_OP_FLUSH)
		*kind = FAULT_FLUSH;
	else if (entry_is_data(entry))
		*kind = FAULT_DATA;
	else if (entry->op == FICKLE_OP_WRITE && (entry->io & FICKLE_IO_META))
		*kind = FAULT_METADATA;
	else
		return false;
	return true;
}

/* Pausing at each write is dear, and a buffered one reports nothing. */
static bool writes_may_report(const struct history *history)
{
	for (size_t i = 0; i < history->nr_calls; i++)
		if (history->calls[i].flags & CALL_SYNCHRONOUS)
			return true;
	for (size_t i = 0; i < history->nr_entries; i++)
		if (history->entries[i].io & FICKLE_IO_DIRECT)
			return true;
	/* The calls after a ring's failed sync are all that shows it. */
	return history->unseen & UNSEEN_RING;
}

static void find_targets(struct fault_source *source,
			 const struct history *history, const struct span *span)
{
	struct fault_file *files = identify_files(history);
	uint64_t requests[NR_FAULT_KINDS] = {}, direct = 0;
	uint64_t last_request[NR_FAULT_KINDS] = {};
	size_t first = 0, end = history->nr_entries;
	bool *aimed = span_files(span, history);
	bool watch_writes = writes_may_report(history);
	struct table blocks = {};

	if (span->from_line)
		first = history->acks[span->from_line - 1].position;
	if (span->until_line)
		end = history->acks[span->until_line - 1].position;
	for (size_t i = first; i < end; i++) {
		const struct fickle_log_entry *entry = &history->entries[i];
		const struct history_file *owner =
			history_owner(history, entry);
		struct fault fault = {
			.from_line = span->from_line,
			.until_line = span->until_line,
			.direct = entry->io & FICKLE_IO_DIRECT,
			.confined = span->paths,
			.watch_writes = watch_writes,
		};
		bool new_request;

		if (!kind_of(entry, &fault.kind))
			continue;
		new_request = !requests[fault.kind] ||
			      entry->submitted != last_request[fault.kind];
		last_request[fault.kind] = entry->submitted;
		requests[fault.kind] += new_request;
		direct += new_request && fault.direct;
		fault.nth = fault.direct ? direct : requests[fault.kind];
		if (owner && !fault.direct &&
		    files[owner - history->files].path) {
			fault.file = files[owner - history->files];
			fault.offset = entry->file_offset;
			fault.nth = occurrence(&blocks, entry);
		} else if (!new_request) {
			continue;
		}
		if ((source->choice.kinds & 1U << fault.kind) &&
		    span_has_owner(span, history, aimed, entry))
			*ARRAY_PUSH(&source->targets[fault.kind],
				    &source->nr_targets[fault.kind]) = fault;
	}
	table_free(&blocks);
	free(aimed);
	free(files);
}

static void add_variants(struct fault_source *source, enum fault_kind kind,
			 uint64_t seed)
{
	static const unsigned int kind_weights[] = { 6, 1, 2 };
	static const unsigned int lasting_weights[] = { 6, 1, 2 };
	const struct fault_choice *choice = &source->choice;

	for (unsigned int lasting = 0; lasting < NR_LASTINGS; lasting++) {
		if (!(choice->lastings & 1U << lasting))
			continue;
		for (size_t e = 0; e < 2 && choice->errors[e]; e++) {
			source->variants[source->order.nr_lists] =
				(struct fault){ .kind = kind,
						.lasting = lasting,
						.error = choice->errors[e] };
			order_add(&source->order, source->nr_targets[kind],
				  (e ? 1ULL : 4ULL) * kind_weights[kind] *
					  lasting_weights[lasting],
				  seed);
		}
	}
}

void fault_source_init(struct fault_source *source,
		       const struct history *history, const struct span *span,
		       const struct fault_choice *choice, uint64_t seed)
{
	*source = (struct fault_source){ .choice = *choice };
	find_targets(source, history, span);
	for (unsigned int kind = 0; kind < NR_FAULT_KINDS; kind++)
		add_variants(source, kind, seed);
}

void fault_source_free(struct fault_source *source)
{
	for (unsigned int kind = 0; kind < NR_FAULT_KINDS; kind++)
		free(source->targets[kind]);
	*source = (struct fault_source){};
}

bool fault_source_next(struct fault_source *source, struct fault *fault,
		       size_t *target)
{
	const struct fault *variant;
	uint64_t item;
	size_t list;

	if (!order_next(&source->order, &list, &item))
		return false;
	variant = &source->variants[list];
	*target = item;
	*fault = source->targets[variant->kind][item];
	fault->lasting = variant->lasting;
	fault->error = variant->error;
	return true;
}
