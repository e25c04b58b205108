/* SPDX-License-Identifier: GPL-2.0-only */
/* The disk: a bio-based block device on a store. */
#ifndef FICKLE_DISK_H
#define FICKLE_DISK_H

#include <linux/blk_types.h>

#include "core/node.h"
#include "observe/stats.h"
#include "store/store.h"

#define FICKLE_DISK_OPEN_WHY "the disk is open or mounted"

/*
 * I/O of these kinds has no known file. A journal may log a file's page, and
 * direct I/O may write from one, but neither is then writing that file.
 */
#define FICKLE_IO_OWNERLESS \
	(FICKLE_IO_META | FICKLE_IO_DIRECT | FICKLE_IO_ZEROES)

/**
 * struct fickle_disk - a disk
 * @dev: the device
 * @gendisk: its block node
 * @marks: its character node, for acknowledgements
 * @in_flight: requests that rules hold or delay, oldest first; under the
 *	store's lock, under which FICKLE_STAT_OPEN also rises
 */
struct fickle_disk {
	struct fickle_device dev;
	struct gendisk *gendisk;
	struct fickle_node marks;
	struct list_head in_flight;
};

static inline struct fickle_disk *to_disk(struct fickle_device *dev)
{
	return container_of(dev, struct fickle_disk, dev);
}

static __always_inline void fickle_mirror(struct fickle_device *dev,
					  enum fickle_stat stat, u64 value)
{
	if (fickle_stat(dev, stat) != value)
		fickle_stat_set(dev, stat, value);
}

/* Unlocks the store, bringing the statistics that mirror it up to date. */
static __always_inline void fickle_disk_unlock(struct fickle_device *dev)
{
	struct fickle_store *store = dev->store;

	fickle_mirror(dev, FICKLE_STAT_CACHED_BYTES, store->cached_bytes);
	fickle_mirror(dev, FICKLE_STAT_LOG_BYTES, store->log.bytes);
	fickle_mirror(dev, FICKLE_STAT_LOG_ENTRIES, store->log.count);
	mutex_unlock(&store->lock);
}

void fickle_disk_submit_bio(struct bio *bio);
int fickle_disk_cut(struct fickle_device *dev, u32 keep, u64 seed);
int fickle_marks_add(struct fickle_disk *disk);

/*
 * Under the store's lock: the entry whose data holds @range, or an error
 * pointer. With @default_all, an empty range at 0 becomes all of that data.
 */
const struct fickle_log_entry *fickle_disk_entry(struct fickle_call *call,
						 struct fickle_store *store,
						 struct fickle_log_range *range,
						 bool default_all);

/**
 * struct fickle_run - a stretch of a bio that has one owner
 * @offset: in the disk
 * @length: in bytes
 * @io: FICKLE_IO_FILE, FICKLE_IO_BLOCKDEV or 0
 * @owner: with FICKLE_IO_FILE
 */
struct fickle_run {
	u64 offset;
	u64 length;
	u32 io;
	struct fickle_owner owner;
};

/* The FICKLE_IO_* that the bio's flags alone tell. */
static inline u32 fickle_bio_kind(struct bio *bio)
{
	const blk_opf_t direct = REQ_SYNC | REQ_IDLE;
	u32 io = 0;

	if (bio->bi_opf & REQ_FUA)
		io |= FICKLE_IO_FUA;
	if (bio->bi_opf & REQ_NOWAIT)
		io |= FICKLE_IO_NOWAIT;
	if (bio_op(bio) == REQ_OP_DISCARD || bio_op(bio) == REQ_OP_WRITE_ZEROES)
		io |= FICKLE_IO_ZEROES;
	if (bio->bi_opf & REQ_META)
		io |= FICKLE_IO_META;
	else if (bio_op(bio) == REQ_OP_WRITE &&
		 (bio->bi_opf & direct) == direct)
		io |= FICKLE_IO_DIRECT;
	return io;
}

/* Whether a write holds what programs wrote, and not a filesystem's own. */
bool fickle_bio_is_data(struct bio *bio);

/* Takes the next run from @iter; false at the end. The bio is in flight. */
bool fickle_bio_next_run(struct bio *bio, struct bvec_iter *iter,
			 struct fickle_run *run);

#endif
