/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The only file that knows how kernels differ. HAVE_NAME is defined if
 * probes/name.c compiles: stable kernels take backports, so numbers can lie.
 */
#ifndef FICKLE_COMPAT_H
#define FICKLE_COMPAT_H

#include <linux/blkdev.h>
#include <linux/hrtimer.h>

#include "probed.h"

/* Timers */

#ifndef HAVE_HRTIMER_SETUP
static inline void
hrtimer_setup(struct hrtimer *timer,
	      enum hrtimer_restart (*fired)(struct hrtimer *), clockid_t clock,
	      enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fired;
}
#endif

/* Character devices */

#ifndef HAVE_COPY_SPLICE_READ
#define copy_splice_read generic_file_splice_read
#endif

/* Block devices */

/* The parameters of ->open and ->release; the first is always called @node. */
#ifdef BLK_OPEN_READ
#define FICKLE_DISK_OPEN_ARGS struct gendisk *node, blk_mode_t mode
#define FICKLE_DISK_RELEASE_ARGS struct gendisk *node
#define fickle_opened_disk(node) (node)
#else
#define FICKLE_DISK_OPEN_ARGS struct block_device *node, fmode_t mode
#define FICKLE_DISK_RELEASE_ARGS struct gendisk *node, fmode_t mode
#define fickle_opened_disk(node) ((node)->bd_disk)
#endif

#define FICKLE_MAX_ZEROES_SECTORS (UINT_MAX >> (SECTOR_SHIFT + 1))

/* A bio-based disk with a write cache, FUA, NOWAIT, discard and zeroing. */
static inline struct gendisk *fickle_alloc_gendisk(unsigned int unit)
{
#ifdef HAVE_DISK_LIMITS
	struct queue_limits limits = {
		.physical_block_size = unit,
		.discard_granularity = unit,
		.max_hw_discard_sectors = FICKLE_MAX_ZEROES_SECTORS,
		.max_write_zeroes_sectors = FICKLE_MAX_ZEROES_SECTORS,
#ifdef BLK_FEAT_WRITE_CACHE
		.features = BLK_FEAT_WRITE_CACHE | BLK_FEAT_FUA |
			    BLK_FEAT_NOWAIT,
#endif
	};
	struct gendisk *disk = blk_alloc_disk(&limits, NUMA_NO_NODE);

	if (IS_ERR(disk))
		return disk;
#else
	struct gendisk *disk = blk_alloc_disk(NUMA_NO_NODE);

	if (!disk)
		return ERR_PTR(-ENOMEM);
	blk_queue_physical_block_size(disk->queue, unit);
	disk->queue->limits.discard_granularity = unit;
	blk_queue_max_discard_sectors(disk->queue, FICKLE_MAX_ZEROES_SECTORS);
	blk_queue_max_write_zeroes_sectors(disk->queue,
					   FICKLE_MAX_ZEROES_SECTORS);
#endif
#ifndef BLK_FEAT_WRITE_CACHE
	blk_queue_write_cache(disk->queue, true, true);
	blk_queue_flag_set(QUEUE_FLAG_NOWAIT, disk->queue);
	blk_queue_flag_set(QUEUE_FLAG_NONROT, disk->queue);
#endif
	return disk;
}

#endif
