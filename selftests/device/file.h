/* SPDX-License-Identifier: GPL-2.0-only */
/* The fixture of the file device's tests: three durable blocks of OLD. */
#ifndef SELFTESTS_DEVICE_FILE_H
#define SELFTESTS_DEVICE_FILE_H

#include <fcntl.h>
#include <signal.h>
#include <sys/uio.h>

#include "aside.h"
#include "contract.h"
#include "subject.h"

#define OP(name) FICKLE_OP_BIT(FICKLE_OP_##name)
#define STAT(name) fickle_stat(self->dev, FICKLE_STAT_##name)
#define AWAIT(name, value)                                                 \
	ASSERT_EQ(0, fickle_wait_for(self->dev, FICKLE_STAT_##name, value, \
				     value, contract_timeout_ms()))
#define SET(name, value) \
	ASSERT_EQ(0, fickle_set(self->dev, FICKLE_SET_##name, value))

FIXTURE(file)
{
	struct subject subject;
	struct fickle_dev *dev;
	int fd;
};

FIXTURE_SETUP(file)
{
	ASSERT_EQ(0, subject_make(&self->subject, "file"));
	self->dev = self->subject.dev;
	self->fd = self->subject.fd;
}

FIXTURE_TEARDOWN(file)
{
	subject_free(&self->subject);
}

/* Adds @rule for every operation among @ops; returns its id. */
static inline int inject_on(struct fickle_dev *dev, uint32_t ops,
			    struct fickle_rule rule)
{
	rule.ops = ops;
	return fickle_inject(dev, &rule);
}

static inline int stored_byte(struct fickle_dev *dev, enum fickle_view view,
			      uint64_t offset)
{
	unsigned char byte;

	return fickle_read_store(dev, view, offset, &byte, 1) ?: byte;
}

/* How a block starts on the media, and with the volatile cache over it. */
#define DURABLE(block) \
	stored_byte(self->dev, FICKLE_VIEW_DURABLE, (uint64_t)(block)*BLOCK)
#define STORED(block) \
	stored_byte(self->dev, FICKLE_VIEW_CURRENT, (uint64_t)(block)*BLOCK)

static inline int read_first_block(int fd)
{
	return get_block(fd, 0);
}

static inline int write_first_block(int fd)
{
	return put_block(fd, 0, NEW);
}

#endif
