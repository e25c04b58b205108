/* SPDX-License-Identifier: GPL-2.0-only */
/* The log of writes, flushes and marks. All of it is under the store's lock. */
#ifndef FICKLE_LOG_H
#define FICKLE_LOG_H

#include <linux/xarray.h>

#include "store/media.h"

struct fickle_store;

/**
 * struct fickle_log - empty and unstarted when zeroed
 * @records: by index
 * @count: how many
 * @clock: ticks at each submission and completion
 * @bytes: held by the records, as if they shared no block
 * @limit: on @bytes
 * @base: the media when the log was started
 * @started: there is a @base
 * @recording: not yet sealed
 * @overflow: sealed by a limit
 * @no_data: writes keep no blocks
 */
struct fickle_log {
	struct xarray records;
	unsigned long count;
	u64 clock;
	u64 bytes;
	u64 limit;
	struct fickle_media base;
	bool started;
	bool recording;
	bool overflow;
	bool no_data;
};

/* Makes the cache durable first, so that the log explains every later state. */
int fickle_log_start(struct fickle_store *store, u32 flags, u64 limit);
void fickle_log_clear(struct fickle_log *log);

/*
 * Appends a copy of @entry, and of a mark's @text, if the log is recording. An
 * entry that does not fit seals it.
 */
void fickle_log_append(struct fickle_log *log,
		       const struct fickle_log_entry *entry, const char *text);

/* Appends a mark, a cut or a restore, which is complete at once. */
void fickle_log_event(struct fickle_log *log, u32 op, const char *text,
		      size_t length);

/*
 * Completes the request whose entries start at @index. Its first @stored bytes
 * are in the store, whose blocks the log now shares.
 */
void fickle_log_complete(struct fickle_store *store, unsigned long index,
			 u64 stored, u32 error, u32 rule);

const struct fickle_log_entry *fickle_log_entry(struct fickle_log *log,
						u64 index);

/* The range that an entry has data for; -ENODATA if the log kept none. */
int fickle_log_extent(struct fickle_store *store,
		      const struct fickle_log_entry *entry, u64 *offset,
		      u64 *length);

/* An entry's data, within its extent. No reference is taken. */
const char *fickle_log_text(const struct fickle_log_entry *mark);
struct fickle_block *fickle_log_block(const struct fickle_log_entry *write,
				      unsigned long index);

#endif
