// SPDX-License-Identifier: GPL-2.0-only
/* The data commands: read, write, flush and no-op on a stream or a file. */
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "command/handlers.h"
#include "command/pin.h"
#include "command/uring.h"
#include "memory.h"
#include "observe/stats.h"

/**
 * struct transfer - a data command that could not finish as it was issued
 * @pending: for the interface
 * @file: the descriptor, which the interface keeps open
 * @op: the operation
 * @iter: over a registered buffer, or over @pin
 * @pin: the user's pages
 * @performed: @result is final
 * @result: bytes moved, or a negative errno
 */
struct transfer {
	struct fickle_parked_call pending;
	struct file *file;
	struct fickle_op op;
	struct iov_iter iter;
	struct fickle_pin pin;
	bool performed;
	ssize_t result;
};

static int direction(const struct fickle_op *op)
{
	return op->type == FICKLE_OP_READ ? ITER_DEST : ITER_SOURCE;
}

static ssize_t perform(struct fickle_device *dev, struct file *file,
		       struct fickle_op *op, struct iov_iter *iter)
{
	if (op->type == FICKLE_OP_NOP)
		return 0;
	return dev->type->perform(file, op, iter);
}

/* Returns false, with nothing done, if it would have to wait for a rule. */
static bool perform_now(struct fickle_device *dev, struct file *file,
			struct fickle_op *op, struct iov_iter *iter,
			ssize_t *result)
{
	if (!dev->store || op->type == FICKLE_OP_NOP) {
		*result = perform(dev, file, op, iter);
		return true;
	}
	op->io |= FICKLE_IO_NOWAIT;
	*result = perform(dev, file, op, iter);
	op->io &= ~FICKLE_IO_NOWAIT;
	return *result != -EAGAIN;
}

static int account(struct fickle_device *dev, const struct fickle_op *op,
		   ssize_t result)
{
	fickle_op_done(dev, op, result <= -ERESTARTSYS ? -EINTR : result);
	return result;
}

static int fail(struct fickle_device *dev, struct file *file,
		const struct fickle_op *op, int err)
{
	if (dev->type->failed)
		dev->type->failed(file, op, err);
	return err;
}

static bool transfer_attempt(struct fickle_parked_call *pending)
{
	struct transfer *transfer =
		container_of(pending, struct transfer, pending);

	transfer->performed = perform_now(pending->dev, transfer->file,
					  &transfer->op, &transfer->iter,
					  &transfer->result);
	return transfer->performed;
}

static int transfer_finish(struct fickle_parked_call *pending, int err)
{
	struct transfer *transfer =
		container_of(pending, struct transfer, pending);
	ssize_t result = transfer->performed ? transfer->result : err;

	if (!transfer->performed && !err)
		result = perform(pending->dev, transfer->file, &transfer->op,
				 &transfer->iter);
	else if (!transfer->performed)
		fail(pending->dev, transfer->file, &transfer->op, err);
	fickle_unpin(&transfer->pin);
	account(pending->dev, &transfer->op, result);
	kfree(transfer);
	return result;
}

static int give_up(struct fickle_call *call, const struct fickle_op *op,
		   int err)
{
	if (err == -ENOSPC || err == -ENOMEM)
		fickle_starved(call->dev, fickle_memory_why(err));
	return account(call->dev, op, fickle_memory_refusal(call, err));
}

/* Parks the command for @fault, or without one lets a thread wait for it. */
static noinline int defer(struct fickle_call *call, const struct fickle_op *op,
			  const struct iov_iter *iter,
			  const struct fickle_fault *fault)
{
	const struct fickle_io *io = call->args;
	struct transfer *transfer = kzalloc(sizeof(*transfer), FICKLE_GFP);
	int err = 0;

	if (!transfer)
		return give_up(call, op, -ENOMEM);
	transfer->file = call->file;
	transfer->op = *op;
	transfer->op.pid = task_tgid_nr(current);
	transfer->iter = *iter;
	if (user_backed_iter(iter))
		err = fickle_pin(&transfer->pin, io->buf, iov_iter_count(iter),
				 direction(op), &transfer->iter);
	if (err) {
		kfree(transfer);
		return give_up(call, op, err);
	}

	transfer->pending.finish = transfer_finish;
	if (!fault)
		return fickle_uring_block(call, &transfer->pending);
	transfer->pending.attempt = transfer_attempt;
	fickle_parked_init(&transfer->pending.parked, &transfer->op, fault);
	transfer->pending.parked.cancel_id = io->cancel_id;
	return fickle_call_park(call, &transfer->pending);
}

static int issue(struct fickle_call *call, struct fickle_op *op,
		 struct iov_iter *iter)
{
	struct fickle_device *dev = call->dev;
	struct fickle_fault fault;
	ssize_t result;

	if (op->type != FICKLE_OP_NOP && dev->type->usable) {
		result = dev->type->usable(call->file);
		if (result)
			return account(dev, op, result);
	}
	if (fickle_rules_check(dev, op, true, &fault) > 0) {
		call->rule = op->rule;
		switch (fault.action) {
		case FICKLE_ACTION_ERRNO:
			return account(dev, op,
				       fail(dev, call->file, op,
					    -(int)fault.error));
		case FICKLE_ACTION_SHORT:
			iov_iter_truncate(iter, fault.bytes);
			break;
		case FICKLE_ACTION_CUT:
			dev->type->cut(dev, fault.keep, fault.seed);
			return account(dev, op, -EIO);
		default:
			return defer(call, op, iter, &fault);
		}
	}

	if (!call->uring)
		result = perform(dev, call->file, op, iter);
	else if (!perform_now(dev, call->file, op, iter, &result))
		return defer(call, op, iter, NULL);
	return account(dev, op, result);
}

static int import(struct fickle_call *call, const struct fickle_op *op,
		  struct iov_iter *iter)
{
	const struct fickle_io *io = call->args;
	void __user *buf = u64_to_user_ptr(io->buf);

	if (fickle_uring_has_buffer(call)) {
		if (fickle_uring_import(call, io->buf, io->length,
					direction(op), iter))
			return fickle_refuse(
				call, -EFAULT,
				"the range is not within the registered buffer");
		return 0;
	}
	if ((unsigned long)io->buf != io->buf || !access_ok(buf, io->length))
		return -EFAULT;
	iov_iter_ubuf(iter, direction(op), buf, io->length);
	return 0;
}

static int read_or_write(struct fickle_call *call, u32 type, fmode_t mode,
			 enum fickle_stat moved)
{
	const struct fickle_io *io = call->args;
	struct fickle_op op = {
		.type = type,
		.io = FICKLE_IO_COMMAND,
		.offset = io->offset,
		.length = io->length,
	};
	struct iov_iter iter;
	int err;

	if (io->flags)
		return fickle_refuse(call, -EINVAL, "a flag is unknown");
	if (io->length > FICKLE_MAX_TRANSFER)
		return fickle_refuse(call, -EINVAL, FICKLE_TRANSFER_WHY);
	if (io->offset > (u64)LLONG_MAX - io->length)
		return fickle_refuse(call, -EINVAL, "the range overflows");
	if (!call->dev->store) {
		if (io->offset)
			return fickle_refuse(call, -EINVAL,
					     "a stream has no offsets");
		op.offset = fickle_stat(call->dev, moved);
	} else if (call->file->f_flags & O_DIRECT) {
		op.io |= FICKLE_IO_DIRECT;
	}
	if (!(call->file->f_mode & mode))
		return fickle_refuse(call, -EBADF,
				     "the descriptor is not open for that");

	err = import(call, &op, &iter);
	return err ?: issue(call, &op, &iter);
}

static int without_data(struct fickle_call *call, struct fickle_op *op,
			u32 known_flags)
{
	const struct fickle_io *io = call->args;
	struct iov_iter nothing;

	if (io->flags & ~known_flags)
		return fickle_refuse(call, -EINVAL, "a flag is unknown");
	if (io->buf || io->offset || io->length)
		return fickle_refuse(
			call, -EINVAL,
			"a flush or a no-op has no buffer or range");

	iov_iter_bvec(&nothing, ITER_SOURCE, NULL, 0, 0);
	return issue(call, op, &nothing);
}

int fickle_cmd_nop(struct fickle_call *call)
{
	struct fickle_op op = {
		.type = FICKLE_OP_NOP,
		.io = FICKLE_IO_COMMAND,
	};

	return without_data(call, &op, 0);
}

int fickle_cmd_read(struct fickle_call *call)
{
	return read_or_write(call, FICKLE_OP_READ, FMODE_READ,
			     FICKLE_STAT_READ_BYTES);
}

int fickle_cmd_write(struct fickle_call *call)
{
	return read_or_write(call, FICKLE_OP_WRITE, FMODE_WRITE,
			     FICKLE_STAT_WRITE_BYTES);
}

int fickle_cmd_flush(struct fickle_call *call)
{
	const struct fickle_io *io = call->args;
	struct fickle_op op = {
		.type = FICKLE_OP_SYNC,
		.io = FICKLE_IO_COMMAND,
	};

	if (io->flags & FICKLE_FLUSH_FULL)
		op.io |= FICKLE_IO_FUA;
	return without_data(call, &op, FICKLE_FLUSH_FULL);
}
