/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of the io_uring door share. */
#ifndef DEVICE_URING_H
#define DEVICE_URING_H

#include <fcntl.h>

#include "contract_output.h"
#include "kselftest_harness.h"
#include "ring.h"

#include <fickle.h>

#define DEFERRED (IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN)

/* A device, a descriptor of it, and a ring. */
struct rig {
	struct fickle_dev *dev;
	int fd;
	struct ring ring;
};

/* A stream is a loopback, so that either type reads back what was written. */
static inline int rig_open(struct rig *rig, enum fickle_type type,
			   unsigned int ring_flags)
{
	struct fickle_settings settings = {};
	int err;

	if (type == FICKLE_STREAM)
		fickle_settings_put(&settings, FICKLE_SET_LOOPBACK, 1);
	err = fickle_create(&rig->dev, type, NULL, &settings, 0);
	if (err)
		return err;
	rig->fd = fickle_open(rig->dev, O_RDWR);
	return rig->fd < 0 ? rig->fd : ring_open(&rig->ring, ring_flags);
}

static inline void rig_close(struct rig *rig)
{
	ring_close(&rig->ring);
	fickle_close(rig->dev);
}

#define IO(buffer, bytes, ...) \
	(&(struct fickle_io){  \
		.buf = (uintptr_t)(buffer), .length = (bytes), __VA_ARGS__ })

/* Queues a data command. */
static inline struct io_uring_sqe *
rig_queue(struct rig *rig, uint64_t tag, unsigned int op, struct fickle_io *io)
{
	return ring_command(&rig->ring, tag, rig->fd, op, io,
			    io ? sizeof(*io) : 0);
}

/* Submits one, and returns how many requests the kernel took. */
static inline int rig_start(struct rig *rig, uint64_t tag, unsigned int op,
			    struct fickle_io *io)
{
	rig_queue(rig, tag, op, io);
	return ring_submit(&rig->ring);
}

static inline int rig_call(struct rig *rig, unsigned int op,
			   struct fickle_io *io)
{
	return ring_call(&rig->ring, rig->fd, op, io, io ? sizeof(*io) : 0);
}

/* Whether the reason for the descriptor's last refusal has @words in it. */
static inline bool rig_names(struct rig *rig, const char *words)
{
	struct fickle_why why = {};

	fickle_command(rig->fd, FICKLE_CMD_WHY, &why, sizeof(why));
	return strstr(why.text, words);
}

/* Adds a rule for one FICKLE_OP_*, and returns its id. */
#define INJECT(rig, op, what, ...)                                            \
	fickle_inject(                                                        \
		(rig)->dev,                                                   \
		(&(struct fickle_rule){ .ops = FICKLE_OP_BIT(FICKLE_OP_##op), \
					.action = FICKLE_ACTION_##what,       \
					__VA_ARGS__ }))

/* Waits until a FICKLE_STAT_* has exactly this value. */
#define AWAIT(rig, stat, value)                                       \
	fickle_wait_for((rig)->dev, FICKLE_STAT_##stat, value, value, \
			contract_timeout_ms())

/* The ways in which a ring can be run, as variants of @fixture. */
#define RING_VARIANTS(fixture)                                       \
	FIXTURE_VARIANT(fixture)                                     \
	{                                                            \
		unsigned int flags;                                  \
	};                                                           \
	FIXTURE_VARIANT_ADD(fixture, plain){ 0 };                    \
	FIXTURE_VARIANT_ADD(fixture, deferred){ DEFERRED };          \
	FIXTURE_VARIANT_ADD(fixture, sqpoll){ IORING_SETUP_SQPOLL }; \
	FIXTURE_VARIANT_ADD(fixture, iopoll){ IORING_SETUP_IOPOLL }; \
	FIXTURE_VARIANT_ADD(fixture, iopoll_deferred)                \
	{                                                            \
		IORING_SETUP_IOPOLL | DEFERRED                       \
	}

#endif
