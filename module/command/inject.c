// SPDX-License-Identifier: GPL-2.0-only
/* The commands that add and remove rules, and release what rules hold. */
#include <linux/overflow.h>

#include "command/handlers.h"
#include "store/store.h"

#define KNOWN_OPS (FICKLE_OP_BIT(FICKLE_OP_ACCEPT + 1) - 1)
#define KNOWN_IO (FICKLE_IO_INTERRUPTIBLE * 2 - 1)

#define USES_ERROR BIT(0)
#define USES_BYTES BIT(1)
#define USES_TIME BIT(2)
#define USES_KEEP BIT(3)
#define USES_DROP BIT(4)

static const u8 action_uses[] = {
	[FICKLE_ACTION_ERRNO] = USES_ERROR | USES_BYTES | USES_DROP,
	[FICKLE_ACTION_SHORT] = USES_BYTES,
	[FICKLE_ACTION_DELAY] = USES_TIME,
	[FICKLE_ACTION_HOLD] = USES_TIME,
	[FICKLE_ACTION_CUT] = USES_KEEP,
	[FICKLE_ACTION_RESET] = USES_BYTES,
	[FICKLE_ACTION_WAKE] = 0,
};

static int check_errno(struct fickle_call *call, u32 error, u32 io)
{
	const struct fickle_device_type *type = call->dev->type;

	/* Those from ERESTARTSYS on steer the kernel, and are not results. */
	if (!error || error >= ERESTARTSYS)
		return fickle_refuse(call, -EINVAL,
				     "the errno must be from 1 to 511");
	return type->check_errno ? type->check_errno(call, error, io) : 0;
}

static const char *malformed(const struct fickle_rule *rule)
{
	u64 end;
	u8 used;

	if (rule->id || rule->matches || rule->hits)
		return "a new rule has no id, matches or hits";
	if (!rule->ops || (rule->ops & ~KNOWN_OPS))
		return "the rule names no operation, or an unknown one";
	if ((rule->io_set | rule->io_clear) & ~KNOWN_IO)
		return "the rule names an unknown kind of I/O";
	if (rule->io_set & rule->io_clear)
		return "the rule both demands and excludes a kind of I/O";
	if (rule->generation && !rule->ino)
		return "a generation needs an inode number";
	if (check_add_overflow(rule->offset, rule->length, &end))
		return "the range overflows";
	if (rule->until_line && rule->until_line <= rule->from_line)
		return "the span of lines is empty";
	if (rule->probability > FICKLE_PROBABILITY_ONE)
		return "the probability is above one";
	if (!rule->action || rule->action >= ARRAY_SIZE(action_uses))
		return "the action is unknown";

	used = (rule->error ? USES_ERROR : 0) | (rule->bytes ? USES_BYTES : 0) |
	       (rule->time_ns ? USES_TIME : 0) | (rule->keep ? USES_KEEP : 0) |
	       (rule->drop ? USES_DROP : 0);
	if (used & ~action_uses[rule->action])
		return "the rule has a value that its action does not use";
	if (rule->time_ns > FICKLE_MAX_TIME_NS)
		return FICKLE_TIME_WHY;
	if (rule->keep > FICKLE_KEEP_RANDOM)
		return FICKLE_KEEP_WHY;
	if (rule->drop > FICKLE_DROP_DATA)
		return "what to drop is unknown";
	return NULL;
}

/* A rule that can never fire would be a false all-clear in waiting. */
static const char *impossible(const struct fickle_device *dev,
			      const struct fickle_rule *rule)
{
	const struct fickle_device_type *type = dev->type;
	const u32 stores = FICKLE_OP_BIT(FICKLE_OP_WRITE) |
			   FICKLE_OP_BIT(FICKLE_OP_WRITEBACK);
	const u32 moves = stores | FICKLE_OP_BIT(FICKLE_OP_READ) |
			  FICKLE_OP_BIT(FICKLE_OP_FILL);

	if (rule->ops & ~type->rule_ops)
		return "this type of device has no such operation";
	if (rule->io_set & ~type->rule_io)
		return "this type of device has no such kind of I/O";
	if (type->type != FICKLE_DISK && rule->ino)
		return "only a disk has files to aim at";
	if (type->type != FICKLE_DISK && (rule->from_line || rule->until_line))
		return "only a disk has marks to count lines in";
	if (type->type != FICKLE_SOCKET &&
	    (rule->connection || rule->action == FICKLE_ACTION_RESET ||
	     rule->action == FICKLE_ACTION_WAKE))
		return "only a socket device has connections to match, reset or wake";
	if ((rule->ino || rule->offset || rule->length) && !(rule->ops & moves))
		return "only operations that move data have a file or a range";
	if (dev->store && !rule->ino && rule->offset >= dev->store->size)
		return "the range starts past the end of the device";
	if (rule->action == FICKLE_ACTION_CUT && !dev->store)
		return "this type of device has no power to cut";
	if (rule->action == FICKLE_ACTION_SHORT && (rule->ops & ~moves))
		return "only operations that move data have a count to shorten";
	if (rule->action == FICKLE_ACTION_ERRNO && rule->bytes &&
	    (!dev->store || !(rule->ops & stores)))
		return "only a write to a file or disk can fail half done";
	if (rule->drop && (type->type != FICKLE_DISK ||
			   !(rule->ops & FICKLE_OP_BIT(FICKLE_OP_FLUSH))))
		return "only a disk's flush can drop cached writes";
	return NULL;
}

int fickle_cmd_rule_add(struct fickle_call *call)
{
	const struct fickle_rule *rule = call->args;
	struct fickle_device *dev = call->dev;
	const char *why;
	int ret = 0;

	why = malformed(rule);
	if (why)
		return fickle_refuse(call, -EINVAL, why);
	why = impossible(dev, rule);
	if (why)
		return fickle_refuse(call, -EOPNOTSUPP, why);
	if (rule->action == FICKLE_ACTION_ERRNO)
		ret = check_errno(call, rule->error, rule->io_set);
	if (!ret && dev->type->check_rule)
		ret = dev->type->check_rule(call, rule);
	if (ret)
		return ret;

	ret = fickle_rules_add(dev, rule);
	if (ret == -EDQUOT)
		return fickle_refuse(call, -ENOSPC,
				     FICKLE_LIMIT_WHY(FICKLE_MAX_RULES,
						      "rules on a device"));
	return fickle_memory_refusal(call, ret);
}

int fickle_cmd_rule_remove(struct fickle_call *call)
{
	const struct fickle_select *args = call->args;
	int count = fickle_rules_remove(call->dev, args->id);

	if (args->id && !count)
		return fickle_refuse(call, -ENOENT, "there is no such rule");
	return count;
}

int fickle_cmd_rule_list(struct fickle_call *call)
{
	return fickle_call_list(call, sizeof(struct fickle_rule),
				fickle_rules_get);
}

int fickle_cmd_held_list(struct fickle_call *call)
{
	return fickle_call_list(call, sizeof(struct fickle_held),
				fickle_held_get);
}

static bool has_id(const struct fickle_parked *parked, const void *id)
{
	return parked->id == *(const u64 *)id;
}

int fickle_cmd_release(struct fickle_call *call)
{
	const struct fickle_release *args = call->args;
	int ret;

	ret = args->error ? check_errno(call, args->error, 0) : 0;
	if (ret)
		return ret;
	ret = fickle_resume(call->dev, BIT(FICKLE_PARK_HELD),
			    args->id ? has_id : NULL, &args->id,
			    -(int)args->error);
	if (args->id && !ret)
		return fickle_refuse(call, -ENOENT,
				     "no such operation is held");
	return ret;
}
