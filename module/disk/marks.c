// SPDX-License-Identifier: GPL-2.0-only
/*
 * The marks node. It is a real device, not an anonymous inode, because programs
 * open /dev/stdout again and ask what kind of file their output is.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "command/command.h"
#include "disk/disk.h"
#include "memory.h"
#include "observe/stats.h"

static void add_mark(struct fickle_device *dev, const char *text, size_t length)
{
	struct fickle_op event = { .type = FICKLE_OP_MARK, .length = length };
	unsigned int lines = 0;
	size_t i;

	for (i = 0; i < length; i++)
		lines += text[i] == '\n';
	mutex_lock(&dev->store->lock);
	fickle_log_event(&dev->store->log, FICKLE_OP_MARK, text, length);
	fickle_trace_add(dev, &event, length);
	fickle_stat_add(dev, FICKLE_STAT_MARK_LINES, lines);
	fickle_disk_unlock(dev);
}

static ssize_t marks_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	size_t room = min_t(size_t, iov_iter_count(from), FICKLE_MAX_MARK);
	struct fickle_device *dev = iocb->ki_filp->private_data;
	ssize_t done = 0;
	int err = 0;
	char *text;

	if (!fickle_device_live(dev))
		return -ENODEV;
	text = kvmalloc(room, FICKLE_GFP);
	if (!text)
		return -ENOMEM;
	/* Never short without cause: a program may not write the rest. */
	while (!err && iov_iter_count(from)) {
		size_t length = copy_from_iter(text, room, from);

		if (length)
			add_mark(dev, text, length);
		done += length;
		err = length ? fickle_call_yield() : -EFAULT;
	}
	kvfree(text);
	return done ?: err;
}

static int marks_open(struct fickle_device *dev, struct file *file)
{
	file->private_data = fickle_device_get(dev);
	return stream_open(file_inode(file), file);
}

static int marks_release(struct inode *inode, struct file *file)
{
	fickle_device_put(file->private_data);
	return 0;
}

static const struct file_operations marks_fops = {
	.owner = THIS_MODULE,
	.write_iter = marks_write_iter,
	.splice_write = iter_file_splice_write,
	.release = marks_release,
};

int fickle_marks_add(struct fickle_disk *disk)
{
	disk->marks = (struct fickle_node){
		.dev = &disk->dev,
		.fops = &marks_fops,
		.open = marks_open,
	};
	return fickle_node_add(&disk->marks, FICKLE_MARKS_SUFFIX);
}
