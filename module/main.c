// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading: the control node, and one device of each type. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "command/command.h"
#include "command/uring.h"
#include "core/node.h"
#include "memory.h"
#include "socket/socket.h"
#include "store/store.h"

#define DEFAULT_TRACE_EVENTS 4096

static bool defaults = true;
module_param(defaults, bool, 0444);
MODULE_PARM_DESC(defaults, "Create stream0, file0 and disk0 (default: yes)");

static const struct {
	u32 type;
	const char *name;
} default_devices[] = {
	{ FICKLE_STREAM, "stream0" },
	{ FICKLE_FILE, "file0" },
	{ FICKLE_DISK, "disk0" },
};

static int control_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(sizeof(struct fickle_handle), FICKLE_GFP);
	return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

static int control_release(struct inode *inode, struct file *file)
{
	kfree(file->private_data);
	return 0;
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.open = control_open,
	.release = control_release,
	FICKLE_COMMAND_FOPS,
};

static struct miscdevice control_node = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "fickle-control",
	.fops = &control_fops,
	.mode = 0600,
};

static void __init create_default(u32 type, const char *name)
{
	struct fickle_create args = {
		.type = type,
		.settings.given = BIT_ULL(FICKLE_SET_TRACE_EVENTS),
		.settings.value[FICKLE_SET_TRACE_EVENTS] = DEFAULT_TRACE_EVENTS,
	};
	struct fickle_call call = {};
	struct fickle_device *dev;

	/* A shell has no far end to play: let it read what it writes. */
	if (type == FICKLE_STREAM) {
		args.settings.given |= BIT_ULL(FICKLE_SET_LOOPBACK);
		args.settings.value[FICKLE_SET_LOOPBACK] = 1;
	}
	strscpy(args.name, name, sizeof(args.name));
	dev = fickle_device_create(&call, &args);
	if (IS_ERR(dev))
		pr_warn("cannot create %s: %s (%pe)\n", name,
			call.why ?: "it failed", dev);
	else
		fickle_device_put(dev);
}

static int __init fickle_init(void)
{
	unsigned int i;
	int err;

	err = fickle_stores_init();
	if (err)
		return err;
	err = fickle_park_init();
	if (err)
		goto stores;
	err = fickle_uring_init();
	if (err)
		goto park;
	err = fickle_nodes_init();
	if (err)
		goto uring;
	err = misc_register(&control_node);
	if (err)
		goto nodes;
	/* A node may be open by now, so the load must not fail any more. */
	for (i = 0; defaults && i < ARRAY_SIZE(default_devices); i++)
		create_default(default_devices[i].type,
			       default_devices[i].name);
	return 0;

nodes:
	fickle_nodes_exit();
uring:
	fickle_uring_exit();
park:
	fickle_park_exit();
stores:
	fickle_stores_exit();
	return err;
}

/* Every open descriptor pins the module, so all devices are idle here. */
static void __exit fickle_exit(void)
{
	misc_deregister(&control_node);
	fickle_devices_exit();
	fickle_sockets_exit();
	fickle_nodes_exit();
	fickle_uring_exit();
	fickle_park_exit();
	fickle_stores_exit();
}

module_init(fickle_init);
module_exit(fickle_exit);

MODULE_DESCRIPTION("Character and block devices that misbehave on purpose");
MODULE_LICENSE("GPL");
