// SPDX-License-Identifier: MIT
/* A disk's log: recording, exporting and applying it. */
#include "private.h"

int fickle_start_log(struct fickle_dev *dev, unsigned int flags, uint64_t limit)
{
	struct fickle_log_start args = { .flags = flags, .limit = limit };

	return fickle_control(dev, FICKLE_CMD_LOG_START, &args, sizeof(args));
}

int fickle_stop_log(struct fickle_dev *dev)
{
	struct fickle_target args = {};

	return fickle_control(dev, FICKLE_CMD_LOG_STOP, &args, sizeof(args));
}

int fickle_clear_log(struct fickle_dev *dev)
{
	struct fickle_target args = {};

	return fickle_control(dev, FICKLE_CMD_LOG_CLEAR, &args, sizeof(args));
}

struct fickle_log_range fickle_entry_range(const struct fickle_log_entry *entry,
					   uint32_t unit)
{
	struct fickle_log_range range = { .index = entry->index };
	uint64_t end = entry->offset + entry->stored + unit - 1;

	if (entry->op == FICKLE_OP_MARK)
		range.length = entry->length;
	if (entry->op != FICKLE_OP_WRITE || !unit)
		return range;
	range.offset = entry->offset - entry->offset % unit;
	if (entry->stored)
		range.length = end - end % unit - range.offset;
	return range;
}

int fickle_read_log(struct fickle_dev *dev,
		    const struct fickle_log_range *range, void *buf)
{
	struct fickle_log_data args = {
		.range = *range,
		.buf = libfickle_address(buf),
	};

	return fickle_control(dev, FICKLE_CMD_LOG_DATA, &args, sizeof(args));
}

int fickle_apply_log(struct fickle_dev *dev, struct fickle_dev *source,
		     const struct fickle_log_range *ranges, unsigned int count)
{
	struct fickle_apply args = {
		.source = source->id,
		.ranges = libfickle_address(ranges),
		.count = count,
	};

	return fickle_control(dev, FICKLE_CMD_APPLY, &args, sizeof(args));
}
