/* SPDX-License-Identifier: GPL-2.0-only */
/* The disk: a bio-based block device on a store. */
#ifndef FICKLE_DISK_H
#define FICKLE_DISK_H

#include <linux/blk_types.h>

#include "../node.h"
#include "../store/store.h"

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

/* Unlocks the store, bringing the statistics that mirror it up to date. */
void fickle_disk_unlock(struct fickle_device *dev);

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
u32 fickle_bio_kind(struct bio *bio);

/* Takes the next run from @iter; false at the end. The bio is in flight. */
bool fickle_bio_next_run(struct bio *bio, struct bvec_iter *iter,
			 struct fickle_run *run);

#endif
