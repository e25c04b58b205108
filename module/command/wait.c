// SPDX-License-Identifier: GPL-2.0-only
/* The commands that wait for a statistic and cancel parked commands. */
#include <linux/slab.h>

#include "command/handlers.h"
#include "observe/stats.h"

struct wait {
	struct fickle_parked_call pending;
	struct fickle_wait args;
};

static int satisfied(struct fickle_parked *parked)
{
	struct wait *wait = container_of(parked, struct wait, pending.parked);
	struct fickle_device *dev = wait->pending.dev;
	const struct fickle_wait *args = &wait->args;
	u64 value;

	set_bit(args->stat, dev->watched);
	/* Pairs with the barrier in fickle_stat_add() and fickle_stat_set(). */
	smp_mb__after_atomic();
	if (!args->rule)
		value = fickle_stat(dev, args->stat);
	else if (fickle_rule_hits(dev, args->rule, &value))
		return -ENOENT;
	if (args->stat == FICKLE_STAT_WAITING && fickle_is_parked(parked))
		value--;
	return value >= args->min && value <= args->max;
}

static void count_if_lazy(struct fickle_device *dev, u32 stat, int amount)
{
	if (dev->type->lazy_stats & BIT_ULL(stat))
		atomic_add(amount, &dev->lazy_waits);
}

static int finish(struct fickle_parked_call *pending, int err)
{
	struct wait *wait = container_of(pending, struct wait, pending);

	count_if_lazy(pending->dev, wait->args.stat, -1);
	kfree(wait);
	return err;
}

int fickle_cmd_wait(struct fickle_call *call)
{
	const struct fickle_wait *args = call->args;
	struct fickle_device *dev = call->dev;
	struct wait *wait;

	if (args->stat >= FICKLE_NR_STATS)
		return fickle_refuse(call, -EINVAL, "the statistic is unknown");
	if (args->rule && args->stat != FICKLE_STAT_HITS)
		return fickle_refuse(call, -EINVAL,
				     "a rule has no statistic but its hits");
	if (args->min > args->max)
		return fickle_refuse(call, -EINVAL,
				     "the lowest value is above the highest");
	if (args->time_ns > FICKLE_MAX_TIME_NS)
		return fickle_refuse(call, -EINVAL, FICKLE_TIME_WHY);

	wait = kzalloc(sizeof(*wait), FICKLE_GFP);
	if (!wait)
		return -ENOMEM;
	wait->args = *args;
	wait->pending.finish = finish;
	wait->pending.parked = (struct fickle_parked){
		.kind = FICKLE_PARK_WAITING,
		.time_ns = args->time_ns ?: FICKLE_DEFAULT_TIME_NS,
		.cancel_id = args->cancel_id,
		.satisfied = satisfied,
	};
	count_if_lazy(dev, args->stat, 1);
	if (dev->type->refresh)
		dev->type->refresh(dev);
	return fickle_call_park(call, &wait->pending);
}

static bool cancels(const struct fickle_parked *parked, const void *data)
{
	const struct fickle_call *call = data;
	const struct fickle_cancel *args = call->args;

	return parked->cancel_id == args->cancel_id &&
	       (call->op == FICKLE_CMD_CANCEL || parked->file == call->file);
}

int fickle_cmd_cancel(struct fickle_call *call)
{
	const struct fickle_cancel *args = call->args;
	int count;

	if (call->op == FICKLE_CMD_IO_CANCEL && args->dev)
		return fickle_refuse(call, -EINVAL,
				     "a data command names no device");
	if (!args->cancel_id)
		return fickle_refuse(call, -EINVAL, "the cancel id is 0");
	count = fickle_resume(call->dev, FICKLE_PARK_ANY, cancels, call,
			      -ECANCELED);
	if (!count)
		return fickle_refuse(call, -ENOENT,
				     "no parked command has this cancel id");
	return count;
}
