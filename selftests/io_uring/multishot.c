// SPDX-License-Identifier: GPL-2.0-only
/* Requests that report many events: multishot poll and read, and epoll waits. */
#include <sys/epoll.h>

#include "contract.h"
#include "lib/pool.h"
#include "lib/source.h"

SOURCE_FIXTURE(multishot_poll);

TEST_F(multishot_poll, reports_each_arrival_until_cancelled)
{
	struct ring_cqe cqe;

	PROMISE("io_uring_prep_poll_multishot(3)");
	ring_poll(&self->ring, 1, self->source.fd, POLLIN)->len =
		PREMISE(IORING_POLL_ADD_MULTI, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, source_feed(&self->source, "a"));
		cqe = ring_await(&self->ring, 1);
		EXPECT_TRUE(cqe.res > 0 && cqe.res & POLLIN);
		EXPECT_TRUE(cqe.flags & IORING_CQE_F_MORE);
		ASSERT_EQ(1, read(self->source.fd, self->buf, 1));
	}

	ring_cancel(&self->ring, 2, 1);
	ASSERT_EQ(1, ring_submit(&self->ring));
	EXPECT_EQ(0, ring_result(&self->ring, 2));
	cqe = ring_await(&self->ring, 1);
	EXPECT_EQ(-ECANCELED, cqe.res);
	EXPECT_FALSE(cqe.flags & IORING_CQE_F_MORE);
}

TEST_F(multishot_poll, with_data_left_unread)
{
	OBSERVATION();
	ring_poll(&self->ring, 1, self->source.fd, POLLIN)->len =
		PREMISE(IORING_POLL_ADD_MULTI, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	ASSERT_EQ(0, source_feed(&self->source, "ab"));
	ASSERT_LT(0, ring_result(&self->ring, 1));
	ASSERT_EQ(1, read(self->source.fd, self->buf, 1));
	OBSERVE("after_partial_read", "%u CQEs", ring_ready(&self->ring));
	ASSERT_EQ(0, source_feed(&self->source, "c"));
	OBSERVE("after_more_data", "%u CQEs", ring_ready(&self->ring));
}

SOURCE_FIXTURE(multishot_read);

#define START_READING(pool, buffers)                                      \
	do {                                                              \
		REQUIRE(ring_has_op(&self->ring, RING_OP_READ_MULTISHOT), \
			"no IORING_OP_READ_MULTISHOT");                   \
		ASSERT_EQ(0, start_reading(self, pool, buffers));         \
	} while (0)

static int start_reading(FIXTURE_DATA(multishot_read) * self, struct pool *pool,
			 unsigned int buffers)
{
	int err = pool_open(pool, &self->ring, true);

	for (unsigned int id = 0; id < buffers && !err; id++)
		err = pool_provide(pool, id);
	pool_read(pool, 1, RING_OP_READ_MULTISHOT, self->source.fd);
	return err ?: ring_submit(&self->ring) - 1;
}

TEST_F(multishot_read, fills_a_buffer_for_each_arrival)
{
	static const char *const texts[] = { "one", "two", "three" };
	struct pool pool;

	PROMISE("io_uring_prep_read_multishot(3)");
	START_READING(&pool, PREMISE(POOL_BUFFERS, 2));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct ring_cqe cqe;

		ASSERT_EQ(0, source_feed(&self->source, texts[i]));
		cqe = ring_await(&self->ring, 1);
		EXPECT_EQ(strlen(texts[i]), cqe.res);
		EXPECT_STREQ(texts[i], pool_text(&pool, cqe));
		EXPECT_TRUE(cqe.flags & IORING_CQE_F_MORE);
	}
}

static void observe_cqe(const char *key, struct ring_cqe cqe)
{
	OBSERVE(key, "%s%s", contract_result(cqe.res),
		cqe.flags & IORING_CQE_F_MORE ? " and more" : " and ends");
}

TEST_F(multishot_read, with_more_data_than_buffers)
{
	struct pool pool;

	OBSERVATION();
	START_READING(&pool, PREMISE(1, 2));
	ASSERT_EQ(0, source_feed(&self->source, "12345678rest"));
	observe_cqe("first", ring_await(&self->ring, 1));
	observe_cqe("second", ring_await(&self->ring, 1));
}

TEST_F(multishot_read, at_the_end_of_input)
{
	struct pool pool;

	OBSERVATION();
	START_READING(&pool, POOL_BUFFERS);
	ASSERT_EQ(0, PREMISE(source_end(&self->source),
			     source_feed(&self->source, "a")));
	observe_cqe("cqe", ring_await(&self->ring, 1));
}

TEST_F(multishot_read, that_runs_out_of_buffers_cuts_its_link)
{
	struct pool pool;

	OBSERVATION();
	REQUIRE(ring_has_op(&self->ring, RING_OP_READ_MULTISHOT),
		"no IORING_OP_READ_MULTISHOT");
	ASSERT_EQ(0, pool_open(&pool, &self->ring, false));
	ASSERT_EQ(0, pool_provide(&pool, 0));
	ASSERT_EQ(0, pool_provide(&pool, 1));
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	pool_read(&pool, 1, RING_OP_READ_MULTISHOT, self->source.fd)->flags |=
		PREMISE(IOSQE_IO_LINK, 0);
	ring_nop(&self->ring, 2);
	ASSERT_EQ(2, ring_submit(&self->ring));
	observe_cqe("ready", ring_await(&self->ring, 1));
	ASSERT_EQ(0, source_feed(&self->source, "12345678rest"));
	observe_cqe("later", ring_await(&self->ring, 1));
	observe_cqe("last", ring_await(&self->ring, 1));
	OBSERVE_RESULT("link", ring_result(&self->ring, 2));
}

/* The ring runs no task work until asked, so the data's wake-up and the end's merge. */
FIXTURE(merged){};

FIXTURE_VARIANT(merged)
{
	int opcode;
	bool closes;
};

FIXTURE_VARIANT_ADD(merged, recv_shutdown){ IORING_OP_RECV, false };
FIXTURE_VARIANT_ADD(merged, recv_close){ IORING_OP_RECV, true };
FIXTURE_VARIANT_ADD(merged, read_shutdown){ RING_OP_READ_MULTISHOT, false };
FIXTURE_VARIANT_ADD(merged, read_close){ RING_OP_READ_MULTISHOT, true };

FIXTURE_SETUP(merged)
{
}

FIXTURE_TEARDOWN(merged)
{
}

TEST_F(merged, wake_ups_do_not_lose_the_end_of_the_stream)
{
	struct io_uring_sqe *sqe;
	struct source socket;
	struct ring ring = {};
	struct ring_cqe cqe;
	struct pool pool;

	PROMISE("io_uring_prep_recv(3)");
	OPEN_RING(&ring,
		  IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
	REQUIRE(ring_has_op(&ring, variant->opcode),
		"no IORING_OP_READ_MULTISHOT");
	ASSERT_EQ(0, source_open(&socket, SOURCE_SOCKET));
	ASSERT_EQ(0, pool_open(&pool, &ring, true));
	for (int id = 0; id < POOL_BUFFERS; id++)
		ASSERT_EQ(0, pool_provide(&pool, id));
	sqe = pool_read(&pool, 1, variant->opcode, socket.fd);
	if (variant->opcode == IORING_OP_RECV)
		sqe->ioprio = IORING_RECV_MULTISHOT;
	ASSERT_EQ(1, ring_submit(&ring));
	ASSERT_EQ(0, source_feed(&socket, "last"));
	ASSERT_EQ(0, PREMISE(variant->closes ? source_end(&socket) :
					       shutdown(socket.far_fd, SHUT_WR),
			     0));
	EXPECT_STREQ("last", pool_text(&pool, ring_await(&ring, 1)));
	cqe = ring_await(&ring, 1);
	EXPECT_EQ(0, cqe.res);
	EXPECT_FALSE(cqe.flags & IORING_CQE_F_MORE);
}

SOURCE_FIXTURE(epoll_wait);

TEST_F(epoll_wait, completes_with_the_events_once_there_are_some)
{
	struct epoll_event watch = { PREMISE(EPOLLIN, 0), { .u64 = 42 } };
	struct epoll_event events[2] = {};
	int epoll = epoll_create1(0);

	PROMISE("io_uring_prep_epoll_wait(3)");
	REQUIRE(ring_has_op(&self->ring, RING_OP_EPOLL_WAIT),
		"no IORING_OP_EPOLL_WAIT");
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, self->source.fd, &watch));
	ring_prep(&self->ring, 1, RING_OP_EPOLL_WAIT, epoll, events,
		  ARRAY_SIZE(events), 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	EXPECT_EQ(0, ring_ready(&self->ring));

	ASSERT_EQ(0, source_feed(&self->source, "a"));
	EXPECT_EQ(1, ring_result(&self->ring, 1));
	EXPECT_EQ(EPOLLIN, events[0].events);
	EXPECT_EQ(42, events[0].data.u64);
}

/* How a ring waits for an epoll set on kernels without that opcode. */
TEST_F(epoll_wait, poll_of_the_epoll_descriptor_completes)
{
	struct epoll_event watch = { PREMISE(EPOLLIN, 0), { .u64 = 42 } };
	int epoll = epoll_create1(0);
	int events;

	PROMISE("epoll(7)");
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, self->source.fd, &watch));
	ring_poll(&self->ring, 1, epoll, POLLIN);
	ASSERT_EQ(1, ring_submit(&self->ring));
	EXPECT_EQ(0, ring_ready(&self->ring));

	ASSERT_EQ(0, source_feed(&self->source, "a"));
	events = ring_result(&self->ring, 1);
	EXPECT_TRUE(events > 0 && events & POLLIN);
	EXPECT_EQ(1, epoll_wait(epoll, &watch, 1, 0));
}

static void observe_end(const char *key, struct ring *ring)
{
	struct ring_cqe cqe;

	do
		cqe = ring_await(ring, 1);
	while (cqe.flags & IORING_CQE_F_MORE);
	OBSERVE(key, "%s%s", contract_result(cqe.res),
		cqe.flags & IORING_CQE_F_BUFFER ? " in a buffer" : "");
}

TEST(what_ends_a_multishot_read)
{
	struct io_uring_params params = { .flags = IORING_SETUP_CQSIZE,
					  .cq_entries = 2 };
	struct source source;
	struct ring ring = {};
	struct pool pool;

	OBSERVATION();
	REQUIRE(!ring_open_with(&ring, 2, &params) &&
			ring_has_op(&ring, RING_OP_READ_MULTISHOT),
		"no IORING_OP_READ_MULTISHOT");
	ASSERT_EQ(0, source_open(&source, SOURCE_STREAM));
	ASSERT_EQ(0, pool_open(&pool, &ring, true));
	for (int id = 0; id < POOL_BUFFERS; id++)
		ASSERT_EQ(0, pool_provide(&pool, id));
	pool_read(&pool, 1, RING_OP_READ_MULTISHOT,
		  PREMISE(fileno(tmpfile()), -1));
	ring_submit(&ring);
	observe_end("regular_file", &ring);

	pool_read(&pool, 1, RING_OP_READ_MULTISHOT, source.fd)->flags |=
		IOSQE_IO_LINK;
	ring_nop(&ring, 2);
	ring_submit(&ring);
	ASSERT_EQ(0,
		  fickle_take_step(source.dev, &(struct fickle_step){
						       .error = ECONNRESET }));
	observe_end("error", &ring);
	OBSERVE_RESULT("link", ring_result(&ring, 2));

	pool_read(&pool, 1, RING_OP_READ_MULTISHOT, source.fd);
	ring_submit(&ring);
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, source_feed(&source, &"abc"[i]));
	observe_end("full_cq", &ring);
	OBSERVE_RESULT("pollers", fickle_stat(source.dev, FICKLE_STAT_POLLERS));
}

/* The kernel takes so many in a row, and then has to come back for the rest. */
TEST(multishot_receive_of_a_long_backlog)
{
	static char buffers[100];
	struct io_uring_sqe *sqe;
	struct source socket;
	struct ring ring = {};
	size_t count = 0;

	PROMISE("io_uring_prep_recv(3)");
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, source_open(&socket, SOURCE_SOCKET));
	ring_prep(&ring, 2, IORING_OP_PROVIDE_BUFFERS, sizeof(buffers), buffers,
		  1, 0);
	sqe = ring_prep(&ring, 1, IORING_OP_RECV, socket.fd, NULL, 0, 0);
	sqe->flags = IOSQE_BUFFER_SELECT;
	sqe->ioprio = PREMISE(IORING_RECV_MULTISHOT, 0);
	ASSERT_EQ(2, ring_submit(&ring));
	ASSERT_EQ(90, write(socket.far_fd, buffers, 90));
	while (count < 90 && ring_result(&ring, 1) == 1)
		count++;
	EXPECT_EQ(90, count);
}

TEST_HARNESS_MAIN
