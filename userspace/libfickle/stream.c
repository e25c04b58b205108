// SPDX-License-Identifier: MIT
/* The far end of a stream. */
#include <errno.h>

#include "private.h"

int fickle_feed(struct fickle_dev *dev, const void *buf, size_t length,
		unsigned int flags)
{
	struct fickle_step step = {
		.flags = flags,
		.buf = libfickle_address(buf),
		.length = length,
	};

	if (length > FICKLE_MAX_QUEUE)
		return libfickle_fail(
			ENOSPC, "a stream queues at most 64 MiB of input");
	return fickle_take_step(dev, &step);
}

int fickle_wake_up(struct fickle_dev *dev, unsigned int bits)
{
	struct fickle_step step = { .wake = bits };

	return fickle_take_step(dev, &step);
}

ssize_t fickle_drain_output(struct fickle_dev *dev, void *buf, size_t length)
{
	struct fickle_drain drain = {
		.buf = libfickle_address(buf),
		.length = length < FICKLE_MAX_QUEUE ? length : FICKLE_MAX_QUEUE,
	};

	return fickle_control(dev, FICKLE_CMD_DRAIN, &drain, sizeof(drain));
}
