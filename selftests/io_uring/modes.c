// SPDX-License-Identifier: GPL-2.0-only
/* Who submits and who completes: SQPOLL, IOPOLL and the task-run modes. */
#include <pthread.h>
#include <sched.h>

#include "contract.h"
#include "lib/source.h"
#include "util/clock.h"

#define DEFERRED (IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN)

static int enter(struct ring *ring, unsigned int to_submit, unsigned int flags)
{
	return io_uring_enter(ring->uring.ring_fd, to_submit, 0, flags, NULL);
}

/* Waits for a CQE without io_uring_enter(2). */
static bool cqe_arrives(struct ring *ring)
{
	struct pollfd cq = { .fd = ring->uring.ring_fd, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&cq, 1, contract_timeout_ms())) == 1;
}

/* No event tells of this flag. */
static bool thread_falls_asleep(struct ring *ring)
{
	uint64_t deadline = clock_now() + contract_timeout_ms() * NSEC_PER_MSEC;

	while (!ring_sq_flag(ring, IORING_SQ_NEED_WAKEUP) &&
	       clock_now() < deadline)
		sched_yield();
	return ring_sq_flag(ring, IORING_SQ_NEED_WAKEUP);
}

/* Replaces @ring by one whose thread has just had work. */
static int restart(struct ring *ring, unsigned int flags, unsigned int idle_ms)
{
	struct io_uring_params params = { .flags = flags,
					  .sq_thread_idle = idle_ms };
	int err;

	ring_close(ring);
	err = ring_open_with(ring, RING_ENTRIES, &params);
	if (err)
		return err;
	ring_nop(ring, 0);
	ring_submit(ring);
	return ring_result(ring, 0);
}

SOURCE_FIXTURE(sqpoll);

TEST_F(sqpoll, busy_thread_needs_no_enter)
{
	PROMISE("io_uring_setup(2)");
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	ASSERT_EQ(0, restart(&self->ring, PREMISE(IORING_SETUP_SQPOLL, 0),
			     600000));
	ASSERT_FALSE(ring_sq_flag(&self->ring, IORING_SQ_NEED_WAKEUP));
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ring_publish(&self->ring);
	EXPECT_TRUE(cqe_arrives(&self->ring));
	EXPECT_EQ(1, ring_result(&self->ring, 1));
}

TEST_F(sqpoll, idle_thread_asks_for_a_wake_up_and_obeys_it)
{
	PROMISE("io_uring_setup(2)");
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	ASSERT_EQ(0, restart(&self->ring, IORING_SETUP_SQPOLL, 1));
	EXPECT_TRUE(thread_falls_asleep(&self->ring));
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ring_publish(&self->ring);
	ASSERT_EQ(0, enter(&self->ring, 0, PREMISE(IORING_ENTER_SQ_WAKEUP, 0)));
	EXPECT_TRUE(cqe_arrives(&self->ring));
	EXPECT_EQ(1, ring_result(&self->ring, 1));
}

TEST_F(sqpoll, data_arrives_while_the_thread_sleeps)
{
	OBSERVATION();
	ASSERT_EQ(0, restart(&self->ring, IORING_SETUP_SQPOLL, 1));
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ring_nop(&self->ring, 2);
	ring_submit(&self->ring);
	ASSERT_EQ(0, ring_result(&self->ring, 2));
	ASSERT_TRUE(thread_falls_asleep(&self->ring));
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("a", "")));
	OBSERVE_BOOL("completes_without_wake_up", cqe_arrives(&self->ring));
}

SOURCE_FIXTURE(iopoll);

TEST_F(iopoll, read_of_a_file_that_cannot_be_polled_so)
{
	OBSERVATION();
	OPEN_RING(&self->ring, PREMISE(IORING_SETUP_IOPOLL, 0));
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	OBSERVE_RESULT("read", ring_result(&self->ring, 1));
}

TEST(iopoll_completion_appears_only_when_polled_for)
{
	struct fickle_rule hold = { .ops = FICKLE_OP_BIT(FICKLE_OP_NOP),
				    .action = FICKLE_ACTION_HOLD };
	struct ring ring = {};
	struct source source;

	PROMISE("io_uring_setup(2)");
	OPEN_RING(&ring, PREMISE(IORING_SETUP_IOPOLL, 0));
	ASSERT_EQ(0, source_open(&source, SOURCE_STREAM));
	ASSERT_EQ(1, fickle_inject(source.dev, &hold));
	ring_command(&ring, 1, source.fd, FICKLE_CMD_NOP, NULL, 0);
	ASSERT_EQ(1, ring_submit(&ring));
	EXPECT_EQ(0, ring_ready(&ring));

	ASSERT_EQ(1, fickle_release_held(source.dev, 0, 0));
	EXPECT_EQ(0, io_uring_cq_ready(&ring.uring));
	ASSERT_EQ(0, enter(&ring, 0, IORING_ENTER_GETEVENTS));
	EXPECT_EQ(1, io_uring_cq_ready(&ring.uring));
	EXPECT_EQ(0, ring_result(&ring, 1));
}

SOURCE_FIXTURE(taskrun);

static int submit_read_then_feed(FIXTURE_DATA(taskrun) * self)
{
	ring_read(&self->ring, 1, self->source.fd, self->buf, 1, 0);
	if (ring_submit(&self->ring) != 1)
		return -1;
	return source_feed(&self->source, "a");
}

TEST_F(taskrun, coop_completes_at_any_return_from_the_kernel)
{
	PROMISE("io_uring_setup(2)");
	OPEN_RING(&self->ring, PREMISE(IORING_SETUP_COOP_TASKRUN, DEFERRED) |
				       IORING_SETUP_TASKRUN_FLAG);
	ASSERT_EQ(0, submit_read_then_feed(self));
	EXPECT_EQ(1, io_uring_cq_ready(&self->ring.uring));
	EXPECT_FALSE(ring_sq_flag(&self->ring, IORING_SQ_TASKRUN));
	EXPECT_STREQ("a", self->buf);
}

TEST_F(taskrun, deferred_work_waits_for_getevents)
{
	PROMISE("io_uring_setup(2)");
	OPEN_RING(&self->ring, PREMISE(DEFERRED, IORING_SETUP_COOP_TASKRUN) |
				       IORING_SETUP_TASKRUN_FLAG);
	ASSERT_EQ(0, submit_read_then_feed(self));
	ASSERT_EQ(0, enter(&self->ring, 0, 0));
	EXPECT_EQ(0, io_uring_cq_ready(&self->ring.uring));
	EXPECT_TRUE(ring_sq_flag(&self->ring, IORING_SQ_TASKRUN));
	EXPECT_STREQ("", self->buf);

	ASSERT_EQ(0, enter(&self->ring, 0, IORING_ENTER_GETEVENTS));
	EXPECT_EQ(1, io_uring_cq_ready(&self->ring.uring));
	EXPECT_STREQ("a", self->buf);
}

static void *submit_nop(void *ring)
{
	static int result;

	ring_nop(ring, 1);
	result = ring_submit(ring);
	return &result;
}

TEST(single_issuer_refuses_another_thread)
{
	struct ring ring = {};
	pthread_t thread;
	void *result;

	PROMISE("io_uring_setup(2)");
	OPEN_RING(&ring, PREMISE(DEFERRED, 0));
	ASSERT_EQ(0, pthread_create(&thread, NULL, submit_nop, &ring));
	ASSERT_EQ(0, pthread_join(thread, &result));
	EXPECT_EQ(-EEXIST, *(int *)result);
	ASSERT_EQ(1, ring_submit(&ring));
	EXPECT_EQ(0, ring_result(&ring, 1));
}

TEST_HARNESS_MAIN
