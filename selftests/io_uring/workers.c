// SPDX-License-Identifier: GPL-2.0-only
/*
 * A request that a worker issues has to take the ring's lock for itself. A kernel
 * with lockdep warns if it does not.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/wait.h>

#include "aside.h"
#include "contract.h"
#include "lib/pool.h"
#include "lib/source.h"

FIXTURE(worker)
{
	struct ring ring;
	struct source source;
};

FIXTURE_VARIANT(worker)
{
	unsigned int flags;
};

FIXTURE_VARIANT_ADD(worker, shared){ 0 };
FIXTURE_VARIANT_ADD(worker, single_issuer){ IORING_SETUP_SINGLE_ISSUER };

FIXTURE_SETUP(worker)
{
	OPEN_RING(&self->ring, variant->flags);
	ASSERT_EQ(0, source_open(&self->source, SOURCE_STREAM));
}

FIXTURE_TEARDOWN(worker)
{
	ring_close(&self->ring);
}

static bool start(struct ring *ring, struct io_uring_sqe *sqe)
{
	sqe->flags |= IOSQE_ASYNC;
	return ring_submit(ring) == 1 && workers_settle();
}

static int call(struct ring *ring, struct io_uring_sqe *sqe)
{
	uint64_t tag = sqe->user_data;

	return start(ring, sqe) ? ring_result(ring, tag) : RING_NO_CQE;
}

TEST_F(worker, cancels_by_tag_or_by_a_registered_descriptor)
{
	struct source *source = &self->source;
	struct ring *ring = &self->ring;
	struct io_uring_sqe *sqe;

	PROMISE("io_uring_prep_cancel(3)");
	ASSERT_EQ(0, io_uring_register_files(&ring->uring, &source->fd, 1));
	ASSERT_TRUE(start(ring, ring_poll(ring, 1, source->fd, POLLIN)));
	EXPECT_EQ(-ENOENT, call(ring, ring_cancel(ring, 2, PREMISE(3, 1))));
	sqe = ring_cancel(ring, 2, 0);
	sqe->cancel_flags = IORING_ASYNC_CANCEL_FD |
			    IORING_ASYNC_CANCEL_FD_FIXED;
	sqe->fd = 0;
	/* A worker's cancel may find itself, too. */
	EXPECT_NE(RING_NO_CQE, call(ring, sqe));
	EXPECT_EQ(-ECANCELED, ring_result(ring, 1));
	ASSERT_EQ(0, close(source->fd));
	EXPECT_EQ(1, fickle_stat(source->dev, FICKLE_STAT_OPEN));
}

static int stay(int unused)
{
	return pause();
}

TEST_F(worker, cancels_a_wait_for_a_futex_or_a_child)
{
	struct ring *ring = &self->ring;
	static uint32_t word;
	pid_t child;

	PROMISE("io_uring_prep_cancel(3)");
	REQUIRE(ring_has_op(ring, RING_OP_FUTEX_WAIT) &&
			ring_has_op(ring, RING_OP_WAITID),
		"no IORING_OP_FUTEX_WAIT or IORING_OP_WAITID");
	child = aside_start(stay, -1);
	ring_prep(ring, 1, RING_OP_FUTEX_WAIT, FUTEX_32, &word, 0, word)->addr3 =
		FUTEX_BITSET_MATCH_ANY;
	ring_prep(ring, 2, RING_OP_WAITID, child, NULL, P_PID, 0)->file_index =
		WEXITED;
	ASSERT_EQ(2, ring_submit(ring));
	for (uint64_t tag = 1; tag <= 2; tag++) {
		EXPECT_LE(0, call(ring, ring_cancel(ring, 3, PREMISE(tag, 9))));
		EXPECT_EQ(-ECANCELED, ring_result(ring, tag));
	}
	kill(child, SIGKILL);
}

TEST_F(worker, removes_a_read_that_polls_and_a_poll)
{
	struct ring *ring = &self->ring;
	int fd = self->source.fd;
	char byte;

	OBSERVATION();
	ASSERT_TRUE(start(ring, ring_read(ring, 1, fd, &byte, 1, 0)));
	ASSERT_TRUE(start(ring, ring_poll(ring, 2, fd, POLLIN)));
	for (uint64_t tag = 1; tag <= 2; tag++) {
		struct io_uring_sqe *sqe =
			ring_cancel(ring, 3, PREMISE(tag, 9));

		sqe->opcode = IORING_OP_POLL_REMOVE;
		OBSERVE_RESULT(tag == 1 ? "of_the_read" : "of_the_poll",
			       call(ring, sqe));
	}
	/* Linux 6.1 keeps the poll's CQE back until something else completes. */
	ASSERT_TRUE(workers_settle());
	OBSERVE_BOOL("poll_ends", ring_ready(ring));
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	OBSERVE_RESULT("read", ring_result(ring, 1));
	OBSERVE_RESULT("poll", ring_result(ring, 2));
}

TEST_F(worker, makes_a_transfer_with_rwf_nowait)
{
	struct ring *ring = &self->ring;
	struct fickle_event event;
	uint64_t cursor = 0;
	struct source *source = &self->source;
	char byte = 0;

	OBSERVATION();
	ASSERT_EQ(0, source_open_stream(source, FICKLE_SET_POLL,
					PREMISE(FICKLE_POLL_NONE,
						FICKLE_POLL_STATE)));
	ASSERT_EQ(0, source_feed(source, "a"));
	for (int op = IORING_OP_READ; op <= IORING_OP_WRITE; op++) {
		struct io_uring_sqe *sqe =
			ring_prep(ring, 1, op, source->fd, &byte, 1, 0);

		sqe->rw_flags = RWF_NOWAIT;
		ASSERT_EQ(1, call(ring, sqe));
	}
	while (fickle_trace(source->dev, &cursor, &event, 1) == 1)
		if (event.op <= FICKLE_OP_WRITE)
			OBSERVE_BOOL(event.op ? "write_may_sleep" :
						"read_may_sleep",
				     !(event.io & FICKLE_IO_NOWAIT));
}

TEST_F(worker, reads_into_provided_buffers)
{
	struct ring *ring = &self->ring;
	struct pool pool;

	OBSERVATION();
	ASSERT_EQ(0, pool_open(&pool, ring, false));
	for (int id = 0; id < POOL_BUFFERS; id++)
		ASSERT_EQ(0, pool_provide(&pool, id));
	for (int multishot = 0; multishot < 2; multishot++) {
		int op = multishot ? RING_OP_READ_MULTISHOT : IORING_OP_READ;
		struct ring_cqe cqe;

		if (!ring_has_op(ring, op))
			return;
		ASSERT_TRUE(
			start(ring, pool_read(&pool, 1, op, self->source.fd)));
		ASSERT_EQ(0, source_feed(&self->source, PREMISE("abc", "a")));
		cqe = ring_await(ring, 1);
		OBSERVE(multishot ? "multishot" : "read", "%s%s",
			pool_text(&pool, cqe),
			cqe.flags & IORING_CQE_F_MORE ? " and more" : "");
	}
}

/* A worker would sleep in such a file, so the read cannot go on for ever. */
TEST_F(worker, makes_a_multishot_read_of_a_file_without_fmode_nowait)
{
	struct source *source = &self->source;
	struct ring *ring = &self->ring;
	struct ring_cqe cqe;
	struct pool pool;

	OBSERVATION();
	REQUIRE(ring_has_op(ring, RING_OP_READ_MULTISHOT),
		"no IORING_OP_READ_MULTISHOT");
	ASSERT_EQ(0, source_open_stream(source, FICKLE_SET_NOWAIT, 0));
	ASSERT_EQ(0, fcntl(source->fd, F_SETFL, 0));
	ASSERT_EQ(0, pool_open(&pool, ring, false) ?: pool_provide(&pool, 0));
	ASSERT_EQ(0, source_feed(source, PREMISE("abc", "a")));
	ASSERT_TRUE(start(ring, pool_read(&pool, 1, RING_OP_READ_MULTISHOT,
					  source->fd)));
	cqe = ring_await(ring, 1);
	OBSERVE("read", "%s%s", pool_text(&pool, cqe),
		cqe.flags & IORING_CQE_F_MORE ? " and more" : "");
}

TEST_F(worker, leaves_the_buffer_of_a_multishot_read_that_fails)
{
	struct fickle_step reset = { .error = ECONNRESET };
	struct ring *ring = &self->ring;
	int fd = self->source.fd;
	struct pool pool;

	OBSERVATION();
	REQUIRE(ring_has_op(ring, RING_OP_READ_MULTISHOT),
		"no IORING_OP_READ_MULTISHOT");
	ASSERT_EQ(0, pool_open(&pool, ring, false) ?: pool_provide(&pool, 0));
	ASSERT_EQ(0, fickle_take_step(self->source.dev, &reset));
	OBSERVE_RESULT("read",
		       call(ring,
			    pool_read(&pool, 1, RING_OP_READ_MULTISHOT, fd)));
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("abc", "a")));
	OBSERVE_RESULT("next",
		       call(ring, pool_read(&pool, 1, IORING_OP_READ, fd)));
}

TEST_HARNESS_MAIN
