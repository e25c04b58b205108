// SPDX-License-Identifier: GPL-2.0-only
/* Cutting and restoring the power. */
#include "command/handlers.h"
#include "core/power.h"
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

int fickle_cmd_cut(struct fickle_call *call)
{
	const struct fickle_cut *args = call->args;
	int err;

	if (args->keep > FICKLE_KEEP_RANDOM)
		return fickle_refuse(call, -EINVAL, FICKLE_KEEP_WHY);
	err = call->dev->type->cut(call->dev, args->keep, args->seed);
	if (err == -EALREADY)
		return fickle_refuse(call, err, "the power is already off");
	return err;
}

int fickle_cmd_restore(struct fickle_call *call)
{
	return call->dev->type->restore(call);
}
