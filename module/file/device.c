// SPDX-License-Identifier: GPL-2.0-only
/* The file device's type: its settings, its rules and its lifetime. */
#include <linux/log2.h>

#include "file/file.h"

#define CALL_DATA_OPS \
	(FICKLE_OP_BIT(FICKLE_OP_READ) | FICKLE_OP_BIT(FICKLE_OP_WRITE))

static bool valid_alignment(u64 value)
{
	return is_power_of_2(value);
}

static const struct fickle_setting_spec file_settings[] = {
	{
		.key = FICKLE_SET_FAILED_PAGE,
		.max = FICKLE_PAGE_DIRTY,
		.initial = FICKLE_PAGE_KEPT,
		.why = "a failed page is kept, reverted or dirty",
	},
	{
		.key = FICKLE_SET_ERROR_REPORT,
		.max = FICKLE_REPORT_NEXT,
		.initial = FICKLE_REPORT_EACH,
		.why = "an error is reported to each, the first or the next",
	},
	{
		.key = FICKLE_SET_SYNC_FLUSHES,
		.max = 1,
		.initial = 1,
		.why = "whether a sync flushes is 0 or 1",
	},
	{
		.key = FICKLE_SET_DIRECT_ALIGN,
		.min = 1,
		.max = FICKLE_BLOCK_SIZE,
		.initial = FICKLE_SECTOR_SIZE,
		.valid = valid_alignment,
		.why = "the direct alignment is a power of two up to 4096",
	},
};

static int file_check_rule(struct fickle_call *call,
			   const struct fickle_rule *rule)
{
	if (rule->action == FICKLE_ACTION_SHORT && rule->ops & ~CALL_DATA_OPS)
		return fickle_refuse(call, -EOPNOTSUPP,
				     "only a read or a write can be short");
	if (rule->action != FICKLE_ACTION_ERRNO)
		return 0;
	if (rule->bytes && rule->ops != FICKLE_OP_BIT(FICKLE_OP_WRITEBACK))
		return fickle_refuse(call, -EOPNOTSUPP,
				     "only a writeback can fail in part");
	if (rule->error == EAGAIN && rule->ops & FICKLE_STORE_OPS)
		return fickle_refuse(call, -EOPNOTSUPP,
				     "only a call can fail with EAGAIN");
	return 0;
}

static int file_publish(struct fickle_device *dev)
{
	struct fickle_file *file = to_fickle_file(dev);
	int err;

	xa_init(&file->pages);
	INIT_LIST_HEAD(&file->in_flight);
	init_waitqueue_head(&file->changed);
	file->node.dev = dev;
	file->node.fops = &fickle_file_fops;
	file->node.open = fickle_file_open;
	err = fickle_node_add(&file->node, "");
	dev->devt = file->node.devt;
	return err;
}

static void file_unpublish(struct fickle_device *dev)
{
	struct fickle_file *file = to_fickle_file(dev);

	fickle_node_remove(&file->node);
	/* Whoever takes the lock after this sees a dead device, and adds no page. */
	fickle_file_lock(file);
	fickle_file_forget(file);
	fickle_file_unlock(file);
}

const struct fickle_device_type fickle_file_type = {
	.type = FICKLE_FILE,
	.name = "file",
	.size = sizeof(struct fickle_file),
	.overhead = 8192,
	.has_store = true,
	.settings = file_settings,
	.nr_settings = ARRAY_SIZE(file_settings),
	.rule_ops = CALL_DATA_OPS | FICKLE_STORE_OPS |
		    FICKLE_OP_BIT(FICKLE_OP_SYNC) |
		    FICKLE_OP_BIT(FICKLE_OP_NOP),
	.rule_io = FICKLE_IO_DIRECT | FICKLE_IO_FUA | FICKLE_IO_NOWAIT |
		   FICKLE_IO_COMMAND,
	.publish = file_publish,
	.unpublish = file_unpublish,
	.check_rule = file_check_rule,
	.cut = fickle_file_cut,
	.restore = fickle_file_restore,
	.usable = fickle_file_usable,
	.perform = fickle_file_perform,
};
