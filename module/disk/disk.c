// SPDX-License-Identifier: GPL-2.0-only
/* The disk as a type of device: its gendisk, its opens, its refusals. */
#include <linux/module.h>
#include <linux/sizes.h>

#include "compat.h"
#include "core/power.h"
#include "disk/disk.h"
#include "observe/stats.h"

/* The block layer lets no open in after del_gendisk(), so the device exists. */
static int disk_open(FICKLE_DISK_OPEN_ARGS)
{
	struct fickle_disk *disk = fickle_opened_disk(node)->private_data;
	struct fickle_device *dev = fickle_device_get(&disk->dev);

	mutex_lock(&dev->store->lock);
	fickle_stat_add(dev, FICKLE_STAT_OPEN, 1);
	mutex_unlock(&dev->store->lock);
	return 0;
}

static void disk_release(FICKLE_DISK_RELEASE_ARGS)
{
	struct fickle_disk *disk = node->private_data;

	fickle_stat_add(&disk->dev, FICKLE_STAT_OPEN, -1);
	fickle_device_put(&disk->dev);
}

static const struct block_device_operations disk_ops = {
	.owner = THIS_MODULE,
	.submit_bio = fickle_disk_submit_bio,
	.open = disk_open,
	.release = disk_release,
};

static int disk_publish(struct fickle_device *dev)
{
	struct fickle_disk *disk = to_disk(dev);
	struct gendisk *gendisk;
	int err;

	INIT_LIST_HEAD(&disk->in_flight);
	gendisk = fickle_alloc_gendisk(dev->store->unit);
	if (IS_ERR(gendisk))
		return PTR_ERR(gendisk);
	gendisk->fops = &disk_ops;
	gendisk->private_data = disk;
	gendisk->flags |= GENHD_FL_NO_PART;
	/* The driver core turns '!' into a folder. */
	snprintf(gendisk->disk_name, sizeof(gendisk->disk_name), "fickle!%.*s",
		 FICKLE_MAX_NAME, dev->name);
	set_capacity(gendisk, dev->store->size >> SECTOR_SHIFT);

	err = fickle_marks_add(disk);
	if (err)
		goto put;
	err = add_disk(gendisk);
	if (err)
		goto marks;
	disk->gendisk = gendisk;
	dev->devt = disk_devt(gendisk);
	return 0;

marks:
	fickle_node_remove(&disk->marks);
put:
	put_disk(gendisk);
	return err;
}

static void disk_unpublish(struct fickle_device *dev)
{
	struct fickle_disk *disk = to_disk(dev);

	fickle_node_remove(&disk->marks);
	del_gendisk(disk->gendisk);
	put_disk(disk->gendisk);
}

static int disk_check_rule(struct fickle_call *call,
			   const struct fickle_rule *rule)
{
	if (rule->action == FICKLE_ACTION_SHORT)
		return fickle_refuse(call, -EOPNOTSUPP,
				     "a disk cannot return a short count");
	if ((rule->ino || (rule->io_set & FICKLE_IO_FILE)) &&
	    (rule->io_set & FICKLE_IO_OWNERLESS))
		return fickle_refuse(
			call, -EOPNOTSUPP,
			"a disk cannot tell the file of metadata, zeroing or direct I/O");
	return 0;
}

/* Those that a bio can carry, and that its submitter is ready for. */
static int disk_check_errno(struct fickle_call *call, u32 error, u32 io)
{
	switch (error) {
	case EAGAIN:
		if (io & FICKLE_IO_NOWAIT)
			return 0;
		return fickle_refuse(
			call, -EOPNOTSUPP,
			"a disk can return EAGAIN only by a rule for nowait requests");
	case EIO:
	case ENOSPC:
	case ETIMEDOUT:
	case ENOLINK:
	case EREMOTEIO:
	case ENODATA:
	case EILSEQ:
		return 0;
	default:
		return fickle_refuse(
			call, -EOPNOTSUPP,
			"a disk can return only EIO, ENOSPC, ETIMEDOUT, ENOLINK, EREMOTEIO, ENODATA or EILSEQ");
	}
}

static int disk_restore(struct fickle_call *call)
{
	struct fickle_device *dev = call->dev;
	int err = 0;

	mutex_lock(&dev->store->lock);
	if (!dev->store->off)
		err = fickle_refuse(call, -EALREADY, "the power is already on");
	else if (fickle_stat(dev, FICKLE_STAT_OPEN))
		err = fickle_refuse(call, -EBUSY, FICKLE_DISK_OPEN_WHY);
	else
		fickle_power_on(dev);
	fickle_disk_unlock(dev);
	return err;
}

const struct fickle_device_type fickle_disk_type = {
	.type = FICKLE_DISK,
	.name = "disk",
	.size = sizeof(struct fickle_disk),
	.overhead = SZ_128K,
	.has_store = true,
	.rule_ops = FICKLE_OP_BIT(FICKLE_OP_READ) |
		    FICKLE_OP_BIT(FICKLE_OP_WRITE) |
		    FICKLE_OP_BIT(FICKLE_OP_FLUSH),
	.rule_io = FICKLE_IO_META | FICKLE_IO_FILE | FICKLE_IO_BLOCKDEV |
		   FICKLE_IO_DIRECT | FICKLE_IO_FUA | FICKLE_IO_ZEROES |
		   FICKLE_IO_NOWAIT,
	.publish = disk_publish,
	.unpublish = disk_unpublish,
	.check_rule = disk_check_rule,
	.check_errno = disk_check_errno,
	.cut = fickle_disk_cut,
	.restore = disk_restore,
};
