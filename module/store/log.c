// SPDX-License-Identifier: GPL-2.0-only
/* The log's records. A write's record shares the blocks that it produced. */
#include <linux/ktime.h>
#include <linux/sched.h>

#include "memory.h"
#include "store/store.h"

/**
 * struct record - one entry and its data
 * @entry: as userspace sees it
 * @size: of this struct and its tail
 * @nr_blocks: in the tail
 * @blocks: a write's. Zeroing keeps its first and last, which it may cover only
 *	in part. A mark has its text here instead.
 */
struct record {
	struct fickle_log_entry entry;
	size_t size;
	unsigned int nr_blocks;
	struct fickle_block *blocks[];
};

static unsigned long last_block(u64 offset, u64 length)
{
	return fickle_block_index(offset + length - 1);
}

static unsigned int blocks_kept(const struct fickle_log *log,
				const struct fickle_log_entry *entry)
{
	if (entry->op != FICKLE_OP_WRITE || log->no_data)
		return 0;
	if (entry->io & FICKLE_IO_ZEROES)
		return 2;
	return last_block(entry->offset, entry->length) -
	       fickle_block_index(entry->offset) + 1;
}

static void record_free(struct record *record)
{
	unsigned int i;

	for (i = 0; i < record->nr_blocks; i++)
		fickle_block_put(record->blocks[i]);
	fickle_free(record, record->size);
}

static bool try_append(struct fickle_log *log,
		       const struct fickle_log_entry *entry, const char *text)
{
	unsigned int nr_blocks = blocks_kept(log, entry);
	struct record *record;
	size_t size;
	u64 bytes;

	size = struct_size(record, blocks, nr_blocks);
	if (text)
		size += entry->length;
	bytes = log->bytes + size + (u64)nr_blocks * FICKLE_BLOCK_SIZE;
	if (bytes > log->limit)
		return false;
	record = fickle_alloc(size, FICKLE_GFP_NOIO | __GFP_ZERO);
	if (IS_ERR(record))
		return false;

	record->entry = *entry;
	record->entry.index = log->count;
	record->size = size;
	record->nr_blocks = nr_blocks;
	if (text)
		memcpy(record->blocks, text, entry->length);
	if (xa_insert(&log->records, log->count, record, FICKLE_GFP_NOIO)) {
		record_free(record);
		return false;
	}
	log->count++;
	log->bytes = bytes;
	return true;
}

void fickle_log_append(struct fickle_log *log,
		       const struct fickle_log_entry *entry, const char *text)
{
	if (!log->recording || try_append(log, entry, text))
		return;
	log->recording = false;
	log->overflow = true;
}

void fickle_log_event(struct fickle_log *log, u32 op, const char *text,
		      size_t length)
{
	struct fickle_log_entry entry = { .op = op, .length = length };

	if (!log->recording)
		return;
	entry.time_ns = ktime_get_ns();
	entry.submitted = ++log->clock;
	entry.completed = entry.submitted;
	fickle_log_append(log, &entry, text);
}

static void keep_blocks(struct fickle_store *store, struct record *record)
{
	const struct fickle_log_entry *entry = &record->entry;
	unsigned long first = fickle_block_index(entry->offset);
	unsigned long last = last_block(entry->offset, entry->stored);
	unsigned long index;
	unsigned int i;

	for (i = 0; i < record->nr_blocks; i++) {
		index = (entry->io & FICKLE_IO_ZEROES) && i ? last : first + i;
		if (index > last)
			break;
		record->blocks[i] = fickle_block_get(
			fickle_store_block(store, FICKLE_VIEW_CURRENT, index));
	}
}

void fickle_log_complete(struct fickle_store *store, unsigned long index,
			 u64 stored, u32 error, u32 rule)
{
	struct fickle_log *log = &store->log;
	struct record *record;
	u64 submitted;

	if (!log->recording)
		return;
	log->clock++;
	record = xa_load(&log->records, index);
	submitted = record->entry.submitted;
	do {
		struct fickle_log_entry *entry = &record->entry;

		entry->completed = log->clock;
		entry->error = error;
		entry->rule = rule;
		entry->stored = min(stored, entry->length);
		stored -= entry->stored;
		if (entry->stored)
			keep_blocks(store, record);
		record = ++index < log->count ? xa_load(&log->records, index) :
						NULL;
	} while (record && record->entry.submitted == submitted);
}

const struct fickle_log_entry *fickle_log_entry(struct fickle_log *log,
						u64 index)
{
	struct record *record;

	if (index >= log->count)
		return NULL;
	record = xa_load(&log->records, index);
	return &record->entry;
}

int fickle_log_extent(struct fickle_store *store,
		      const struct fickle_log_entry *entry, u64 *offset,
		      u64 *length)
{
	u64 unit = store->unit;

	*offset = round_down(entry->offset, unit);
	*length = entry->op == FICKLE_OP_MARK ? entry->length : 0;
	if (!entry->stored)
		return 0;
	if (store->log.no_data)
		return -ENODATA;
	*length = round_up(entry->offset + entry->stored, unit) - *offset;
	return 0;
}

const char *fickle_log_text(const struct fickle_log_entry *mark)
{
	return (const char *)container_of(mark, struct record, entry)->blocks;
}

struct fickle_block *fickle_log_block(const struct fickle_log_entry *write,
				      unsigned long index)
{
	const struct record *record = container_of(write, struct record, entry);
	unsigned long first = fickle_block_index(write->offset);

	if (!(write->io & FICKLE_IO_ZEROES) || index == first)
		return record->blocks[index - first];
	if (index == last_block(write->offset, write->stored))
		return record->blocks[1];
	return NULL;
}

void fickle_log_clear(struct fickle_log *log)
{
	struct record *record;
	unsigned long index;

	xa_for_each(&log->records, index, record) {
		record_free(record);
		cond_resched();
	}
	xa_destroy(&log->records);
	fickle_media_clear(&log->base);
	log->count = 0;
	log->clock = 0;
	log->bytes = 0;
	log->started = false;
	log->recording = false;
	log->overflow = false;
}

int fickle_log_start(struct fickle_store *store, u32 flags, u64 limit)
{
	struct fickle_log *log = &store->log;
	int err;

	err = fickle_store_flush(store, store->clock);
	if (err)
		return err;
	fickle_log_clear(log);
	fickle_media_clone(&log->base, &store->media);
	log->limit = limit ?: U64_MAX;
	log->no_data = flags & FICKLE_LOG_NO_DATA;
	log->started = true;
	log->recording = true;
	return 0;
}
