// SPDX-License-Identifier: GPL-2.0-only
/* The commands that look at a store from behind its device. */
#include <linux/uaccess.h>

#include "command/handlers.h"
#include "command/view.h"

int fickle_view_lock(struct fickle_call *call, struct fickle_store *store,
		     u32 view)
{
	if (view > FICKLE_VIEW_LOG_BASE)
		return fickle_refuse(call, -EINVAL, "the view is unknown");
	mutex_lock(&store->lock);
	if (view != FICKLE_VIEW_LOG_BASE || store->log.started)
		return 0;
	mutex_unlock(&store->lock);
	return fickle_refuse(call, -ENODATA, "the device has no log");
}

int fickle_check_range(struct fickle_call *call, u64 offset, u64 length)
{
	u64 size = call->dev->store->size;

	if (offset > size || length > size - offset)
		return fickle_refuse(
			call, -ERANGE,
			"the range ends past the end of the device");
	if (length > FICKLE_MAX_TRANSFER)
		return fickle_refuse(call, -EINVAL, FICKLE_TRANSFER_WHY);
	return 0;
}

/* Drops the reference that kept @block unchanged while the store was unlocked. */
static int block_to_user(struct fickle_block *block, u64 offset, u32 length,
			 u64 buf)
{
	const u8 *data = fickle_block_data(block) + fickle_block_offset(offset);
	int err = copy_to_user(u64_to_user_ptr(buf), data, length) ? -EFAULT :
								     0;

	fickle_block_put(block);
	return err ?: fickle_call_yield();
}

int fickle_cmd_peek(struct fickle_call *call)
{
	const struct fickle_peek *args = call->args;
	struct fickle_store *store = call->dev->store;
	struct fickle_block *block;
	u64 done = 0;
	int err;

	err = fickle_check_range(call, args->offset, args->length);
	if (err)
		return err;
	do {
		u64 offset = args->offset + done;
		u32 step = fickle_block_step(offset, args->length - done);

		err = fickle_view_lock(call, store, args->view);
		if (err)
			return err;
		block = fickle_block_get(fickle_store_block(
			store, args->view, fickle_block_index(offset)));
		mutex_unlock(&store->lock);
		err = block_to_user(block, offset, step, args->buf + done);
		done += step;
	} while (!err && done < args->length);
	return err;
}

int fickle_cmd_extent(struct fickle_call *call)
{
	const unsigned long most = fickle_block_index(FICKLE_MAX_TRANSFER);
	struct fickle_store *store = call->dev->store;
	struct fickle_extent *args = call->args;
	unsigned long first, end;
	int err;

	if (fickle_block_offset(args->offset) || args->length)
		return fickle_refuse(
			call, -EINVAL,
			"the offset must be a multiple of 4096, and the length 0");
	err = fickle_check_range(call, args->offset, 0) ?:
		      fickle_view_lock(call, store, args->view);
	if (err)
		return err;
	first = fickle_store_next(store, args->view,
				  fickle_block_index(args->offset));
	for (end = first; end != ULONG_MAX && end - first < most; end++) {
		if (fickle_store_next(store, args->view, end) != end)
			break;
		cond_resched();
	}
	mutex_unlock(&store->lock);

	args->offset = end > first ? fickle_block_start(first) : store->size;
	args->length = fickle_block_start(end - first);
	return fickle_call_reply(call);
}
