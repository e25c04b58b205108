// SPDX-License-Identifier: GPL-2.0-only
/* Cutting and restoring the power. */
#include "core/power.h"
#include "memory.h"
#include "observe/stats.h"
#include "observe/tracepoints.h"
#include "store/store.h"

void fickle_power_off(struct fickle_device *dev, u32 keep, u64 seed)
{
	struct fickle_op event = { .type = FICKLE_OP_CUT, .detail = keep };
	int err;

	trace_fickle_cut(dev, keep, dev->store->cached_bytes);
	err = fickle_store_cut(dev->store, keep, seed);
	if (err)
		fickle_starved(dev, fickle_memory_why(err));
	fickle_log_event(&dev->store->log, FICKLE_OP_CUT, NULL, 0);
	fickle_trace_add(dev, &event, 0);
	fickle_stat_set(dev, FICKLE_STAT_CACHED_BYTES, 0);
	fickle_stat_add(dev, FICKLE_STAT_CUTS, 1);
}

void fickle_power_on(struct fickle_device *dev)
{
	struct fickle_op event = { .type = FICKLE_OP_RESTORE };

	lockdep_assert_held(&dev->store->lock);
	WRITE_ONCE(dev->store->off, false);
	fickle_log_event(&dev->store->log, FICKLE_OP_RESTORE, NULL, 0);
	fickle_trace_add(dev, &event, 0);
}
