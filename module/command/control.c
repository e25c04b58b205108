// SPDX-License-Identifier: GPL-2.0-only
/* The commands that create, find, describe, set, cut and destroy devices. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "command/handlers.h"
#include "command/uring.h"
#include "observe/stats.h"
#include "store/store.h"

static int owner_release(struct inode *inode, struct file *file)
{
	fickle_device_destroy(file->private_data);
	fickle_device_put(file->private_data);
	return 0;
}

/* No commands: a parked one would hold the file open, and the device alive. */
static const struct file_operations owner_fops = {
	.owner = THIS_MODULE,
	.release = owner_release,
};

static int reply_with_owner(struct fickle_call *call, struct fickle_device *dev)
{
	struct fickle_create *args = call->args;
	struct file *file;
	int fd, err;

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	args->owner_fd = fd;
	err = fickle_call_reply(call);
	if (err)
		goto put_fd;
	file = anon_inode_getfile("[fickle-owner]", &owner_fops, dev, O_RDONLY);
	err = PTR_ERR_OR_ZERO(file);
	if (err)
		goto put_fd;
	fickle_device_get(dev);
	fd_install(fd, file);
	return 0;

put_fd:
	put_unused_fd(fd);
	return err;
}

int fickle_cmd_create(struct fickle_call *call)
{
	struct fickle_create *args = call->args;
	struct fickle_device *dev;
	int ret;

	if ((args->flags & ~FICKLE_CREATE_OWNED) || args->owner_fd)
		return fickle_refuse(call, -EINVAL,
				     "a flag is unknown, or owner_fd is not 0");
	dev = fickle_device_create(call, args);
	if (IS_ERR(dev))
		return PTR_ERR(dev);

	args->owner_fd = -1;
	ret = dev->owned ? reply_with_owner(call, dev) :
			   fickle_call_reply(call);
	if (ret)
		fickle_device_destroy(dev);
	else
		ret = dev->id;
	fickle_device_put(dev);
	return ret;
}

static int destroy_later(struct fickle_parked_call *pending, int err)
{
	err = err ?: fickle_device_destroy(pending->dev);
	kfree(pending);
	return err;
}

int fickle_cmd_destroy(struct fickle_call *call)
{
	struct fickle_parked_call *pending;

	/* Removing a disk that is in use waits for whatever is mounted on it. */
	if (!fickle_uring_must_not_wait(call) ||
	    call->dev->type->type != FICKLE_DISK ||
	    !fickle_stat(call->dev, FICKLE_STAT_OPEN))
		return fickle_device_destroy(call->dev);
	pending = kzalloc(sizeof(*pending), FICKLE_GFP);
	if (!pending)
		return -ENOMEM;
	pending->finish = destroy_later;
	return fickle_uring_block(call, pending);
}

int fickle_cmd_find(struct fickle_call *call)
{
	const struct fickle_find *args = call->args;
	struct fickle_device *dev;
	int id;

	if (!memchr(args->name, 0, sizeof(args->name)))
		return fickle_refuse(call, -EINVAL, "the name has no end");
	dev = fickle_device_by_name(args->name);
	if (!dev)
		return fickle_refuse(call, -ENODEV, "there is no such device");
	id = dev->id;
	fickle_device_put(dev);
	return id;
}

static u32 store_state(struct fickle_store *store)
{
	u32 state;

	mutex_lock(&store->lock);
	state = (store->off ? FICKLE_STATE_POWER_OFF : 0) |
		(store->log.recording ? FICKLE_STATE_RECORDING : 0) |
		(store->log.overflow ? FICKLE_STATE_LOG_OVERFLOW : 0);
	mutex_unlock(&store->lock);
	return state;
}

static void describe(struct fickle_device *dev, struct fickle_info *info)
{
	unsigned int stat;

	if (dev->type->refresh)
		dev->type->refresh(dev);
	info->dev = dev->id;
	info->type = dev->type->type;
	memcpy(info->name, dev->name, sizeof(info->name));
	info->state = (dev->owned ? FICKLE_STATE_OWNED : 0) |
		      (READ_ONCE(dev->off_model) ? FICKLE_STATE_OFF_MODEL : 0) |
		      (dev->store ? store_state(dev->store) : 0);
	info->major = MAJOR(dev->devt);
	info->minor = MINOR(dev->devt);
	fickle_settings_get(dev, &info->settings);
	for (stat = 0; stat < FICKLE_NR_STATS; stat++)
		info->stats[stat] = fickle_stat(dev, stat);
}

int fickle_cmd_info(struct fickle_call *call)
{
	describe(call->dev, call->args);
	return fickle_call_reply(call);
}

static bool describe_next(struct fickle_device *none, u64 *cursor, void *item)
{
	struct fickle_device *dev = fickle_device_next(*cursor);

	if (!dev)
		return false;
	describe(dev, item);
	*cursor = dev->id + 1ULL;
	fickle_device_put(dev);
	return true;
}

int fickle_cmd_list(struct fickle_call *call)
{
	const struct fickle_list *args = call->args;

	if (args->dev)
		return fickle_refuse(call, -EINVAL,
				     "the list of devices names no device");
	return fickle_call_list(call, sizeof(struct fickle_info),
				describe_next);
}

int fickle_cmd_trace_list(struct fickle_call *call)
{
	return fickle_call_list(call, sizeof(struct fickle_event),
				fickle_trace_get);
}

int fickle_cmd_set(struct fickle_call *call)
{
	const struct fickle_set *args = call->args;

	return fickle_settings_change(call, call->dev, &args->settings);
}

int fickle_cmd_cut(struct fickle_call *call)
{
	const struct fickle_cut *args = call->args;
	int err;

	if (args->keep > FICKLE_KEEP_RANDOM)
		return fickle_refuse(call, -EINVAL, FICKLE_KEEP_WHY);
	err = call->dev->type->cut(call->dev, args->keep, args->seed);
	if (err == -EALREADY)
		return fickle_refuse(call, err, "the power is already off");
	return err;
}

int fickle_cmd_restore(struct fickle_call *call)
{
	return call->dev->type->restore(call);
}
