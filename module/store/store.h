/* SPDX-License-Identifier: GPL-2.0-only */
/* Sparse, copy-on-write media under a volatile write cache. */
#ifndef FICKLE_STORE_H
#define FICKLE_STORE_H

#include <linux/fickle.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/rbtree.h>

#include "store/log.h"
#include "store/media.h"

/**
 * struct fickle_store - what a file or a disk keeps
 * @lock: held by the caller of every function below but create and destroy.
 *	Writeback takes it, so under it there is no access to user memory and no
 *	allocation that may start I/O.
 * @size: in bytes; fixed
 * @unit: the atomic unit; fixed
 * @off: the power is cut. The device fails its I/O; the store does not check.
 * @media: what is durable
 * @cache: by block number, the newest content that is not. Each flush empties
 *	it, and an xarray would build and free its nodes every time.
 * @by_age: the same entries, in the order in which they became dirty
 * @clock: ticks when one does
 * @cached_bytes: the size of the dirty units
 * @log: a disk's
 *
 * Errors are -ENOSPC at the memory limit and -ENOMEM below it.
 */
struct fickle_store {
	struct mutex lock;
	u64 size;
	u32 unit;
	bool off;
	struct fickle_media media;
	struct rb_root cache;
	struct list_head by_age;
	u64 clock;
	u64 cached_bytes;
	struct fickle_log log;
};

struct fickle_store *fickle_store_create(u64 size, u32 unit);
void fickle_store_destroy(struct fickle_store *store);

/* With @nowait it may fail, and return false: a flush can hold the lock for long. */
static inline bool fickle_store_lock(struct fickle_store *store, bool nowait)
{
	if (nowait)
		return mutex_trylock(&store->lock);
	mutex_lock(&store->lock);
	return true;
}

/* Any range within the store. */
void fickle_store_read(struct fickle_store *store, u64 offset, void *buf,
		       size_t length);

/*
 * Writes any range to the cache; NULL writes zeroes. Adds the bytes stored to
 * *@done, which are fewer than @length only with an error.
 */
int fickle_store_write(struct fickle_store *store, u64 offset, const void *buf,
		       u64 length, bool droppable, u64 *done);

/* Loses the units that have had only droppable writes since they were durable. */
int fickle_store_drop(struct fickle_store *store);

/* Makes durable the units that this range touches, and no others: FUA. */
int fickle_store_persist(struct fickle_store *store, u64 offset, u64 length);

/* Makes durable what was written by the time that @store->clock was @clock. */
int fickle_store_flush(struct fickle_store *store, u64 clock);

/*
 * Sets @store->off and empties the cache; enum fickle_keep says what survives.
 * The power is off even after an error, but fewer units have survived.
 */
int fickle_store_cut(struct fickle_store *store, u32 keep, u64 seed);

/* A block of an enum fickle_view, or NULL for zeroes. No reference is taken. */
struct fickle_block *fickle_store_block(struct fickle_store *store, u32 view,
					unsigned long index);

/* The first block from @index on that may not be zeroes, or ULONG_MAX. */
unsigned long fickle_store_next(struct fickle_store *store, u32 view,
				unsigned long index);

/* Makes @block both the current and the durable content, sharing it. */
int fickle_store_share(struct fickle_store *store, unsigned long index,
		       struct fickle_block *block);

/* Makes @copy a clone of a view. */
int fickle_store_snapshot(struct fickle_store *store, u32 view,
			  struct fickle_media *copy);

/* Drops the cache, takes over @media, and restores the power. */
void fickle_store_replace(struct fickle_store *store,
			  struct fickle_media *media);

int fickle_stores_init(void);
void fickle_stores_exit(void);

#endif
