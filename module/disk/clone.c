// SPDX-License-Identifier: GPL-2.0-only
/*
 * The commands that build a disk's media from another's, from a log or from
 * userspace. Two stores are never locked together: references cross instead.
 */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "command/handlers.h"
#include "command/view.h"
#include "disk/disk.h"
#include "observe/stats.h"

/* Locks the named disk's store, unless something would miss the change. */
static int lock_idle(struct fickle_call *call)
{
	struct fickle_store *store = call->dev->store;
	const char *why = NULL;

	mutex_lock(&store->lock);
	if (fickle_stat(call->dev, FICKLE_STAT_OPEN))
		why = FICKLE_DISK_OPEN_WHY;
	else if (store->log.recording)
		why = "the disk is recording";
	if (!why)
		return 0;
	mutex_unlock(&store->lock);
	return fickle_refuse(call, -EBUSY, why);
}

static struct fickle_device *get_source(struct fickle_call *call, u32 id)
{
	struct fickle_device *source = fickle_device_by_id(id);

	if (!source)
		return ERR_PTR(fickle_refuse(call, -ENODEV,
					     "there is no such source"));
	if (source->store && source->store->size == call->dev->store->size)
		return source;
	fickle_device_put(source);
	return ERR_PTR(fickle_refuse(
		call, -EINVAL,
		"the source is not a disk or a file of the same size"));
}

int fickle_cmd_copy(struct fickle_call *call)
{
	const struct fickle_copy *args = call->args;
	struct fickle_device *source;
	struct fickle_media media;
	int err;

	source = get_source(call, args->source);
	if (IS_ERR(source))
		return PTR_ERR(source);
	err = fickle_view_lock(call, source->store, args->view);
	if (!err) {
		err = fickle_store_snapshot(source->store, args->view, &media);
		mutex_unlock(&source->store->lock);
	}
	fickle_device_put(source);
	if (err)
		return fickle_memory_refusal(call, err);

	err = lock_idle(call);
	if (err) {
		fickle_media_clear(&media);
		return err;
	}
	fickle_store_replace(call->dev->store, &media);
	fickle_disk_unlock(call->dev);
	return 0;
}

/* Writes durably; NULL writes zeroes. */
static int write_through(struct fickle_call *call, u64 offset, const void *buf,
			 u64 length)
{
	struct fickle_store *store = call->dev->store;
	int err = lock_idle(call);
	u64 done = 0;

	if (err)
		return err;
	err = fickle_store_write(store, offset, buf, length, false, &done);
	err = fickle_store_persist(store, offset, done) ?: err;
	fickle_disk_unlock(call->dev);
	return fickle_memory_refusal(call, err);
}

int fickle_cmd_poke(struct fickle_call *call)
{
	const struct fickle_poke *args = call->args;
	void *bounce;
	u64 done = 0;
	int err;

	if (!IS_ALIGNED(args->offset | args->length, FICKLE_SECTOR_SIZE))
		return fickle_refuse(call, -EINVAL,
				     "the range is not whole sectors");
	err = fickle_check_range(call, args->offset, args->length);
	if (err)
		return err;
	if (!args->buf)
		return write_through(call, args->offset, NULL, args->length);

	bounce = kmalloc(FICKLE_BLOCK_SIZE, FICKLE_GFP);
	if (!bounce)
		return -ENOMEM;
	do {
		u64 offset = args->offset + done;
		u32 step = fickle_block_step(offset, args->length - done);

		if (copy_from_user(bounce, u64_to_user_ptr(args->buf + done),
				   step))
			err = -EFAULT;
		else
			err = write_through(call, offset, bounce, step) ?:
				      fickle_call_yield();
		done += step;
	} while (!err && done < args->length);
	kfree(bounce);
	return err;
}

/**
 * struct piece - the start of a logged range
 * @length: its share of one block, or a stretch of whole zeroed blocks
 * @block: a reference to its data
 */
struct piece {
	u64 length;
	struct fickle_block *block;
};

static int find_piece(struct fickle_call *call, struct fickle_store *source,
		      struct fickle_log_range *range, struct piece *piece)
{
	const struct fickle_log_entry *entry;

	entry = fickle_disk_entry(call, source, range, true);
	if (IS_ERR(entry))
		return PTR_ERR(entry);
	if (entry->op != FICKLE_OP_WRITE ||
	    !IS_ALIGNED(range->offset | range->length, source->unit))
		return fickle_refuse(call, -EINVAL,
				     "the range is not whole units of a write");
	piece->length = fickle_block_step(range->offset, range->length);
	if (!piece->length)
		return 0;
	piece->block = fickle_block_get(
		fickle_log_block(entry, fickle_block_index(range->offset)));
	/* Only the first and last block of a zeroing can hold anything. */
	if (!piece->block && (entry->io & FICKLE_IO_ZEROES) &&
	    range->length > 2 * FICKLE_BLOCK_SIZE)
		piece->length = round_down(range->offset + range->length - 1,
					   (u64)FICKLE_BLOCK_SIZE) -
				range->offset;
	return 0;
}

static int apply_piece(struct fickle_call *call, u64 offset,
		       const struct piece *piece)
{
	int err;

	if (!piece->block)
		return write_through(call, offset, NULL, piece->length);
	if (piece->length < FICKLE_BLOCK_SIZE)
		return write_through(call, offset,
				     piece->block->data +
					     fickle_block_offset(offset),
				     piece->length);
	err = lock_idle(call);
	if (err)
		return err;
	err = fickle_store_share(call->dev->store, fickle_block_index(offset),
				 piece->block);
	fickle_disk_unlock(call->dev);
	return fickle_memory_refusal(call, err);
}

static int apply_range(struct fickle_call *call, struct fickle_store *source,
		       struct fickle_log_range *range)
{
	int err;

	do {
		struct piece piece = {};

		mutex_lock(&source->lock);
		err = find_piece(call, source, range, &piece);
		mutex_unlock(&source->lock);
		err = err ?: apply_piece(call, range->offset, &piece);
		fickle_block_put(piece.block);
		range->offset += piece.length;
		range->length -= piece.length;
		err = err ?: fickle_call_yield();
	} while (!err && range->length);
	return err;
}

int fickle_cmd_apply(struct fickle_call *call)
{
	struct fickle_apply *args = call->args;
	const struct fickle_log_range __user *ranges;
	struct fickle_log_range range;
	struct fickle_device *source;
	int err = 0;

	if (args->done)
		return fickle_refuse(call, -EINVAL, "done is not 0");
	source = get_source(call, args->source);
	if (IS_ERR(source))
		return PTR_ERR(source);
	ranges = u64_to_user_ptr(args->ranges);
	while (!err && args->done < args->count) {
		if (copy_from_user(&range, ranges + args->done, sizeof(range)))
			err = -EFAULT;
		else
			err = apply_range(call, source->store, &range);
		args->done += !err;
	}
	fickle_device_put(source);
	return fickle_call_reply(call) ?: err;
}
