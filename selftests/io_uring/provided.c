// SPDX-License-Identifier: GPL-2.0-only
/* Provided buffers, and running out of them. */
#include "contract.h"
#include "lib/pool.h"
#include "lib/source.h"

FIXTURE(provided)
{
	struct ring ring;
	struct source source;
	struct pool pool;
};

FIXTURE_VARIANT(provided)
{
	enum source_kind kind;
	bool mapped;
};

FIXTURE_VARIANT_ADD(provided, stream){ SOURCE_STREAM, false };
FIXTURE_VARIANT_ADD(provided, pipe){ SOURCE_PIPE, false };
FIXTURE_VARIANT_ADD(provided, stream_buf_ring){ SOURCE_STREAM, true };
FIXTURE_VARIANT_ADD(provided, socket_buf_ring){ SOURCE_SOCKET, true };

FIXTURE_SETUP(provided)
{
	int err;

	OPEN_RING(&self->ring, 0);
	ASSERT_EQ(0, source_open(&self->source, variant->kind));
	err = pool_open(&self->pool, &self->ring, variant->mapped);
	REQUIRE(err != -EINVAL, "no IORING_REGISTER_PBUF_RING");
	ASSERT_EQ(0, err);
}

FIXTURE_TEARDOWN(provided)
{
	ring_close(&self->ring);
}

static struct ring_cqe read_once(FIXTURE_DATA(provided) * self, int fd)
{
	pool_read(&self->pool, 1, IORING_OP_READ, fd);
	ring_submit(&self->ring);
	return ring_await(&self->ring, 1);
}

TEST_F(provided, cqe_names_the_buffer_that_was_filled)
{
	struct ring_cqe cqe;

	PROMISE("io_uring_enter(2)");
	ASSERT_EQ(0, pool_provide(&self->pool, PREMISE(2, 1)));
	ASSERT_EQ(0, source_feed(&self->source, "abc"));
	cqe = read_once(self, self->source.fd);
	EXPECT_EQ(3, cqe.res);
	EXPECT_EQ(2, cqe.flags >> IORING_CQE_BUFFER_SHIFT);
	EXPECT_STREQ("abc", pool_text(&self->pool, cqe));
}

TEST_F(provided, exhaustion_gives_enobufs_and_loses_no_data)
{
	PROMISE("io_uring_enter(2)");
	ASSERT_EQ(0, pool_provide(&self->pool, 0));
	ASSERT_EQ(0, PREMISE(0, pool_provide(&self->pool, 1)));
	ASSERT_EQ(0, source_feed(&self->source, "12345678rest"));
	EXPECT_EQ(POOL_BUFFER_SIZE, read_once(self, self->source.fd).res);
	EXPECT_EQ(-ENOBUFS, read_once(self, self->source.fd).res);

	ASSERT_EQ(0, pool_provide(&self->pool, 0));
	EXPECT_STREQ("rest",
		     pool_text(&self->pool, read_once(self, self->source.fd)));
}

/* Does a read that waits keep the only buffer from one that could use it? */
TEST_F(provided, one_buffer_for_a_waiting_and_a_ready_read)
{
	struct source ready;

	OBSERVATION();
	ASSERT_EQ(0, source_open(&ready, variant->kind));
	ASSERT_EQ(0, source_feed(&ready, "abc"));
	ASSERT_EQ(0, pool_provide(&self->pool, 0));
	ASSERT_EQ(0, PREMISE(0, pool_provide(&self->pool, 1)));
	pool_read(&self->pool, 2, IORING_OP_READ, self->source.fd);
	ASSERT_EQ(1, ring_submit(&self->ring));
	OBSERVE_RESULT("ready_read", read_once(self, ready.fd).res);

	ASSERT_EQ(0, source_feed(&self->source, "a"));
	OBSERVE_RESULT("waiting_read", ring_result(&self->ring, 2));
}

TEST_HARNESS_MAIN
