// SPDX-License-Identifier: GPL-2.0-only
/* Soft and hard links, and linked timeouts. */
#include "contract.h"
#include "lib/source.h"

SOURCE_FIXTURE(link);

TEST_F(link, next_request_waits_for_the_one_before)
{
	PROMISE("io_uring_enter(2)");
	ring_read(&self->ring, 1, self->source.fd, self->buf, 2, 0)->flags =
		PREMISE(IOSQE_IO_LINK, 0);
	ring_nop(&self->ring, 2);
	ring_nop(&self->ring, 3);
	ASSERT_EQ(3, ring_submit(&self->ring));
	EXPECT_EQ(3, ring_next(&self->ring).user_data);
	EXPECT_EQ(0, ring_ready(&self->ring));

	ASSERT_EQ(0, source_feed(&self->source, "ab"));
	EXPECT_EQ(2, ring_next(&self->ring).res);
	EXPECT_EQ(0, ring_result(&self->ring, 2));
}

TEST_F(link, error_cuts_a_soft_link)
{
	int error;

	PROMISE("io_uring_enter(2)");
	source_failing_read(&self->source, &self->ring, 1, &error)->flags =
		PREMISE(IOSQE_IO_LINK, IOSQE_IO_HARDLINK);
	ring_nop(&self->ring, 2)->flags = IOSQE_IO_LINK;
	ring_nop(&self->ring, 3);
	ASSERT_EQ(3, ring_submit(&self->ring));
	EXPECT_EQ(-error, ring_result(&self->ring, 1));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 2));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 3));
}

TEST_F(link, hard_link_survives_an_error)
{
	int error;

	PROMISE("io_uring_enter(2)");
	source_failing_read(&self->source, &self->ring, 1, &error)->flags =
		PREMISE(IOSQE_IO_HARDLINK, IOSQE_IO_LINK);
	ring_nop(&self->ring, 2);
	ASSERT_EQ(2, ring_submit(&self->ring));
	EXPECT_EQ(-error, ring_result(&self->ring, 1));
	EXPECT_EQ(0, ring_result(&self->ring, 2));
}

TEST_F(link, short_read_cuts_a_soft_link)
{
	PROMISE("io_uring_enter(2)");
	ASSERT_EQ(0, source_feed(&self->source, "abc"));
	ring_read(&self->ring, 1, self->source.fd, self->buf, PREMISE(4, 3), 0)
		->flags = IOSQE_IO_LINK;
	ring_nop(&self->ring, 2);
	ASSERT_EQ(2, ring_submit(&self->ring));
	EXPECT_EQ(3, ring_result(&self->ring, 1));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 2));
}

TEST_F(link, hard_link_survives_a_short_read)
{
	PROMISE("io_uring_enter(2)");
	ASSERT_EQ(0, source_feed(&self->source, "abc"));
	ring_read(&self->ring, 1, self->source.fd, self->buf, 4, 0)->flags =
		PREMISE(IOSQE_IO_HARDLINK, IOSQE_IO_LINK);
	ring_nop(&self->ring, 2);
	ASSERT_EQ(2, ring_submit(&self->ring));
	EXPECT_EQ(3, ring_result(&self->ring, 1));
	EXPECT_EQ(0, ring_result(&self->ring, 2));
}

/* Submits a read of one byte, tagged 1, under a timeout, tagged 2. */
static int submit_timed_read(FIXTURE_DATA(link) * self, long long nanoseconds)
{
	struct __kernel_timespec limit = { nanoseconds / 1000000000,
					   nanoseconds % 1000000000 };

	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0)->flags =
		IOSQE_IO_LINK;
	ring_prep(&self->ring, 2, IORING_OP_LINK_TIMEOUT, -1, &limit, 1, 0);
	return ring_submit(&self->ring);
}

#define SOON 1000000LL
#define NEVER 3600000000000LL

TEST_F(link, timeout_cancels_a_read_that_waits)
{
	PROMISE("io_uring_enter(2)");
	ASSERT_EQ(2, submit_timed_read(self, PREMISE(SOON, NEVER)));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 1));
	EXPECT_EQ(-ETIME, ring_result(&self->ring, 2));
}

TEST_F(link, read_that_completes_cancels_its_timeout)
{
	PROMISE("io_uring_enter(2)");
	ASSERT_EQ(2, submit_timed_read(self, NEVER));
	ASSERT_EQ(0, PREMISE(source_feed(&self->source, "a"), 0));
	EXPECT_EQ(1, ring_result(&self->ring, 1));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 2));
}

FIXTURE(linked_command)
{
	struct ring ring;
	struct source source;
	char buf[4];
};

FIXTURE_SETUP(linked_command)
{
	OPEN_RING(&self->ring, 0);
	ASSERT_EQ(0, source_open(&self->source, SOURCE_STREAM));
}

FIXTURE_TEARDOWN(linked_command)
{
	ring_close(&self->ring);
}

TEST_F(linked_command, after_a_short_count)
{
	struct fickle_io io = { .buf = (uintptr_t)self->buf, .length = 4 };

	OBSERVATION();
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("abc", "")));
	ring_command(&self->ring, 1, self->source.fd, FICKLE_CMD_READ, &io,
		     sizeof(io))
		->flags = IOSQE_IO_LINK;
	ring_nop(&self->ring, 2);
	ASSERT_EQ(2, ring_submit(&self->ring));
	OBSERVE_RESULT("command", ring_result(&self->ring, 1));
	OBSERVE_RESULT("next", ring_result(&self->ring, 2));
}

/* A program may reuse an SQ slot once it is submitted. Does the driver notice? */
TEST_F(linked_command, payload_after_its_slot_is_reused)
{
	struct io_uring_sqe *slot;
	struct fickle_io refused = { .flags = ~0U };
	struct fickle_io io = {};
	int result;

	OBSERVATION();
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0)->flags =
		IOSQE_IO_LINK;
	slot = ring_command(&self->ring, 2, self->source.fd, FICKLE_CMD_NOP,
			    &io, sizeof(io));
	ASSERT_EQ(2, ring_submit(&self->ring));
	fickle_prep_sqe(slot, self->source.fd, FICKLE_CMD_NOP, &refused,
			sizeof(refused));

	ASSERT_EQ(0, source_feed(&self->source, PREMISE("a", "")));
	ASSERT_EQ(1, ring_result(&self->ring, 1));
	result = ring_result(&self->ring, 2);
	ASSERT_TRUE(!result || result == -EINVAL);
	OBSERVE("payload", "%s", result ? "overwritten" : "intact");
}

TEST_HARNESS_MAIN
