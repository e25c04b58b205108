// SPDX-License-Identifier: GPL-2.0-only
/* One range of character devices, whose opens are passed to their nodes. */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/rwsem.h>
#include <linux/xarray.h>

#include "core/node.h"
#include "observe/stats.h"

#define MINORS (MINORMASK + 1)

static struct class node_class = { .name = "fickle" };
static int major;

/* By minor. Its lock keeps a node's device alive until it is referenced. */
static DEFINE_XARRAY_ALLOC(nodes);
/* An open waits for a node that is being added: if that fails, it must not get in. */
static DECLARE_RWSEM(adding);

static int node_open(struct inode *inode, struct file *file)
{
	struct fickle_device *dev = NULL;
	struct fickle_node *node;
	int err;

	down_read(&adding);
	xa_lock(&nodes);
	node = xa_load(&nodes, iminor(inode));
	if (node)
		dev = fickle_device_get(node->dev);
	xa_unlock(&nodes);
	up_read(&adding);
	if (!dev)
		return -ENODEV;

	/* Both sets of operations are this module's, so its reference stands. */
	file->f_op = node->fops;
	err = node->open(dev, file);
	fickle_device_put(dev);
	return err;
}

static const struct file_operations node_fops = {
	.owner = THIS_MODULE,
	.open = node_open,
};

static int add_locked(struct fickle_node *node, const char *suffix)
{
	/* Cyclic, so that a stale node does not soon reach a new device. */
	static u32 next_minor;
	struct device *device;
	u32 minor;
	int err;

	err = xa_alloc_cyclic(&nodes, &minor, node, XA_LIMIT(0, MINORS - 1),
			      &next_minor, FICKLE_GFP);
	if (err < 0)
		return err;
	node->devt = MKDEV(major, minor);
	/* The driver core turns '!' into a folder. */
	device = device_create(&node_class, NULL, node->devt, NULL,
			       "fickle!%s%s", node->dev->name, suffix);
	if (IS_ERR(device))
		xa_erase(&nodes, minor);
	return PTR_ERR_OR_ZERO(device);
}

int fickle_node_add(struct fickle_node *node, const char *suffix)
{
	int err;

	down_write(&adding);
	err = add_locked(node, suffix);
	up_write(&adding);
	return err;
}

void fickle_node_remove(struct fickle_node *node)
{
	device_destroy(&node_class, node->devt);
	xa_erase(&nodes, MINOR(node->devt));
}

void fickle_handle_open(struct fickle_handle *handle, struct fickle_device *dev,
			struct file *file)
{
	handle->dev = fickle_device_get(dev);
	handle->why = NULL;
	file->private_data = handle;
	fickle_stat_add(dev, FICKLE_STAT_OPEN, 1);
}

void fickle_handle_close(struct fickle_handle *handle)
{
	fickle_stat_add(handle->dev, FICKLE_STAT_OPEN, -1);
	fickle_device_put(handle->dev);
}

int __init fickle_nodes_init(void)
{
	int err;

	major = __register_chrdev(0, 0, MINORS, "fickle", &node_fops);
	if (major < 0)
		return major;
	err = class_register(&node_class);
	if (err)
		__unregister_chrdev(major, 0, MINORS, "fickle");
	return err;
}

void fickle_nodes_exit(void)
{
	class_unregister(&node_class);
	__unregister_chrdev(major, 0, MINORS, "fickle");
	xa_destroy(&nodes);
}
