// SPDX-License-Identifier: GPL-2.0-only
/* Provided buffers, and running out of them. */
#include <sys/mman.h>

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

/* Newer than liburing 2.3, in which the flags of a registration have no name. */
#define IN_PARTS 2
#define FLAGS_AT 14

TEST(a_buffer_that_is_used_in_parts_advances_by_each_count)
{
	static const int opcodes[] = { IORING_OP_READ, RING_OP_READ_MULTISHOT };
	struct io_uring_buf_reg reg = { .ring_entries = 1, .bgid = POOL_GROUP };
	struct ring ring = {};
	struct pool pool = { .ring = &ring };
	struct source source;
	char text[16] = "";

	PROMISE("io_uring_register(2)");
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, source_open(&source, SOURCE_STREAM));
	pool.mapped = mmap(NULL, 1, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	reg.ring_addr = (uintptr_t)pool.mapped;
	memcpy((char *)&reg + FLAGS_AT, &(uint16_t){ PREMISE(IN_PARTS, 0) }, 2);
	REQUIRE(!io_uring_register_buf_ring(&ring.uring, &reg, 0),
		"no IOU_PBUF_RING_INC");
	io_uring_buf_ring_add(pool.mapped, text, sizeof(text), 0, 0, 0);
	io_uring_buf_ring_advance(pool.mapped, 1);
	for (size_t i = 0; i < 3; i++) {
		if (i < ARRAY_SIZE(opcodes))
			pool_read(&pool, 1, opcodes[i], source.fd);
		ring_submit(&ring);
		ASSERT_EQ(0, source_feed(&source, &"abc"[i]));
		EXPECT_EQ(3 - i, ring_result(&ring, 1));
	}
	EXPECT_STREQ("abcbcc", text);
}

TEST_HARNESS_MAIN
