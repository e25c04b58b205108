// SPDX-License-Identifier: MIT
/* The file device: its pages, and the full sync. */
#include "private.h"

static int on_pages(struct fickle_dev *dev, unsigned int op, uint64_t offset,
		    uint64_t length, unsigned int flags)
{
	struct fickle_pages args = {
		.flags = flags,
		.offset = offset,
		.length = length,
	};

	return fickle_control(dev, op, &args, sizeof(args));
}

int fickle_writeback(struct fickle_dev *dev, uint64_t offset, uint64_t length)
{
	return on_pages(dev, FICKLE_CMD_WRITEBACK, offset, length, 0);
}

int fickle_evict(struct fickle_dev *dev, uint64_t offset, uint64_t length,
		 unsigned int flags)
{
	return on_pages(dev, FICKLE_CMD_EVICT, offset, length, flags);
}

int fickle_full_sync(int fd)
{
	struct fickle_io args = { .flags = FICKLE_FLUSH_FULL };

	return fickle_command(fd, FICKLE_CMD_FLUSH, &args, sizeof(args));
}
