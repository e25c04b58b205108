// SPDX-License-Identifier: GPL-2.0-only
/* Batches, the order of completions, and what the two rings do when full. */
#include "contract.h"
#include "lib/source.h"

#define BATCH 32
#define NO_SUCH_OPCODE 0xff

FIXTURE(batch)
{
	struct ring ring;
};

FIXTURE_SETUP(batch)
{
	OPEN_RING(&self->ring, 0);
}

FIXTURE_TEARDOWN(batch)
{
	ring_close(&self->ring);
}

TEST_F(batch, one_enter_submits_many_requests)
{
	PROMISE("io_uring_enter(2)");
	for (int i = 0; i < BATCH; i++)
		ring_nop(&self->ring, i);
	ring_publish(&self->ring);
	EXPECT_EQ(BATCH, io_uring_enter(self->ring.uring.ring_fd,
					PREMISE(BATCH, 1), 0, 0, NULL));
	for (int i = 0; i < BATCH; i++)
		EXPECT_EQ(0, ring_result(&self->ring, i));
	EXPECT_EQ(0, ring_ready(&self->ring));
}

static int submit_around_a_bad_request(struct ring *ring)
{
	ring_nop(ring, 1);
	ring_prep(ring, 2, NO_SUCH_OPCODE, -1, NULL, 0, 0);
	ring_nop(ring, 3);
	return ring_submit(ring);
}

TEST_F(batch, bad_request_ends_the_batch)
{
	PROMISE("io_uring_setup(2)");
	OPEN_RING(&self->ring, PREMISE(0, IORING_SETUP_SUBMIT_ALL));
	EXPECT_EQ(2, submit_around_a_bad_request(&self->ring));
	EXPECT_EQ(0, ring_result(&self->ring, 1));
	EXPECT_EQ(-EINVAL, ring_result(&self->ring, 2));
	EXPECT_EQ(0, ring_ready(&self->ring));

	ASSERT_EQ(1, ring_submit(&self->ring));
	EXPECT_EQ(0, ring_result(&self->ring, 3));
}

TEST_F(batch, submit_all_goes_on_after_a_bad_request)
{
	PROMISE("io_uring_setup(2)");
	OPEN_RING(&self->ring, PREMISE(IORING_SETUP_SUBMIT_ALL, 0));
	EXPECT_EQ(3, submit_around_a_bad_request(&self->ring));
	EXPECT_EQ(0, ring_result(&self->ring, 1));
	EXPECT_EQ(-EINVAL, ring_result(&self->ring, 2));
	EXPECT_EQ(0, ring_result(&self->ring, 3));
}

/* Submits @count no-ops, one at a time. Returns the first refusal, or 0. */
static int submit_nops(struct ring *ring, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		int taken;

		ring_nop(ring, i);
		ring_publish(ring);
		taken = io_uring_enter(ring->uring.ring_fd, 1, 0, 0, NULL);
		if (taken != 1)
			return taken;
	}
	return 0;
}

TEST_F(batch, full_cq_raises_a_flag_and_drops_nothing)
{
	struct io_uring *uring = &self->ring.uring;
	unsigned int count = uring->cq.ring_entries + PREMISE(1, 0);

	PROMISE("io_uring_setup(2)");
	REQUIRE(uring->features & IORING_FEAT_NODROP, "no IORING_FEAT_NODROP");
	ASSERT_EQ(0, submit_nops(&self->ring, count));
	EXPECT_EQ(uring->cq.ring_entries, io_uring_cq_ready(uring));
	EXPECT_TRUE(io_uring_cq_has_overflow(uring));

	for (unsigned int i = 0; i < count; i++)
		EXPECT_EQ(0, ring_result(&self->ring, i));
	EXPECT_FALSE(io_uring_cq_has_overflow(uring));
	EXPECT_EQ(0, *uring->cq.koverflow);
}

TEST_F(batch, submitting_to_an_overflowed_cq)
{
	struct io_uring *uring = &self->ring.uring;
	unsigned int count = uring->cq.ring_entries + PREMISE(8, 0);
	int refusal = submit_nops(&self->ring, count);
	bool ordered = true;

	OBSERVATION();
	OBSERVE("refusal", "%s", refusal ? contract_result(refusal) : "none");
	OBSERVE_BOOL("overflowed", io_uring_cq_has_overflow(uring));
	for (unsigned int i = 0; i < count && !refusal; i++)
		ordered &= ring_next(&self->ring).user_data == i;
	OBSERVE_BOOL("order_kept", ordered);
}

SOURCE_FIXTURE(order);

TEST_F(order, later_request_completes_first_with_its_user_data)
{
	const uint64_t first = 0xfedcba9876543210, second = 0x8000000000000001;
	struct ring_cqe cqe;
	struct source other;
	char byte = 0;

	PROMISE("io_uring(7)");
	ASSERT_EQ(0, source_open(&other, variant->kind));
	ring_read(&self->ring, first, self->source.fd, self->buf, 2, 0)->flags =
		PREMISE(0, IOSQE_IO_LINK);
	ring_read(&self->ring, second, other.fd, &byte, 1, 0);
	ASSERT_EQ(2, ring_submit(&self->ring));

	ASSERT_EQ(0, source_feed(&other, "b"));
	cqe = ring_next(&self->ring);
	EXPECT_EQ(second, cqe.user_data);
	EXPECT_EQ(1, cqe.res);
	EXPECT_EQ('b', byte);

	ASSERT_EQ(0, source_feed(&self->source, "aa"));
	cqe = ring_next(&self->ring);
	EXPECT_EQ(first, cqe.user_data);
	EXPECT_EQ(2, cqe.res);
	EXPECT_STREQ("aa", self->buf);
}

TEST_F(order, drain_and_what_follows_wait_for_earlier_requests)
{
	PROMISE("io_uring_enter(2)");
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ring_nop(&self->ring, 2)->flags = PREMISE(IOSQE_IO_DRAIN, 0);
	ring_nop(&self->ring, 3);
	ASSERT_EQ(3, ring_submit(&self->ring));
	EXPECT_EQ(0, ring_ready(&self->ring));

	ASSERT_EQ(0, source_feed(&self->source, "a"));
	EXPECT_EQ(1, ring_next(&self->ring).user_data);
	EXPECT_EQ(0, ring_result(&self->ring, 2));
	EXPECT_EQ(0, ring_result(&self->ring, 3));
}

/*
 * io_uring_enter(2) says that it waits for the drain to complete, but long-term
 * kernels start the two together.
 */
TEST_F(order, request_after_a_drain_that_is_still_in_flight)
{
	struct source other;

	OBSERVATION();
	ASSERT_EQ(0, source_open(&other, variant->kind));
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ring_read(&self->ring, 2, other.fd, self->buf + 1, 1, 0)->flags =
		IOSQE_IO_DRAIN;
	ring_nop(&self->ring, 3);
	ASSERT_EQ(3, ring_submit(&self->ring));
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("a", "")));
	ASSERT_EQ(1, ring_result(&self->ring, 1));
	ASSERT_TRUE(workers_settle());
	OBSERVE("later_request", "%s",
		ring_ready(&self->ring) ? "runs" : "waits");

	ASSERT_EQ(0, source_feed(&other, "b"));
	ASSERT_EQ(1, ring_result(&self->ring, 2));
	ASSERT_EQ(0, ring_result(&self->ring, 3));
}

SOURCE_FIXTURE(skip_success);

TEST_F(skip_success, success_posts_nothing)
{
	PROMISE("io_uring_enter(2)");
	ring_read(&self->ring, 1, self->source.fd, self->buf, 2, 0)->flags =
		IOSQE_IO_LINK | PREMISE(IOSQE_CQE_SKIP_SUCCESS, 0);
	ring_nop(&self->ring, 2);
	ASSERT_EQ(2, ring_submit(&self->ring));
	ASSERT_EQ(0, source_feed(&self->source, "ab"));

	EXPECT_EQ(0, ring_result(&self->ring, 2));
	EXPECT_STREQ("ab", self->buf);
	EXPECT_EQ(0, ring_ready(&self->ring));
}

TEST_F(skip_success, failure_posts_and_silences_the_rest_of_its_link)
{
	int error;

	PROMISE("io_uring_enter(2)");
	source_failing_read(&self->source, &self->ring, 1, &error)->flags =
		IOSQE_IO_LINK | PREMISE(IOSQE_CQE_SKIP_SUCCESS, 0);
	ring_nop(&self->ring, 2);
	ASSERT_EQ(2, ring_submit(&self->ring));

	EXPECT_EQ(-error, ring_result(&self->ring, 1));
	EXPECT_EQ(0, ring_ready(&self->ring));
}

TEST_HARNESS_MAIN
