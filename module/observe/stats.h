/* SPDX-License-Identifier: GPL-2.0-only */
/* A device's statistics. A change ends the waits that it satisfies. */
#ifndef FICKLE_STATS_H
#define FICKLE_STATS_H

#include "core/device.h"

static inline u64 fickle_stat(struct fickle_device *dev, enum fickle_stat stat)
{
	return atomic64_read(&dev->stats[stat]);
}

/*
 * Changes do not sleep, and any lock but dev->lock may be held. The full
 * barrier of the atomic operation pairs with the one in wait.c: either the
 * waiter sees the new value, or the change sees the waiter.
 */
static __always_inline void fickle_stat_add(struct fickle_device *dev,
					    enum fickle_stat stat, s64 amount)
{
	atomic64_add_return(amount, &dev->stats[stat]);
	if (unlikely(test_bit(stat, dev->watched)))
		fickle_waits_check(dev);
}

static __always_inline void fickle_stat_set(struct fickle_device *dev,
					    enum fickle_stat stat, u64 value)
{
	atomic64_xchg(&dev->stats[stat], value);
	if (unlikely(test_bit(stat, dev->watched)))
		fickle_waits_check(dev);
}

/* Traces and counts a finished operation. @result is bytes or -errno. */
static __always_inline void fickle_op_done(struct fickle_device *dev,
					   const struct fickle_op *op,
					   s64 result)
{
	/* The count of each operation has that operation's number. */
	BUILD_BUG_ON((int)FICKLE_STAT_NOPS != (int)FICKLE_OP_NOP);
	BUILD_BUG_ON((int)FICKLE_STAT_ACCEPTS != (int)FICKLE_OP_ACCEPT);

	/* The count comes last, so that whoever waits for it sees the rest. */
	if (fickle_tracing(&dev->trace))
		fickle_trace_add(dev, op, result);
	if (result < 0)
		fickle_stat_add(dev, FICKLE_STAT_ERRORS, 1);
	else if (op->type == FICKLE_OP_READ && !(op->io & FICKLE_IO_PEEK))
		fickle_stat_add(dev, FICKLE_STAT_READ_BYTES, result);
	else if (op->type == FICKLE_OP_WRITE)
		fickle_stat_add(dev, FICKLE_STAT_WRITE_BYTES, result);
	if (op->type <= FICKLE_OP_ACCEPT)
		fickle_stat_add(dev, (enum fickle_stat)op->type, 1);
}

/* Counts, and tells the kernel log, that @limit spoiled an operation. */
void fickle_starved(struct fickle_device *dev, const char *limit);

#endif
