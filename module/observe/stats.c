// SPDX-License-Identifier: GPL-2.0-only
/* Telling of operations that a limit spoiled. */
#include <linux/printk.h>

#include "observe/stats.h"

void fickle_starved(struct fickle_device *dev, const char *limit)
{
	pr_notice_ratelimited("%s: %s\n", dev->name, limit);
	fickle_stat_add(dev, FICKLE_STAT_STARVED, 1);
}
