/* SPDX-License-Identifier: GPL-2.0-only */
/* A default stream with a trace, and one non-blocking descriptor on it. */
#ifndef SELFTESTS_STREAM_FIXTURE_H
#define SELFTESTS_STREAM_FIXTURE_H

#include <fcntl.h>
#include <kselftest_harness.h>
#include <sys/epoll.h>

#include "aside.h"
#include "channel.h"
#include "contract_output.h"

#define READS FICKLE_OP_BIT(FICKLE_OP_READ)
#define WRITES FICKLE_OP_BIT(FICKLE_OP_WRITE)

FIXTURE(stream)
{
	struct fickle_dev *dev;
	int fd;
};

FIXTURE_SETUP(stream)
{
	ASSERT_EQ(0, fickle_create(&self->dev, FICKLE_STREAM, NULL, NULL, 0));
	ASSERT_EQ(0, fickle_set(self->dev, FICKLE_SET_TRACE_EVENTS, 64));
	self->fd = fickle_open(self->dev, O_RDWR | O_NONBLOCK);
	ASSERT_LE(0, self->fd);
}

FIXTURE_TEARDOWN(stream)
{
	close(self->fd);
	fickle_close(self->dev);
}

#define TRY_STEP(...) \
	fickle_take_step(self->dev, &(struct fickle_step){ __VA_ARGS__ })
#define STEP(...) ASSERT_EQ(0, TRY_STEP(__VA_ARGS__))
#define FEED(text) ASSERT_EQ(0, fickle_feed(self->dev, text, strlen(text), 0))
#define DRAIN(size) fickle_drain_output(self->dev, NULL, size)
#define SET(key, value) \
	ASSERT_EQ(0, fickle_set(self->dev, FICKLE_SET_##key, value))
#define INJECT(...) \
	fickle_inject(self->dev, &(struct fickle_rule){ __VA_ARGS__ })
#define STAT(name) fickle_stat(self->dev, FICKLE_STAT_##name)
#define AWAIT(name, value)                                                 \
	ASSERT_EQ(0, fickle_wait_for(self->dev, FICKLE_STAT_##name, value, \
				     value, contract_timeout_ms()))
#define MASK() ready_now(self->fd, ALL_EVENTS)

static inline bool off_model(struct fickle_dev *dev)
{
	struct fickle_info info;

	if (fickle_get_info(dev, &info))
		abort();
	return info.state & FICKLE_STATE_OFF_MODEL;
}

/* For aside_start(). */
static inline int take_100(int fd)
{
	return take(fd, 100);
}

static inline int put_100(int fd)
{
	return put(fd, 100);
}

#endif
