/* SPDX-License-Identifier: GPL-2.0-only */
/* A user's buffer, pinned so that any task can use it later. */
#ifndef FICKLE_PIN_H
#define FICKLE_PIN_H

#include <linux/bvec.h>
#include <linux/uio.h>

/* All zeroes means that nothing is pinned. */
struct fickle_pin {
	struct bio_vec *segments;
	unsigned int count;
	size_t charged;
	bool dirty;
};

/*
 * Points @iter at the pinned pages, which count against the memory limit.
 * Returns 0, -EFAULT, -ENOMEM, or -ENOSPC at that limit.
 */
int fickle_pin(struct fickle_pin *pin, u64 address, u32 length, int direction,
	       struct iov_iter *iter);
void fickle_unpin(struct fickle_pin *pin);

#endif
