// SPDX-License-Identifier: GPL-2.0-only
/* Rings and processes that go away with commands parked. No deadline helps. */
#include <signal.h>

#include "aside.h"
#include "uring.h"

FIXTURE(teardown)
{
	struct client client;
	struct fickle_wait wait;
	struct fickle_io io;
	char buf[8];
};

RING_VARIANTS(teardown);

FIXTURE_SETUP(teardown)
{
	struct client *client = &self->client;

	ASSERT_EQ(0, client_open(client, FICKLE_FILE, 0));
	ring_close(&client->ring);
	ASSERT_EQ(1, INJECT(client, NOP, HOLD, .time_ns = FICKLE_MAX_TIME_NS));
	ASSERT_EQ(2,
		  INJECT(client, WRITE, DELAY, .time_ns = FICKLE_MAX_TIME_NS));
	ASSERT_EQ(3, INJECT(client, FILL, HOLD, .time_ns = FICKLE_MAX_TIME_NS));
	self->io = *IO(self->buf, sizeof(self->buf));
	self->wait = (struct fickle_wait){ .dev = fickle_id(client->dev),
					   .stat = FICKLE_STAT_CUTS,
					   .min = 1,
					   .max = 1,
					   .time_ns = FICKLE_MAX_TIME_NS };
}

FIXTURE_TEARDOWN(teardown)
{
	client_close(&self->client);
}

/* One command waits, one is delayed, two are held, and one is blocked. */
static int park_each_kind(FIXTURE_DATA(teardown) * self, unsigned int flags)
{
	struct client *client = &self->client;
	int err = ring_open(&client->ring, flags);

	if (err)
		return err;
	ring_command(&client->ring, 1, fickle_control_fd(client->dev),
		     FICKLE_CMD_WAIT, &self->wait, sizeof(self->wait));
	client_queue(client, 2, FICKLE_CMD_WRITE, &self->io);
	client_queue(client, 3, FICKLE_CMD_NOP, NULL);
	client_queue(client, 4, FICKLE_CMD_NOP, NULL)->flags = IOSQE_ASYNC;
	client_start(client, 5, FICKLE_CMD_READ, &self->io);
	return AWAIT(client, HELD, 3);
}

static void expect_all_gone(struct __test_metadata *_metadata,
			    struct client *client)
{
	close(client->fd);
	ASSERT_EQ(0, AWAIT(client, OPEN, 0));
	EXPECT_EQ(0, fickle_stat(client->dev, FICKLE_STAT_HELD));
	EXPECT_EQ(0, fickle_stat(client->dev, FICKLE_STAT_DELAYED));
	EXPECT_EQ(0, fickle_stat(client->dev, FICKLE_STAT_WAITING));
	/* They were cancelled, not performed. */
	EXPECT_EQ(0, fickle_stat(client->dev, FICKLE_STAT_PAGES));
	EXPECT_EQ(2, fickle_stat(client->dev, FICKLE_STAT_NOPS));
	EXPECT_EQ(5, fickle_stat(client->dev, FICKLE_STAT_ERRORS));
}

TEST_F(teardown, ring_is_closed)
{
	ASSERT_EQ(0, park_each_kind(self, variant->flags));
	ring_close(&self->client.ring);
	expect_all_gone(_metadata, &self->client);
}

TEST_F(teardown, process_is_killed)
{
	pid_t child = fork();

	ASSERT_LE(0, child);
	if (!child) {
		if (!park_each_kind(self, variant->flags))
			raise(SIGKILL);
		_exit(1);
	}
	ASSERT_EQ(ASIDE_KILLED, aside_result(child));
	expect_all_gone(_metadata, &self->client);
}

/* exec waits for the task's requests while their ring is still open. */
TEST_F(teardown, process_calls_exec)
{
	pid_t child = fork();

	ASSERT_LE(0, child);
	if (!child) {
		if (!park_each_kind(self, variant->flags))
			execlp("true", "true", NULL);
		_exit(1);
	}
	ASSERT_EQ(0, aside_result(child));
	expect_all_gone(_metadata, &self->client);
}

TEST_F(teardown, other_ring_keeps_its_command)
{
	struct client *client = &self->client;
	struct ring other = {};

	ASSERT_EQ(0, park_each_kind(self, variant->flags));
	ASSERT_EQ(0, ring_open(&other, variant->flags));
	ring_command(&other, 1, client->fd, FICKLE_CMD_NOP, NULL, 0);
	ring_submit(&other);
	ASSERT_EQ(0, AWAIT(client, HELD, 4));

	ring_close(&client->ring);
	ASSERT_EQ(0, AWAIT(client, HELD, 1));
	ASSERT_EQ(1, fickle_release_held(client->dev, 0, 0));
	EXPECT_EQ(0, ring_result(&other, 1));
}

/* The delays end before, during and after the ring's own teardown. */
TEST_F(teardown, commands_end_while_the_ring_is_closed)
{
	struct client *client = &self->client;
	const int rounds = 8, batch = 16;

	for (int round = 0; round < rounds; round++) {
		ASSERT_LT(0, fickle_remove(client->dev, 0));
		ASSERT_LT(0, INJECT(client, WRITE, DELAY,
				    .time_ns = 250000 << round));
		ASSERT_EQ(0, ring_open(&client->ring, variant->flags));
		for (int i = 0; i < batch; i++)
			client_queue(client, 1, FICKLE_CMD_WRITE, &self->io);
		ASSERT_EQ(0, client_call(client, FICKLE_CMD_NOP, NULL));
		ring_close(&client->ring);
	}
	close(client->fd);
	ASSERT_EQ(0, AWAIT(client, OPEN, 0));
	EXPECT_EQ(rounds * batch, fickle_stat(client->dev, FICKLE_STAT_WRITES));
}

TEST_HARNESS_MAIN
