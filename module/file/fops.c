// SPDX-License-Identifier: GPL-2.0-only
/* The system calls and data commands of an open file device. */
#include <linux/fadvise.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "command/command.h"
#include "compat.h"
#include "file/file.h"
#include "memory.h"
#include "observe/stats.h"

/* What a direct or synchronous call may have to wait for. */
#define SLOW_OPS (FICKLE_STORE_OPS | FICKLE_OP_BIT(FICKLE_OP_SYNC))

static struct fickle_opener *to_opener(struct file *filp)
{
	return container_of(filp->private_data, struct fickle_opener, handle);
}

int fickle_file_open(struct fickle_device *dev, struct file *filp)
{
	struct fickle_file *file = to_fickle_file(dev);
	struct fickle_opener *opener;

	opener = kzalloc(sizeof(*opener), FICKLE_GFP | __GFP_ACCOUNT);
	if (!opener)
		return -ENOMEM;
	opener->file = file;
	fickle_handle_open(&opener->handle, dev, filp);

	fickle_file_lock(file);
	opener->epoch = file->epoch;
	opener->cursor = errseq_sample(&file->errors);
	fickle_file_unlock(file);

	filp->f_mode |= FMODE_CAN_ODIRECT | FMODE_ATOMIC_POS;
	if (fickle_setting(dev, FICKLE_SET_NOWAIT))
		filp->f_mode |= FMODE_NOWAIT;
	return 0;
}

static int file_release(struct inode *inode, struct file *filp)
{
	struct fickle_opener *opener = to_opener(filp);

	fickle_handle_close(&opener->handle);
	kfree(opener);
	return 0;
}

static int sync_call(struct fickle_opener *opener, struct fickle_op *op)
{
	struct fickle_fault fault;
	int err;

	err = fickle_opener_check(opener);
	if (!err)
		err = fickle_file_apply_rules(opener, op, &fault);
	if (!err)
		err = fickle_file_sync(opener, op);
	fickle_op_done(&opener->file->dev, op, err);
	return err;
}

static int file_fsync(struct file *filp, loff_t start, loff_t end, int datasync)
{
	struct fickle_op op = { .type = FICKLE_OP_SYNC, .detail = !!datasync };
	struct fickle_opener *opener = to_opener(filp);
	int err;

	/* Only io_uring passes a range, and it does not check it. */
	if (start < 0 || end < start)
		return -EINVAL;
	if (start || end != LLONG_MAX) {
		op.offset = start;
		op.length = (u64)end - start + 1;
	}
	fickle_file_lock(opener->file);
	err = sync_call(opener, &op);
	fickle_file_unlock(opener->file);
	return err;
}

static bool fills_a_later_page(struct fickle_file *file, u64 offset, u64 length)
{
	u64 end = offset + length;

	return fickle_block_offset(end) &&
	       fickle_block_index(end) != fickle_block_index(offset) &&
	       !xa_load(&file->pages, fickle_block_index(end));
}

/* Refuses a read or write before any of it is done. @flags are IOCB_*. */
static int check_call(struct fickle_opener *opener, const struct fickle_op *op,
		      const struct iov_iter *iter, int flags)
{
	struct fickle_file *file = opener->file;
	u64 align = fickle_setting(&file->dev, FICKLE_SET_DIRECT_ALIGN);
	bool writing = op->type == FICKLE_OP_WRITE;
	int err = fickle_opener_check(opener);

	if (err || !iov_iter_count(iter))
		return err;
	if (flags & IOCB_DIRECT &&
	    (op->offset | iov_iter_alignment(iter)) & (align - 1))
		return -EINVAL;
	if (writing &&
	    (flags & IOCB_APPEND || op->offset >= file->dev.store->size))
		return -ENOSPC;

	/* Giving up half-way would show the rules some pages twice. */
	if (op->io & FICKLE_IO_NOWAIT &&
	    (flags & IOCB_DIRECT || (writing && flags & IOCB_DSYNC)) &&
	    (fickle_rules_park(&file->dev.rules, SLOW_OPS) ||
	     !list_empty(&file->in_flight)))
		return -EAGAIN;
	/* Nor may a write change some pages, and then say that it did nothing. */
	if (op->io & FICKLE_IO_NOWAIT && writing &&
	    fickle_rules_park(&file->dev.rules,
			      FICKLE_OP_BIT(FICKLE_OP_FILL)) &&
	    fills_a_later_page(file, op->offset, iov_iter_count(iter)))
		return -EAGAIN;
	return 0;
}

/* Moves at most @limit bytes, and syncs them if @flags ask for that. */
static ssize_t move(struct fickle_opener *opener, const struct fickle_op *op,
		    struct iov_iter *iter, int flags, u64 limit)
{
	struct fickle_device *dev = &opener->file->dev;
	struct fickle_op sync = { .type = FICKLE_OP_SYNC };
	size_t asked = iov_iter_count(iter);
	ssize_t moved;
	void *bounce;
	int err;

	if (op->offset >= dev->store->size)
		return 0;
	limit = min(limit, dev->store->size - op->offset);
	if (flags & IOCB_DIRECT)
		limit = round_down(
			limit, fickle_setting(dev, FICKLE_SET_DIRECT_ALIGN));
	bounce = kmalloc(FICKLE_BLOCK_SIZE, FICKLE_GFP_NOIO);
	if (!bounce) {
		fickle_starved(dev, fickle_memory_why(-ENOMEM));
		return -ENOMEM;
	}
	iov_iter_truncate(iter, limit);
	moved = fickle_file_move(opener, op, iter, bounce);
	iov_iter_reexpand(iter, asked - max_t(ssize_t, moved, 0));
	kfree(bounce);
	if (moved <= 0 || op->type != FICKLE_OP_WRITE || !(flags & IOCB_DSYNC))
		return moved;

	sync.io = op->io;
	sync.offset = op->offset;
	sync.length = moved;
	sync.detail = !(flags & IOCB_SYNC);
	err = sync_call(opener, &sync);
	if (err)
		iov_iter_revert(iter, moved);
	return err ?: moved;
}

static ssize_t rw_call(struct kiocb *iocb, struct iov_iter *iter, u32 type)
{
	struct fickle_opener *opener = to_opener(iocb->ki_filp);
	struct fickle_op op = {
		.type = type,
		.offset = iocb->ki_pos,
		.length = iov_iter_count(iter),
	};
	struct fickle_fault fault = {};
	ssize_t ret;

	if (iocb->ki_flags & IOCB_DIRECT)
		op.io |= FICKLE_IO_DIRECT;
	if (iocb->ki_flags & IOCB_NOWAIT)
		op.io |= FICKLE_IO_NOWAIT;

	if (!fickle_store_lock(opener->file->dev.store,
			       op.io & FICKLE_IO_NOWAIT))
		return -EAGAIN;
	ret = check_call(opener, &op, iter, iocb->ki_flags);
	if (!ret && op.length) {
		ret = fickle_file_apply_rules(opener, &op, &fault);
		if (fault.action != FICKLE_ACTION_SHORT)
			fault.bytes = op.length;
		if (!ret)
			ret = move(opener, &op, iter, iocb->ki_flags,
				   fault.bytes);
	}
	fickle_op_done(&opener->file->dev, &op, ret);
	fickle_file_unlock(opener->file);

	if (ret > 0)
		iocb->ki_pos += ret;
	return ret;
}

static ssize_t file_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	return rw_call(iocb, to, FICKLE_OP_READ);
}

static ssize_t file_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	return rw_call(iocb, from, FICKLE_OP_WRITE);
}

int fickle_file_usable(struct file *filp)
{
	struct fickle_opener *opener = to_opener(filp);
	int err;

	fickle_file_lock(opener->file);
	err = fickle_opener_check(opener);
	fickle_file_unlock(opener->file);
	return err;
}

/*
 * A command that gives -EAGAIN is made again, so it must not have begun, and a
 * rule's EAGAIN for the sync within a write must not look like that.
 */
static bool command_must_wait(struct fickle_file *file,
			      const struct fickle_op *op, int flags)
{
	const u32 inner = FICKLE_OP_BIT(FICKLE_OP_WRITEBACK) |
			  FICKLE_OP_BIT(FICKLE_OP_FLUSH);

	if (op->type == FICKLE_OP_SYNC)
		return !list_empty(&file->in_flight) ||
		       fickle_rules_park(&file->dev.rules, inner);
	return op->type == FICKLE_OP_WRITE && flags & IOCB_DSYNC &&
	       fickle_rules_cover(&file->dev.rules,
				  FICKLE_OP_BIT(FICKLE_OP_SYNC));
}

/* A data command obeys the descriptor's O_DIRECT, O_DSYNC and O_APPEND. */
ssize_t fickle_file_perform(struct file *filp, struct fickle_op *op,
			    struct iov_iter *iter)
{
	struct fickle_opener *opener = to_opener(filp);
	int flags = READ_ONCE(filp->f_iocb_flags);
	ssize_t ret;

	fickle_file_lock(opener->file);
	if (op->io & FICKLE_IO_NOWAIT &&
	    command_must_wait(opener->file, op, flags)) {
		ret = -EAGAIN;
	} else if (op->type == FICKLE_OP_SYNC) {
		ret = fickle_opener_check(opener);
		if (!ret)
			ret = fickle_file_sync(opener, op);
	} else {
		if (flags & IOCB_DIRECT)
			op->io |= FICKLE_IO_DIRECT;
		ret = check_call(opener, op, iter, flags);
		if (!ret)
			ret = move(opener, op, iter, flags, U64_MAX);
	}
	fickle_file_unlock(opener->file);
	return ret;
}

static loff_t file_llseek(struct file *filp, loff_t offset, int whence)
{
	return fixed_size_llseek(filp, offset, whence,
				 to_opener(filp)->file->dev.store->size);
}

/* Like Linux, DONTNEED starts writeback and spares the pages at ragged ends. */
static void advise_dontneed(struct fickle_opener *opener, u64 offset,
			    u64 length)
{
	struct fickle_file *file = opener->file;
	u64 start = round_up(offset, FICKLE_BLOCK_SIZE);
	u64 end = round_down(length ? offset + length : U64_MAX,
			     FICKLE_BLOCK_SIZE);

	fickle_file_start_writeback(file,
				    fickle_file_span(file, offset, length));
	if (start < end && !fickle_opener_check(opener))
		fickle_file_evict(file,
				  fickle_file_span(file, start, end - start));
}

static int file_fadvise(struct file *filp, loff_t offset, loff_t length,
			int advice)
{
	struct fickle_opener *opener = to_opener(filp);
	struct fickle_file *file = opener->file;
	int err;

	if (offset < 0 || length < 0)
		return -EINVAL;

	fickle_file_lock(file);
	err = fickle_opener_check(opener);
	switch (advice) {
	case POSIX_FADV_NORMAL:
	case POSIX_FADV_RANDOM:
	case POSIX_FADV_SEQUENTIAL:
	case POSIX_FADV_NOREUSE:
		break;
	case POSIX_FADV_WILLNEED:
		/* A page that cannot be read is left for read(2) to report. */
		if (!err)
			fickle_file_read_ahead(
				opener, fickle_file_span(file, offset, length));
		break;
	case POSIX_FADV_DONTNEED:
		if (!err)
			advise_dontneed(opener, offset, length);
		break;
	default:
		err = -EINVAL;
	}
	fickle_file_unlock(file);
	return err;
}

const struct file_operations fickle_file_fops = {
	.owner = THIS_MODULE,
	.release = file_release,
	.llseek = file_llseek,
	.read_iter = file_read_iter,
	.write_iter = file_write_iter,
	.fsync = file_fsync,
	.fadvise = file_fadvise,
	.splice_read = copy_splice_read,
	.splice_write = iter_file_splice_write,
	FICKLE_COMMAND_FOPS,
};
