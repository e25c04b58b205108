// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a disk's queue limits are given when it is allocated. */
#include <linux/blkdev.h>

struct gendisk *probe(struct queue_limits *limits)
{
	return blk_alloc_disk(limits, NUMA_NO_NODE);
}
