// SPDX-License-Identifier: GPL-2.0-only
/* The stream device's settings, its file operations and its life. */
#include <asm/ioctls.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "command/command.h"
#include "compat.h"
#include "fault/sleep.h"
#include "memory.h"
#include "observe/stats.h"
#include "stream/stream.h"

/* EAGAIN and EINTR ask for a retry, and the rest never leave the kernel. */
bool fickle_stream_errno_valid(u64 error)
{
	return error < ERESTARTSYS && error != EAGAIN && error != EINTR;
}

static bool mask_valid(u64 mask)
{
	return !(mask & ~(u64)FICKLE_READY_ALL);
}

#define RANGE(name, low, high, first, text)                            \
	{                                                              \
		.key = FICKLE_SET_##name, .min = (low), .max = (high), \
		.initial = (first), .why = (text)                      \
	}
#define TESTED(name, test, first, text)                                    \
	{                                                                  \
		.key = FICKLE_SET_##name, .max = U32_MAX, .valid = (test), \
		.initial = (first), .why = (text)                          \
	}
#define MASK(name, first) \
	TESTED(name, mask_valid, first, "a mask has an unknown bit")
#define ERRNO(name, first) \
	TESTED(name, fickle_stream_errno_valid, first, FICKLE_STREAM_ERRNO_WHY)
#define WAKE(name)                                           \
	RANGE(name, 0, FICKLE_WAKE_NEVER, FICKLE_WAKE_EVERY, \
	      "the kind of wake-up is unknown")
#define WATERMARK(name) \
	RANGE(name, 1, FICKLE_MAX_QUEUE, 1, "a watermark is 1 byte to 64 MiB")

static const struct fickle_setting_spec stream_settings[] = {
	RANGE(CAPACITY, 0, FICKLE_MAX_QUEUE, SZ_64K,
	      "the capacity is at most 64 MiB"),
	RANGE(LOOPBACK, 0, 1, 0, "loopback is 0 or 1"),
	WATERMARK(READ_WATERMARK),
	WATERMARK(WRITE_WATERMARK),
	RANGE(MAX_READ, 0, FICKLE_MAX_QUEUE, 0,
	      "the largest read is at most 64 MiB"),
	RANGE(ATOMIC_WRITE, 0, FICKLE_MAX_QUEUE, 0,
	      "an atomic write is at most 64 MiB"),
	RANGE(POLL, 0, FICKLE_POLL_LATE, FICKLE_POLL_STATE,
	      "the kind of polling is unknown"),
	WAKE(READ_WAKE),
	WAKE(WRITE_WAKE),
	RANGE(KEYED_WAKE, 0, 1, 1, "keyed wake-ups are 0 or 1"),
	RANGE(WAIT_QUEUES, 1, 2, 1, "a stream has 1 or 2 wait queues"),
	RANGE(DUPLICATE_WAKES, 0, FICKLE_MAX_DUPLICATE_WAKES, 0,
	      "a wake-up has at most 16 duplicates"),
	MASK(END_MASK, FICKLE_READY_IN | FICKLE_READY_RDHUP),
	ERRNO(END_ERRNO, 0),
	MASK(CLOSED_MASK, FICKLE_READY_OUT),
	ERRNO(CLOSED_ERRNO, EPIPE),
	MASK(HANGUP_MASK, FICKLE_READY_HUP),
	RANGE(SIGPIPE, 0, 1, 1, "sigpipe is 0 or 1"),
};

/* The count gives spurious readiness away, as a read would. */
static int count_input(struct fickle_stream *s)
{
	struct fickle_news news = {};
	int count;

	mutex_lock(&s->lock);
	count = s->input.used;
	fickle_stat_add(&s->dev, FICKLE_STAT_PEEKS, 1);
	s->pretend &= ~FICKLE_READY_IN;
	fickle_stream_unlock(s, &news);
	return count;
}

static long stream_ioctl(struct file *file, unsigned int op, unsigned long arg)
{
	int count;

	if (op != FIONREAD)
		return fickle_ioctl(file, op, arg);
	count = count_input(fickle_file_stream(file));
	return put_user(count, (int __user *)arg);
}

static int stream_fasync(int fd, struct file *file, int on)
{
	struct fickle_stream *s = fickle_file_stream(file);

	WRITE_ONCE(s->heard, true);
	return fasync_helper(fd, file, on, &s->fasync);
}

static int stream_release(struct inode *inode, struct file *file)
{
	struct fickle_handle *handle = file->private_data;

	fickle_sleepers_reap(handle->dev);
	fickle_handle_close(handle);
	kfree(handle);
	return 0;
}

#define STREAM_OPERATIONS                                                   \
	.owner = THIS_MODULE, .read_iter = fickle_stream_read,              \
	.write_iter = fickle_stream_write, .splice_read = copy_splice_read, \
	.splice_write = iter_file_splice_write, .fasync = stream_fasync,    \
	.release = stream_release, .unlocked_ioctl = stream_ioctl,          \
	.compat_ioctl = compat_ptr_ioctl, FICKLE_URING_FOPS

static const struct file_operations pollable_fops = {
	STREAM_OPERATIONS,
	.poll = fickle_stream_poll,
};

/* epoll goes by whether the method is there. */
static const struct file_operations unpollable_fops = {
	STREAM_OPERATIONS,
};

static int stream_node_open(struct fickle_device *dev, struct file *file)
{
	struct fickle_handle *handle;

	handle = kzalloc(sizeof(*handle), FICKLE_GFP | __GFP_ACCOUNT);
	if (!handle)
		return -ENOMEM;
	stream_open(file_inode(file), file);
	if (fickle_setting(dev, FICKLE_SET_NOWAIT))
		file->f_mode |= FMODE_NOWAIT;
	/* Both tables have one owner, so the file's reference serves either. */
	if (fickle_setting(dev, FICKLE_SET_POLL) == FICKLE_POLL_NONE)
		file->f_op = &unpollable_fops;
	fickle_handle_open(handle, dev, file);
	return 0;
}

static void note_model(struct fickle_device *dev)
{
	if (fickle_setting(dev, FICKLE_SET_READ_WAKE) == FICKLE_WAKE_NEVER ||
	    fickle_setting(dev, FICKLE_SET_WRITE_WAKE) == FICKLE_WAKE_NEVER)
		WRITE_ONCE(dev->off_model, true);
}

static void stream_configured(struct fickle_device *dev)
{
	struct fickle_stream *s = fickle_stream(dev);
	struct fickle_news news = { .state = true };

	note_model(dev);
	mutex_lock(&s->lock);
	fickle_stream_unlock(s, &news);
}

static int stream_publish(struct fickle_device *dev)
{
	struct fickle_stream *s = fickle_stream(dev);
	int err;

	mutex_init(&s->lock);
	init_waitqueue_head(&s->readers.wait);
	init_waitqueue_head(&s->writers.wait);
	s->readers.stat = FICKLE_STAT_SLEEPING_READERS;
	s->writers.stat = FICKLE_STAT_SLEEPING_WRITERS;
	fickle_stream_init_polling(s);
	s->masks = fickle_stream_masks(s);
	fickle_stat_set(dev, FICKLE_STAT_READY, fickle_either_mask(s->masks));
	note_model(dev);

	s->node.dev = dev;
	s->node.fops = &pollable_fops;
	s->node.open = stream_node_open;
	err = fickle_node_add(&s->node, "");
	dev->devt = s->node.devt;
	return err;
}

static void stream_unpublish(struct fickle_device *dev)
{
	struct fickle_stream *s = fickle_stream(dev);
	struct fickle_news news = { .forced = FICKLE_READY_ERR |
					      FICKLE_READY_HUP };

	fickle_node_remove(&s->node);
	mutex_lock(&s->lock);
	s->dead = true;
	fickle_queue_clear(&s->input);
	fickle_queue_clear(&s->output);
	fickle_stream_unlock(s, &news);
	cancel_delayed_work_sync(&s->recount);
}

static int stream_check_rule(struct fickle_call *call,
			     const struct fickle_rule *rule)
{
	if (rule->action == FICKLE_ACTION_CUT)
		return fickle_refuse(call, -EOPNOTSUPP,
				     "a stream has no power to cut");
	if (rule->action == FICKLE_ACTION_ERRNO && rule->bytes)
		return fickle_refuse(
			call, -EOPNOTSUPP,
			"a failed call on a stream moves no bytes");
	return 0;
}

const struct fickle_device_type fickle_stream_type = {
	.type = FICKLE_STREAM,
	.name = "stream",
	.size = sizeof(struct fickle_stream),
	.overhead = SZ_4K,
	.settings = stream_settings,
	.nr_settings = ARRAY_SIZE(stream_settings),
	.rule_ops =
		FICKLE_OP_BIT(FICKLE_OP_READ) | FICKLE_OP_BIT(FICKLE_OP_WRITE) |
		FICKLE_OP_BIT(FICKLE_OP_SYNC) | FICKLE_OP_BIT(FICKLE_OP_NOP),
	.rule_io = FICKLE_IO_NOWAIT | FICKLE_IO_COMMAND,
	.lazy_stats = BIT_ULL(FICKLE_STAT_POLLERS),
	.publish = stream_publish,
	.unpublish = stream_unpublish,
	.check_rule = stream_check_rule,
	.configured = stream_configured,
	.refresh = fickle_stream_count_pollers,
	.step = fickle_stream_step,
	.failed = fickle_stream_failed,
	.perform = fickle_stream_perform,
};
