/* SPDX-License-Identifier: GPL-2.0-only */
/* Records a run on a disk of its own. */
#ifndef CHECK_BLOCK_RECORD_H
#define CHECK_BLOCK_RECORD_H

#include "check/block/disks.h"
#include "check/source.h"

/* It starts from the disk @start, and leaves the live filesystem mounted. */
void record_on_disk(struct recording *recording, struct disks *disks,
		    struct fickle_dev *start);
void record_drop(struct recording *recording);

#endif
