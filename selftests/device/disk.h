/* SPDX-License-Identifier: GPL-2.0-only */
/* The fixture of the tests that use a bare disk. */
#ifndef SELFTESTS_DEVICE_DISK_H
#define SELFTESTS_DEVICE_DISK_H

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "contract.h"
#include "raw_disk.h"

#define BLOCK RAW_BLOCK
#define DISK_SIZE (64ULL << 20)
#define SECTOR 512

#define READS FICKLE_OP_BIT(FICKLE_OP_READ)
#define WRITES FICKLE_OP_BIT(FICKLE_OP_WRITE)
#define FLUSHES FICKLE_OP_BIT(FICKLE_OP_FLUSH)

FIXTURE(disk)
{
	struct raw_disk raw;
	struct fickle_dev *dev;
};

FIXTURE_SETUP(disk)
{
	ASSERT_EQ(0, raw_make(&self->raw, DISK_SIZE, BLOCK));
	self->dev = self->raw.dev;
}

FIXTURE_TEARDOWN(disk)
{
	raw_free(&self->raw);
}

#define RAW (&self->raw)
#define TRY_RULE(...) \
	fickle_inject(self->dev, &(struct fickle_rule){ __VA_ARGS__ })
#define FAIL_WITH(errno) .action = FICKLE_ACTION_ERRNO, .error = (errno)
#define HOLD .action = FICKLE_ACTION_HOLD
#define NAMES(limit) (strstr(fickle_error(), limit) != NULL)
#define DURABLE(offset, length) \
	raw_peek(self->dev, FICKLE_VIEW_DURABLE, offset, length)
#define AWAIT(stat, value) \
	fickle_wait_for(self->dev, stat, value, value, contract_timeout_ms())

#endif
