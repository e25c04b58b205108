/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of the io_uring interface share. */
#ifndef DEVICE_URING_H
#define DEVICE_URING_H

#include <fcntl.h>

#include "contract_output.h"
#include "kselftest_harness.h"
#include "ring.h"

#include <fickle.h>

#define DEFERRED (IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN)

/* A device, a descriptor of it, and a ring. */
struct client {
	struct fickle_dev *dev;
	int fd;
	struct ring ring;
};

/* A stream is a loopback, so that either type reads back what was written. */
static inline int client_open(struct client *client, enum fickle_type type,
			      unsigned int ring_flags)
{
	struct fickle_settings settings = {};
	int err;

	if (type == FICKLE_STREAM)
		fickle_settings_put(&settings, FICKLE_SET_LOOPBACK, 1);
	err = fickle_create(&client->dev, type, NULL, &settings, 0);
	if (err)
		return err;
	client->fd = fickle_open(client->dev, O_RDWR);
	return client->fd < 0 ? client->fd :
				ring_open(&client->ring, ring_flags);
}

static inline void client_close(struct client *client)
{
	ring_close(&client->ring);
	fickle_close(client->dev);
}

#define IO(buffer, bytes, ...) \
	(&(struct fickle_io){  \
		.buf = (uintptr_t)(buffer), .length = (bytes), __VA_ARGS__ })

/* Queues a data command. */
static inline struct io_uring_sqe *client_queue(struct client *client,
						uint64_t tag, unsigned int op,
						struct fickle_io *io)
{
	return ring_command(&client->ring, tag, client->fd, op, io,
			    io ? sizeof(*io) : 0);
}

/* Submits one, and returns how many requests the kernel took. */
static inline int client_start(struct client *client, uint64_t tag,
			       unsigned int op, struct fickle_io *io)
{
	client_queue(client, tag, op, io);
	return ring_submit(&client->ring);
}

static inline int client_call(struct client *client, unsigned int op,
			      struct fickle_io *io)
{
	return ring_call(&client->ring, client->fd, op, io,
			 io ? sizeof(*io) : 0);
}

/* Whether the reason for the descriptor's last refusal has @words in it. */
static inline bool client_was_told(struct client *client, const char *words)
{
	struct fickle_why why = {};

	fickle_command(client->fd, FICKLE_CMD_WHY, &why, sizeof(why));
	return strstr(why.text, words);
}

/* Adds a rule for one FICKLE_OP_*, and returns its id. */
#define INJECT(client, op, what, ...)                                         \
	fickle_inject(                                                        \
		(client)->dev,                                                \
		(&(struct fickle_rule){ .ops = FICKLE_OP_BIT(FICKLE_OP_##op), \
					.action = FICKLE_ACTION_##what,       \
					__VA_ARGS__ }))

/* Waits until a FICKLE_STAT_* has exactly this value. */
#define AWAIT(client, stat, value)                                       \
	fickle_wait_for((client)->dev, FICKLE_STAT_##stat, value, value, \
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
