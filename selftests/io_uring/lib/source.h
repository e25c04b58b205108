/* SPDX-License-Identifier: GPL-2.0-only */
/* Something to read whose far end the test holds: a stream, pipe or socket. */
#ifndef IO_URING_SOURCE_H
#define IO_URING_SOURCE_H

#include <fickle.h>
#include <poll.h>

#include "ring.h"

enum source_kind {
	SOURCE_STREAM,
	SOURCE_PIPE,
	SOURCE_SOCKET,
};

/* The test's exit closes it. Functions return 0 or a negative errno. */
struct source {
	enum source_kind kind;
	int fd;
	int far_fd;
	struct fickle_dev *dev;
};

int source_open(struct source *source, enum source_kind kind);

/* A traced stream with one setting changed. */
int source_open_stream(struct source *source, enum fickle_setting key,
		       uint64_t value);

int source_feed(struct source *source, const char *text);
int source_end(struct source *source);

/* Waits until nothing, in the kernel either, has the reading end open. */
int source_wait_closed(struct source *source);

/* Queues a read of one byte, which is going to fail with *@error. */
struct io_uring_sqe *source_failing_read(struct source *source,
					 struct ring *ring, uint64_t tag,
					 int *error);

/* How many io-wq workers this process, which has one thread of its own, has. */
int count_workers(void);

/* Waits until they have done all that they can. */
bool workers_settle(void);

/* A fixture with a ring and a source, and a variant for each kind of source. */
#define SOURCE_FIXTURE(name)                                             \
	FIXTURE(name)                                                    \
	{                                                                \
		struct ring ring;                                        \
		struct source source;                                    \
		char buf[16];                                            \
	};                                                               \
	FIXTURE_VARIANT(name)                                            \
	{                                                                \
		enum source_kind kind;                                   \
	};                                                               \
	FIXTURE_VARIANT_ADD(name, stream){ SOURCE_STREAM };              \
	FIXTURE_VARIANT_ADD(name, pipe){ SOURCE_PIPE };                  \
	FIXTURE_VARIANT_ADD(name, socket){ SOURCE_SOCKET };              \
	FIXTURE_SETUP(name)                                              \
	{                                                                \
		OPEN_RING(&self->ring, 0);                               \
		ASSERT_EQ(0, source_open(&self->source, variant->kind)); \
	}                                                                \
	FIXTURE_TEARDOWN(name)                                           \
	{                                                                \
		ring_close(&self->ring);                                 \
	}

/* Replaces @ring by one with the IORING_SETUP_* @flags, or skips the contract. */
#define OPEN_RING(ring, flags)                                          \
	do {                                                            \
		unsigned int flags_ = (flags);                          \
		int err_;                                               \
                                                                        \
		ring_close(ring);                                       \
		err_ = ring_open(ring, flags_);                         \
		REQUIRE(err_ != -ENOSYS && err_ != -EPERM,              \
			"io_uring is absent or disabled");              \
		REQUIRE(err_ != -EINVAL, "no setup flags %#x", flags_); \
		ASSERT_EQ(0, err_);                                     \
	} while (0)

#endif
