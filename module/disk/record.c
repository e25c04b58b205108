// SPDX-License-Identifier: GPL-2.0-only
/* The commands that start, seal and export the log. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "command/handlers.h"
#include "command/view.h"
#include "disk/disk.h"

int fickle_cmd_log_start(struct fickle_call *call)
{
	const struct fickle_log_start *args = call->args;
	struct fickle_store *store = call->dev->store;
	int err;

	if (args->flags & ~FICKLE_LOG_NO_DATA)
		return fickle_refuse(call, -EINVAL, "a flag is unknown");
	mutex_lock(&store->lock);
	if (store->log.recording)
		err = fickle_refuse(call, -EBUSY, "the disk is recording");
	else if (!list_empty(&to_disk(call->dev)->in_flight))
		err = fickle_refuse(call, -EBUSY,
				    "the disk has requests in flight");
	else
		err = fickle_log_start(store, args->flags, args->limit);
	fickle_disk_unlock(call->dev);
	return fickle_memory_refusal(call, err);
}

int fickle_cmd_log_stop(struct fickle_call *call)
{
	struct fickle_store *store = call->dev->store;
	int err = fickle_view_lock(call, store, FICKLE_VIEW_LOG_BASE);

	if (err)
		return err;
	store->log.recording = false;
	if (store->log.overflow)
		err = fickle_refuse(
			call, -ENOSPC,
			"the log reached its limit, or the memory limit (max_memory_mb), and is incomplete");
	mutex_unlock(&store->lock);
	return err;
}

int fickle_cmd_log_clear(struct fickle_call *call)
{
	mutex_lock(&call->dev->store->lock);
	fickle_log_clear(&call->dev->store->log);
	fickle_disk_unlock(call->dev);
	return 0;
}

static bool get_entry(struct fickle_device *dev, u64 *cursor, void *item)
{
	const struct fickle_log_entry *entry;

	mutex_lock(&dev->store->lock);
	entry = fickle_log_entry(&dev->store->log, *cursor);
	if (entry) {
		memcpy(item, entry, sizeof(*entry));
		++*cursor;
	}
	mutex_unlock(&dev->store->lock);
	return entry;
}

int fickle_cmd_log_list(struct fickle_call *call)
{
	return fickle_call_list(call, sizeof(struct fickle_log_entry),
				get_entry);
}

static const struct fickle_log_entry *refuse_entry(struct fickle_call *call,
						   int err, const char *why)
{
	return ERR_PTR(fickle_refuse(call, err, why));
}

const struct fickle_log_entry *fickle_disk_entry(struct fickle_call *call,
						 struct fickle_store *store,
						 struct fickle_log_range *range,
						 bool default_all)
{
	const struct fickle_log_entry *entry;
	u64 offset, length;

	entry = fickle_log_entry(&store->log, range->index);
	if (!entry)
		return refuse_entry(call, -ENOENT, "the log has no such entry");
	if (fickle_log_extent(store, entry, &offset, &length))
		return refuse_entry(call, -ENODATA, "the log keeps no data");
	if (default_all && !range->offset && !range->length) {
		range->offset = offset;
		range->length = length;
	}
	if (range->offset < offset || range->offset - offset > length ||
	    range->length > length - (range->offset - offset))
		return refuse_entry(call, -ERANGE,
				    "the range is not within the entry's data");
	return entry;
}

/* Copies the range's share of one block, through @bounce. */
static int export_step(struct fickle_call *call, struct fickle_log_range *range,
		       u32 step, void *bounce)
{
	struct fickle_store *store = call->dev->store;
	const struct fickle_log_entry *entry;
	struct fickle_block *block;

	mutex_lock(&store->lock);
	entry = fickle_disk_entry(call, store, range, false);
	if (!IS_ERR(entry) && entry->op == FICKLE_OP_MARK) {
		memcpy(bounce, fickle_log_text(entry) + range->offset, step);
	} else if (!IS_ERR(entry) && step) {
		block = fickle_log_block(entry,
					 fickle_block_index(range->offset));
		memcpy(bounce,
		       fickle_block_data(block) +
			       fickle_block_offset(range->offset),
		       step);
	}
	mutex_unlock(&store->lock);
	return PTR_ERR_OR_ZERO(entry);
}

int fickle_cmd_log_data(struct fickle_call *call)
{
	struct fickle_log_data *args = call->args;
	struct fickle_log_range *range = &args->range;
	char __user *to = u64_to_user_ptr(args->buf);
	void *bounce;
	int err;

	if (range->length > FICKLE_MAX_TRANSFER)
		return fickle_refuse(call, -EINVAL, FICKLE_TRANSFER_WHY);
	bounce = kmalloc(FICKLE_BLOCK_SIZE, FICKLE_GFP);
	if (!bounce)
		return -ENOMEM;
	do {
		u32 step = fickle_block_step(range->offset, range->length);

		err = export_step(call, range, step, bounce);
		if (!err && copy_to_user(to, bounce, step))
			err = -EFAULT;
		err = err ?: fickle_call_yield();
		to += step;
		range->offset += step;
		range->length -= step;
	} while (!err && range->length);
	kfree(bounce);
	return err;
}
