// SPDX-License-Identifier: GPL-2.0-only
/* What finished operations add to the statistics. */
#include <linux/printk.h>

#include "stats.h"

void fickle_op_done(struct fickle_device *dev, const struct fickle_op *op,
		    s64 result)
{
	/* The count of each operation has that operation's number. */
	BUILD_BUG_ON((int)FICKLE_STAT_NOPS != (int)FICKLE_OP_NOP);

	/* The count comes last, so that whoever waits for it sees the rest. */
	fickle_trace_add(dev, op, result);
	if (result < 0)
		fickle_stat_add(dev, FICKLE_STAT_ERRORS, 1);
	else if (op->type == FICKLE_OP_READ)
		fickle_stat_add(dev, FICKLE_STAT_READ_BYTES, result);
	else if (op->type == FICKLE_OP_WRITE)
		fickle_stat_add(dev, FICKLE_STAT_WRITE_BYTES, result);
	if (op->type <= FICKLE_OP_NOP)
		fickle_stat_add(dev, (enum fickle_stat)op->type, 1);
}

void fickle_starved(struct fickle_device *dev, const char *limit)
{
	pr_notice_ratelimited("%s: %s\n", dev->name, limit);
	fickle_stat_add(dev, FICKLE_STAT_STARVED, 1);
}
