// SPDX-License-Identifier: GPL-2.0-only
/* Rings and processes that go away with commands parked. No deadline helps. */
#include <signal.h>

#include "aside.h"
#include "uring.h"

FIXTURE(teardown)
{
	struct rig rig;
	struct fickle_wait wait;
	struct fickle_io io;
	char buf[8];
};

RING_VARIANTS(teardown);

FIXTURE_SETUP(teardown)
{
	struct rig *rig = &self->rig;

	ASSERT_EQ(0, rig_open(rig, FICKLE_FILE, 0));
	ring_close(&rig->ring);
	ASSERT_EQ(1, INJECT(rig, NOP, HOLD, .time_ns = FICKLE_MAX_TIME_NS));
	ASSERT_EQ(2, INJECT(rig, WRITE, DELAY, .time_ns = FICKLE_MAX_TIME_NS));
	ASSERT_EQ(3, INJECT(rig, FILL, HOLD, .time_ns = FICKLE_MAX_TIME_NS));
	self->io = *IO(self->buf, sizeof(self->buf));
	self->wait = (struct fickle_wait){ .dev = fickle_id(rig->dev),
					   .stat = FICKLE_STAT_CUTS,
					   .min = 1,
					   .max = 1,
					   .time_ns = FICKLE_MAX_TIME_NS };
}

FIXTURE_TEARDOWN(teardown)
{
	rig_close(&self->rig);
}

/* One command waits, one is delayed, two are held, and one is blocked. */
static int park_each_kind(FIXTURE_DATA(teardown) * self, unsigned int flags)
{
	struct rig *rig = &self->rig;
	int err = ring_open(&rig->ring, flags);

	if (err)
		return err;
	ring_command(&rig->ring, 1, fickle_control_fd(rig->dev),
		     FICKLE_CMD_WAIT, &self->wait, sizeof(self->wait));
	rig_queue(rig, 2, FICKLE_CMD_WRITE, &self->io);
	rig_queue(rig, 3, FICKLE_CMD_NOP, NULL);
	rig_queue(rig, 4, FICKLE_CMD_NOP, NULL)->flags = IOSQE_ASYNC;
	rig_start(rig, 5, FICKLE_CMD_READ, &self->io);
	return AWAIT(rig, HELD, 3);
}

static void expect_all_gone(struct __test_metadata *_metadata, struct rig *rig)
{
	close(rig->fd);
	ASSERT_EQ(0, AWAIT(rig, OPEN, 0));
	EXPECT_EQ(0, fickle_stat(rig->dev, FICKLE_STAT_HELD));
	EXPECT_EQ(0, fickle_stat(rig->dev, FICKLE_STAT_DELAYED));
	EXPECT_EQ(0, fickle_stat(rig->dev, FICKLE_STAT_WAITING));
	/* They were cancelled, not performed. */
	EXPECT_EQ(0, fickle_stat(rig->dev, FICKLE_STAT_PAGES));
	EXPECT_EQ(2, fickle_stat(rig->dev, FICKLE_STAT_NOPS));
	EXPECT_EQ(5, fickle_stat(rig->dev, FICKLE_STAT_ERRORS));
}

TEST_F(teardown, ring_is_closed)
{
	ASSERT_EQ(0, park_each_kind(self, variant->flags));
	ring_close(&self->rig.ring);
	expect_all_gone(_metadata, &self->rig);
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
	expect_all_gone(_metadata, &self->rig);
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
	expect_all_gone(_metadata, &self->rig);
}

TEST_F(teardown, other_ring_keeps_its_command)
{
	struct rig *rig = &self->rig;
	struct ring other = {};

	ASSERT_EQ(0, park_each_kind(self, variant->flags));
	ASSERT_EQ(0, ring_open(&other, variant->flags));
	ring_command(&other, 1, rig->fd, FICKLE_CMD_NOP, NULL, 0);
	ring_submit(&other);
	ASSERT_EQ(0, AWAIT(rig, HELD, 4));

	ring_close(&rig->ring);
	ASSERT_EQ(0, AWAIT(rig, HELD, 1));
	ASSERT_EQ(1, fickle_release_held(rig->dev, 0, 0));
	EXPECT_EQ(0, ring_result(&other, 1));
}

/* The delays end before, during and after the ring's own teardown. */
TEST_F(teardown, commands_end_while_the_ring_is_closed)
{
	struct rig *rig = &self->rig;
	const int rounds = 8, batch = 16;

	for (int round = 0; round < rounds; round++) {
		ASSERT_LT(0, fickle_remove(rig->dev, 0));
		ASSERT_LT(0, INJECT(rig, WRITE, DELAY,
				    .time_ns = 250000 << round));
		ASSERT_EQ(0, ring_open(&rig->ring, variant->flags));
		for (int i = 0; i < batch; i++)
			rig_queue(rig, 1, FICKLE_CMD_WRITE, &self->io);
		ASSERT_EQ(0, rig_call(rig, FICKLE_CMD_NOP, NULL));
		ring_close(&rig->ring);
	}
	close(rig->fd);
	ASSERT_EQ(0, AWAIT(rig, OPEN, 0));
	EXPECT_EQ(rounds * batch, fickle_stat(rig->dev, FICKLE_STAT_WRITES));
}

TEST_HARNESS_MAIN
