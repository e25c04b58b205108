// SPDX-License-Identifier: GPL-2.0-only
/* The command table, and the checks that every command passes. */
#include <linux/capability.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "command/handlers.h"

#define MAX_USER_SIZE 4096

/* Where a command is accepted. The control node's need privilege. */
#define ON_CONTROL BIT(0)
#define ON_DEVICE BIT(1)
/* It writes results into its struct. */
#define REPLIES BIT(2)
/* A size of 0 stands for a struct of zeroes. */
#define OPTIONAL BIT(3)

#define STREAM BIT(FICKLE_STREAM)
#define FILE BIT(FICKLE_FILE)
#define DISK BIT(FICKLE_DISK)
#define SOCKET BIT(FICKLE_SOCKET)
#define ANY (STREAM | FILE | DISK | SOCKET)

/**
 * struct command - one row of the table
 * @op: FICKLE_CMD_*
 * @handler: runs once the checks have passed
 * @flags: see above
 * @types: those of the device that its struct names first; 0 if it names none
 * @size: of its struct
 * @min_size: the first published size, if the struct has grown since
 * @pad: offset of a __u32 that must be zero, or 0
 */
struct command {
	u32 op;
	int (*handler)(struct fickle_call *call);
	u8 flags;
	u8 types;
	u16 size;
	u16 min_size;
	u16 pad;
};

#define ARGS(name) .size = sizeof(struct fickle_##name)
#define PADDED(name) ARGS(name), .pad = offsetof(struct fickle_##name, pad)
#define GROWN(name, field) \
	ARGS(name), .min_size = offsetof(struct fickle_##name, field)
#define ROW(NAME, name, flags_, types_, args)                          \
	[_IOC_NR(FICKLE_CMD_##NAME)] = { .op = FICKLE_CMD_##NAME,      \
					 .handler = fickle_cmd_##name, \
					 .flags = flags_,              \
					 .types = types_,              \
					 args }

static int fickle_cmd_api(struct fickle_call *call);
static int fickle_cmd_why(struct fickle_call *call);

static int fickle_cmd_step(struct fickle_call *call)
{
	return call->dev->type->step(call);
}

static const struct command commands[] = {
	ROW(API, api, ON_CONTROL | ON_DEVICE | REPLIES, 0, PADDED(api)),
	ROW(WHY, why, ON_CONTROL | ON_DEVICE | REPLIES, 0, ARGS(why)),

	ROW(CREATE, create, ON_CONTROL | REPLIES, 0, PADDED(create)),
	ROW(DESTROY, destroy, ON_CONTROL, ANY, PADDED(target)),
	ROW(FIND, find, ON_CONTROL, 0, ARGS(find)),
	ROW(INFO, info, ON_CONTROL | REPLIES, ANY, PADDED(info)),
	ROW(LIST, list, ON_CONTROL | REPLIES, 0, PADDED(list)),
	ROW(SET, set, ON_CONTROL, ANY, PADDED(set)),

	ROW(RULE_ADD, rule_add, ON_CONTROL, ANY, GROWN(rule, connection)),
	ROW(RULE_REMOVE, rule_remove, ON_CONTROL, ANY, ARGS(select)),
	ROW(RULE_LIST, rule_list, ON_CONTROL | REPLIES, ANY, PADDED(list)),
	ROW(HELD_LIST, held_list, ON_CONTROL | REPLIES, ANY, PADDED(list)),
	ROW(RELEASE, release, ON_CONTROL, ANY, ARGS(release)),
	ROW(WAIT, wait, ON_CONTROL, ANY, PADDED(wait)),
	ROW(CANCEL, cancel, ON_CONTROL, ANY, PADDED(cancel)),
	ROW(TRACE_LIST, trace_list, ON_CONTROL | REPLIES, ANY, PADDED(list)),

	ROW(CUT, cut, ON_CONTROL, FILE | DISK, ARGS(cut)),
	ROW(RESTORE, restore, ON_CONTROL, FILE | DISK, PADDED(target)),
	ROW(PEEK, peek, ON_CONTROL, FILE | DISK, ARGS(peek)),
	ROW(EXTENT, extent, ON_CONTROL | REPLIES, FILE | DISK, ARGS(extent)),

	ROW(COPY, copy, ON_CONTROL, DISK, PADDED(copy)),
	ROW(POKE, poke, ON_CONTROL, DISK, PADDED(poke)),
	ROW(APPLY, apply, ON_CONTROL | REPLIES, DISK, ARGS(apply)),
	ROW(LOG_START, log_start, ON_CONTROL, DISK, ARGS(log_start)),
	ROW(LOG_STOP, log_stop, ON_CONTROL, DISK, PADDED(target)),
	ROW(LOG_CLEAR, log_clear, ON_CONTROL, DISK, PADDED(target)),
	ROW(LOG_LIST, log_list, ON_CONTROL | REPLIES, DISK, PADDED(list)),
	ROW(LOG_DATA, log_data, ON_CONTROL, DISK, PADDED(log_data)),

	ROW(STEP, step, ON_CONTROL, STREAM | SOCKET, ARGS(step)),
	ROW(DRAIN, drain, ON_CONTROL, STREAM, PADDED(drain)),

	ROW(WRITEBACK, writeback, ON_CONTROL, FILE, ARGS(pages)),
	ROW(EVICT, evict, ON_CONTROL, FILE, ARGS(pages)),

	ROW(ATTACH, attach, ON_CONTROL, SOCKET, ARGS(socket_fd)),

	ROW(NOP, nop, ON_DEVICE | OPTIONAL, 0, ARGS(io)),
	ROW(READ, read, ON_DEVICE, 0, ARGS(io)),
	ROW(WRITE, write, ON_DEVICE, 0, ARGS(io)),
	ROW(FLUSH, flush, ON_DEVICE, 0, ARGS(io)),
	ROW(IO_CANCEL, cancel, ON_DEVICE, 0, PADDED(cancel)),
};

static const struct command *lookup(u32 op)
{
	const struct command *command;
	unsigned int nr = _IOC_NR(op);

	if (nr >= ARRAY_SIZE(commands))
		return NULL;
	command = &commands[array_index_nospec(nr, ARRAY_SIZE(commands))];
	return command->handler && command->op == op ? command : NULL;
}

bool fickle_command_exists(u32 op)
{
	return lookup(op);
}

static int fickle_cmd_api(struct fickle_call *call)
{
	struct fickle_api *api = call->args;
	unsigned int nr;

	*api = (struct fickle_api){
		.version = FICKLE_ABI_VERSION,
		.memory_used = fickle_memory_used(),
		.memory_limit = fickle_memory_limit(),
	};
	for (nr = 0; nr < ARRAY_SIZE(commands); nr++)
		if (commands[nr].handler)
			api->commands[nr / 64] |= BIT_ULL(nr % 64);
	return fickle_call_reply(call);
}

static int fickle_cmd_why(struct fickle_call *call)
{
	struct fickle_handle *handle = call->file->private_data;
	struct fickle_why *why = call->args;

	strscpy_pad(why->text, xchg(&handle->why, NULL) ?: "",
		    sizeof(why->text));
	return fickle_call_reply(call);
}

static int copy_inline(struct fickle_call *call, const struct command *command)
{
	u32 size = call->envelope.size;

	if (call->envelope.arg || size > FICKLE_MAX_INLINE ||
	    (command->flags & REPLIES))
		return fickle_refuse(call, -EINVAL,
				     "these arguments cannot be inline");
	if (call->inline_user)
		return copy_struct_from_user(call->args, command->size,
					     call->inline_user, size);
	if (!call->inline_kernel)
		return fickle_refuse(call, -EINVAL,
				     "inline arguments need a 128-byte SQE");
	if (size > command->size &&
	    memchr_inv(call->inline_kernel + command->size, 0,
		       size - command->size))
		return -E2BIG;
	memcpy_and_pad(call->args, command->size, call->inline_kernel, size, 0);
	return 0;
}

static int copy_args(struct fickle_call *call, const struct command *command)
{
	const struct fickle_cmd *envelope = &call->envelope;
	int err;

	if (envelope->flags & ~FICKLE_ENVELOPE_INLINE)
		return fickle_refuse(call, -EINVAL,
				     "the envelope has an unknown flag");
	if (!envelope->size && (command->flags & OPTIONAL)) {
		memset(call->args, 0, command->size);
		return 0;
	}
	if (envelope->size < (command->min_size ?: command->size))
		return fickle_refuse(call, -EINVAL, "the struct is too short");
	if (envelope->size > MAX_USER_SIZE)
		return fickle_refuse(call, -E2BIG, "the struct is too long");

	if (envelope->flags & FICKLE_ENVELOPE_INLINE)
		err = copy_inline(call, command);
	else
		err = copy_struct_from_user(call->args, command->size,
					    u64_to_user_ptr(envelope->arg),
					    envelope->size);
	if (err == -E2BIG)
		return fickle_refuse(call, err,
				     "the struct uses a newer module's field");
	if (!err && command->pad && *(u32 *)(call->args + command->pad))
		return fickle_refuse(call, -EINVAL, "the padding is not zero");
	return err;
}

static int run_on_named(struct fickle_call *call, const struct command *command)
{
	int ret;

	call->dev = fickle_device_by_id(*(u32 *)call->args);
	if (!call->dev)
		return fickle_refuse(call, -ENODEV, "there is no such device");
	if (command->types & BIT(call->dev->type->type))
		ret = command->handler(call);
	else
		ret = fickle_refuse(call, -EOPNOTSUPP,
				    "this type of device cannot do that");
	fickle_device_put(call->dev);
	return ret;
}

static int run_with_args(struct fickle_call *call,
			 const struct command *command)
{
	int err = copy_args(call, command);

	if (err)
		return err;
	if (command->types)
		return run_on_named(call, command);
	if (!(command->flags & ON_CONTROL) && !fickle_device_live(call->dev))
		return fickle_refuse(call, -ENODEV, "the device was destroyed");
	return command->handler(call);
}

static int check_and_run(struct fickle_call *call)
{
	const struct command *command = lookup(call->op);
	u64 small[FICKLE_MAX_INLINE / sizeof(u64)];
	int ret;

	if (!command ||
	    !(command->flags & (call->dev ? ON_DEVICE : ON_CONTROL)))
		return fickle_refuse(call, -ENOTTY,
				     "this descriptor has no such command");
	/* The issuer's privilege counts, not the opener's. */
	if (!(command->flags & ON_DEVICE) && !capable(CAP_SYS_ADMIN))
		return fickle_refuse(call, -EPERM,
				     "control commands need CAP_SYS_ADMIN");

	call->args_size = command->size;
	if (command->size <= sizeof(small))
		call->args = small;
	else
		call->args = kmalloc(command->size, FICKLE_GFP);
	if (!call->args)
		return -ENOMEM;
	ret = run_with_args(call, command);
	if (call->args != small)
		kfree(call->args);
	call->args = NULL;
	return ret;
}

int fickle_command_run(struct fickle_call *call)
{
	struct fickle_handle *handle = call->file->private_data;
	int ret;

	call->dev = handle->dev;
	call->why = NULL;
	ret = check_and_run(call);
	/* A command that was queued may have ended, and the file with it. */
	if (ret < 0 && ret != -EIOCBQUEUED)
		WRITE_ONCE(handle->why, call->why);
	return ret;
}

int fickle_call_reply(struct fickle_call *call)
{
	if (copy_to_user(u64_to_user_ptr(call->envelope.arg), call->args,
			 min(call->args_size, call->envelope.size)))
		return -EFAULT;
	return 0;
}

int fickle_call_park(struct fickle_call *call,
		     struct fickle_parked_call *pending)
{
	struct fickle_device *dev = call->dev;
	int ret;

	pending->parked.file = call->file;
	pending->dev = fickle_device_get(dev);
	/* The command may end, and let go of both, before the interface returns. */
	fickle_device_get(dev);
	ret = call->park(call, pending);
	fickle_device_put(dev);
	return ret;
}

int fickle_call_finish(struct fickle_parked_call *pending, int err)
{
	struct fickle_device *dev = pending->dev;
	int ret = pending->finish(pending, err);

	fickle_device_put(dev);
	return ret;
}

static int put_item(const struct fickle_list *list, u32 index, const void *item,
		    size_t size)
{
	char __user *to = u64_to_user_ptr(list->items);

	to += (u64)index * list->item_size;
	size = min_t(size_t, size, list->item_size);
	if (copy_to_user(to, item, size) ||
	    clear_user(to + size, list->item_size - size))
		return -EFAULT;
	return 0;
}

int fickle_call_list(struct fickle_call *call, size_t item_size,
		     bool (*get)(struct fickle_device *dev, u64 *cursor,
				 void *item))
{
	struct fickle_list *list = call->args;
	u32 count, room = min_t(u32, list->count, INT_MAX);
	void *item;
	int err = 0;

	if (list->item_size < sizeof(u64) || list->item_size > MAX_USER_SIZE)
		return fickle_refuse(call, -EINVAL,
				     "the item size must be from 8 to 4096");
	item = kzalloc(item_size, FICKLE_GFP);
	if (!item)
		return -ENOMEM;
	for (count = 0; !err && count < room; count++) {
		if (!get(call->dev, &list->cursor, item))
			break;
		err = put_item(list, count, item, item_size) ?:
			      fickle_call_yield();
	}
	kfree(item);
	return err ?: fickle_call_reply(call) ?: (int)count;
}

int fickle_call_yield(void)
{
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}
