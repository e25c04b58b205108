// SPDX-License-Identifier: GPL-2.0-only
/* Cancelling requests, and leaving with requests in flight. */
#include <signal.h>

#include "aside.h"
#include "contract.h"
#include "lib/source.h"

SOURCE_FIXTURE(cancel);

TEST_F(cancel, waiting_read_ends_and_takes_no_data)
{
	PROMISE("io_uring_prep_cancel(3)");
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ring_cancel(&self->ring, 2, PREMISE(1, 9));
	ASSERT_EQ(2, ring_submit(&self->ring));
	EXPECT_EQ(0, ring_result(&self->ring, 2));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 1));

	ASSERT_EQ(0, source_feed(&self->source, "ab"));
	EXPECT_EQ(0, ring_ready(&self->ring));
	EXPECT_EQ(2, read(self->source.fd, self->buf, sizeof(self->buf)));
}

TEST_F(cancel, completed_read_is_not_found)
{
	PROMISE("io_uring_prep_cancel(3)");
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	if (PREMISE(true, false)) {
		ASSERT_EQ(0, source_feed(&self->source, "a"));
		EXPECT_EQ(1, ring_result(&self->ring, 1));
	}
	ring_cancel(&self->ring, 2, 1);
	ASSERT_EQ(1, ring_submit(&self->ring));
	EXPECT_EQ(-ENOENT, ring_result(&self->ring, 2));
}

TEST_F(cancel, all_on_one_descriptor_spares_the_others)
{
	struct io_uring_sqe *sqe;
	struct source other;

	PROMISE("io_uring_prep_cancel(3)");
	ASSERT_EQ(0, source_open(&other, variant->kind));
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ring_poll(&self->ring, 2, self->source.fd, POLLIN);
	ring_read(&self->ring, 3, other.fd, self->buf, 1, 0);
	sqe = ring_cancel(&self->ring, 4, 0);
	sqe->fd = self->source.fd;
	sqe->cancel_flags = IORING_ASYNC_CANCEL_FD |
			    PREMISE(IORING_ASYNC_CANCEL_ALL, 0);
	ASSERT_EQ(4, ring_submit(&self->ring));
	EXPECT_EQ(2, ring_result(&self->ring, 4));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 1));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 2));

	ASSERT_EQ(0, source_feed(&other, "a"));
	EXPECT_EQ(1, ring_result(&self->ring, 3));
}

TEST_F(cancel, read_after_its_descriptor_is_closed)
{
	OBSERVATION();
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	ASSERT_EQ(0, close(self->source.fd));
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("a", "")));
	OBSERVE_RESULT("read", ring_result(&self->ring, 1));
}

TEST(read_that_blocks_a_worker)
{
	struct ring ring = {};
	struct source source;
	char byte;

	OBSERVATION();
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, source_open_stream(&source, FICKLE_SET_POLL,
					PREMISE(FICKLE_POLL_NONE,
						FICKLE_POLL_STATE)));
	ring_read(&ring, 1, source.fd, &byte, 1, 0);
	ASSERT_EQ(1, ring_submit(&ring));
	ASSERT_EQ(0, fickle_wait_for(source.dev, FICKLE_STAT_SLEEPING_READERS,
				     1, 1, contract_timeout_ms()));

	/* The cancel's own result depends on how soon the worker wakes. */
	ring_cancel(&ring, 2, 1);
	ASSERT_EQ(1, ring_submit(&ring));
	OBSERVE_RESULT("read", ring_result(&ring, 1));
}

TEST(command_that_a_driver_holds)
{
	struct fickle_rule hold = { .ops = FICKLE_OP_BIT(FICKLE_OP_NOP),
				    .action = FICKLE_ACTION_HOLD };
	struct ring ring = {};
	struct source source;

	OBSERVATION();
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, source_open(&source, SOURCE_STREAM));
	ASSERT_EQ(1, PREMISE(fickle_inject(source.dev, &hold), 1));
	ring_command(&ring, 1, source.fd, FICKLE_CMD_NOP, NULL, 0);
	ring_cancel(&ring, 2, 1);
	ASSERT_EQ(2, ring_submit(&ring));
	OBSERVE_RESULT("cancel", ring_result(&ring, 2));
	OBSERVE_RESULT("still_held", fickle_release_held(source.dev, 0, 0));
	OBSERVE_RESULT("command", ring_result(&ring, 1));
}

SOURCE_FIXTURE(exit);

TEST_F(exit, closed_ring_with_a_read_in_flight)
{
	OBSERVATION();
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	ASSERT_EQ(0, close(self->source.fd));
	if (PREMISE(true, false))
		ring_close(&self->ring);
	OBSERVE_BOOL("file_released", !source_wait_closed(&self->source));
}

/* Starts a process that reads @fd through a ring of its own, and then stops. */
static pid_t start_reader(int fd, unsigned int sqe_flags)
{
	pid_t child = fork();
	struct ring ring = {};
	int status = 0;
	char byte;

	if (child < 0)
		return -1;
	if (child)
		return waitpid(child, &status, WUNTRACED) == child &&
				       WIFSTOPPED(status) ?
			       child :
			       -1;

	if (!ring_open(&ring, 0)) {
		ring_read(&ring, 1, fd, &byte, 1, 0)->flags = sqe_flags;
		ring_poll(&ring, 2, fd, POLLIN);
		if (ring_submit(&ring) == 2)
			raise(SIGSTOP);
	}
	_exit(1);
}

TEST_F(exit, killed_process_with_reads_in_flight)
{
	pid_t inline_reader = start_reader(self->source.fd, 0);
	pid_t async_reader = start_reader(self->source.fd, IOSQE_ASYNC);

	OBSERVATION();
	ASSERT_LT(0, inline_reader);
	ASSERT_LT(0, async_reader);
	ASSERT_EQ(0, PREMISE(close(self->source.fd), 0));
	kill(inline_reader, SIGKILL);
	kill(async_reader, SIGKILL);
	ASSERT_EQ(inline_reader, waitpid(inline_reader, NULL, 0));
	ASSERT_EQ(async_reader, waitpid(async_reader, NULL, 0));
	OBSERVE_BOOL("file_released", !source_wait_closed(&self->source));
}

TEST(exit_with_a_worker_asleep_in_a_read)
{
	struct source source;
	struct ring ring = {};
	pid_t child;
	char byte;

	OBSERVATION();
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, source_open_stream(&source, FICKLE_SET_POLL,
					FICKLE_POLL_NONE));
	child = fork();
	ASSERT_LE(0, child);
	if (!child) {
		ring_read(&ring, 1, source.fd, &byte, 1, 0);
		ring_submit(&ring);
		_exit(!!fickle_wait_for(source.dev,
					FICKLE_STAT_SLEEPING_READERS, 1, 1,
					contract_timeout_ms()));
	}
	ring_close(&ring);
	ASSERT_EQ(0, PREMISE(close(source.fd), 0));
	ASSERT_EQ(0, aside_result(child));
	OBSERVE_BOOL("file_released", !source_wait_closed(&source));
}

TEST_HARNESS_MAIN
