// SPDX-License-Identifier: GPL-2.0-only
/* Which requests a cancel finds, among those that poll, block a worker, or time. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "lib/source.h"

/* Newer than liburing 2.3. */
#define CANCEL_USER_DATA (1U << 4)
#define CANCEL_OP (1U << 5)

#define CANCEL_TAG 50

/* Four reads wait: tags 1 and 2 on the first source, and 1 and 3 on the second. */
FIXTURE(matching)
{
	struct ring ring;
	struct source sources[2];
};

FIXTURE_VARIANT(matching)
{
	enum fickle_poll poll;
};

FIXTURE_VARIANT_ADD(matching, polled){ FICKLE_POLL_STATE };
FIXTURE_VARIANT_ADD(matching, in_workers){ FICKLE_POLL_NONE };

static bool await_readers(struct source *source, enum fickle_poll poll,
			  int count)
{
	return !fickle_wait_for(source->dev,
				poll == FICKLE_POLL_NONE ?
					FICKLE_STAT_SLEEPING_READERS :
					FICKLE_STAT_POLLERS,
				count, count, contract_timeout_ms());
}

FIXTURE_SETUP(matching)
{
	static char byte;

	OPEN_RING(&self->ring, 0);
	for (int i = 0; i < 2; i++) {
		struct source *source = &self->sources[i];

		ASSERT_EQ(0, source_open_stream(source, FICKLE_SET_POLL,
						variant->poll));
		ring_read(&self->ring, 1, source->fd, &byte, 1, 0);
		ring_read(&self->ring, 2 + i, source->fd, &byte, 1, 0);
		ASSERT_EQ(2, ring_submit(&self->ring));
		ASSERT_TRUE(await_readers(source, variant->poll, 2));
	}
}

FIXTURE_TEARDOWN(matching)
{
	ring_close(&self->ring);
}

static int cancel(struct ring *ring, uint64_t victim, unsigned int flags,
		  int fd, int opcode)
{
	struct io_uring_sqe *sqe = ring_cancel(ring, CANCEL_TAG, victim);

	sqe->cancel_flags = flags;
	sqe->fd = fd;
	sqe->len = opcode;
	ring_submit(ring);
	return ring_result(ring, CANCEL_TAG);
}

/* Lets the reads that are left succeed. Returns the others' tags, as digits. */
static int cancelled_tags(FIXTURE_DATA(matching) * self)
{
	int count[4] = {}, digits = 0;

	workers_settle();
	source_feed(&self->sources[0], "ab");
	source_feed(&self->sources[1], "ab");
	for (int i = 0; i < 4; i++) {
		struct ring_cqe cqe = ring_next(&self->ring);

		if (cqe.res == RING_NO_CQE)
			return -1;
		count[cqe.user_data % 4] += cqe.res != 1;
	}
	for (int tag = 1; tag < 4; tag++)
		while (count[tag]--)
			digits = 10 * digits + tag;
	return digits;
}

/* A worker that has to be interrupted may or may not have ended in time. */
static bool found_one(int result)
{
	return !result || result == -EALREADY;
}

TEST_F(matching, a_tag_finds_one_request)
{
	int result = cancel(&self->ring, PREMISE(3, 2), 0, -1, 0);

	PROMISE("io_uring_prep_cancel(3)");
	EXPECT_TRUE(found_one(result) || variant->poll == FICKLE_POLL_NONE);
	EXPECT_EQ(-ENOENT, cancel(&self->ring, 4, 0, -1, 0));
	EXPECT_EQ(3, cancelled_tags(self));
}

TEST_F(matching, all_finds_each_request_with_the_tag)
{
	PROMISE("io_uring_prep_cancel(3)");
	EXPECT_LE(0, cancel(&self->ring, PREMISE(1, 2), IORING_ASYNC_CANCEL_ALL,
			    -1, 0));
	EXPECT_EQ(11, cancelled_tags(self));
}

TEST_F(matching, any_finds_them_all)
{
	int count = cancel(&self->ring, 9, PREMISE(IORING_ASYNC_CANCEL_ANY, 0),
			   -1, 0);

	PROMISE("io_uring_prep_cancel(3)");
	EXPECT_TRUE(count == 4 || variant->poll == FICKLE_POLL_NONE);
	EXPECT_EQ(1123, cancelled_tags(self));
}

TEST_F(matching, a_registered_descriptor_finds_its_requests)
{
	PROMISE("io_uring_prep_cancel(3)");
	ASSERT_EQ(0,
		  io_uring_register_files(&self->ring.uring,
					  &self->sources[PREMISE(1, 0)].fd, 1));
	EXPECT_EQ(-EBADF,
		  cancel(&self->ring, 0, IORING_ASYNC_CANCEL_FD, -1, 0));
	EXPECT_LE(0,
		  cancel(&self->ring, 0,
			 IORING_ASYNC_CANCEL_FD | IORING_ASYNC_CANCEL_FD_FIXED |
				 IORING_ASYNC_CANCEL_ALL,
			 0, 0));
	EXPECT_EQ(13, cancelled_tags(self));
}

TEST_F(matching, a_descriptor_alone_finds_one_request)
{
	int tags;

	PROMISE("io_uring_prep_cancel(3)");
	cancel(&self->ring, 2, PREMISE(IORING_ASYNC_CANCEL_FD, 0),
	       self->sources[1].fd, 0);
	tags = cancelled_tags(self);
	/* The kernel looks twice for a worker, and may find another the second time. */
	EXPECT_TRUE(tags == 1 || tags == 3 ||
		    (tags == 13 && variant->poll == FICKLE_POLL_NONE));
}

TEST_F(matching, what_an_opcode_finds)
{
	const unsigned int with_tag = CANCEL_OP | CANCEL_USER_DATA;
	struct ring *ring = &self->ring;
	int result = cancel(ring, 1, CANCEL_OP, -1, IORING_OP_WRITE);

	OBSERVATION();
	REQUIRE(result != -EINVAL, "no IORING_ASYNC_CANCEL_OP");
	OBSERVE_BOOL("another_opcode", result != -ENOENT);
	result = cancel(ring, 9, with_tag, -1, IORING_OP_READ);
	OBSERVE_BOOL("another_tag", result != -ENOENT);
	cancel(ring, 9, PREMISE(CANCEL_OP, IORING_ASYNC_CANCEL_ANY), -1,
	       PREMISE(IORING_OP_READ, 0));
	result = cancelled_tags(self);
	OBSERVE("alone", "%s",
		result == 1123 ? "all" :
		result	       ? "some" :
				 "none");
}

static void *cancel_tag_one(void *ring)
{
	return (void *)(long)cancel(ring, PREMISE(1, 2),
				    IORING_ASYNC_CANCEL_ALL, -1, 0);
}

TEST_F(matching, another_thread_finds_them_too)
{
	pthread_t thread;
	void *count;

	PROMISE("io_uring_prep_cancel(3)");
	ASSERT_EQ(0,
		  pthread_create(&thread, NULL, cancel_tag_one, &self->ring));
	ASSERT_EQ(0, pthread_join(thread, &count));
	EXPECT_LE(1, (long)count);
	for (int i = 0; i < 2; i++)
		EXPECT_TRUE(ring_failed(ring_result(&self->ring, 1)));
}

TEST(a_cancel_finds_a_timeout_and_a_failed_one_cuts_its_link)
{
	struct __kernel_timespec hour = { .tv_sec = 3600 };
	struct ring ring = {};

	PROMISE("io_uring_enter(2)");
	OPEN_RING(&ring, 0);
	ring_prep(&ring, 1, IORING_OP_TIMEOUT, -1, &hour, 1, 0);
	for (int tag = 2; tag <= 3; tag++)
		ring_cancel(&ring, tag, PREMISE(1, 9))->flags = IOSQE_IO_LINK;
	ring_nop(&ring, 4);
	ASSERT_EQ(4, ring_submit(&ring));
	EXPECT_EQ(-ECANCELED, ring_result(&ring, 1));
	EXPECT_EQ(0, ring_result(&ring, 2));
	EXPECT_EQ(-ENOENT, ring_result(&ring, 3));
	EXPECT_EQ(-ECANCELED, ring_result(&ring, 4));
	EXPECT_EQ(-EINVAL, cancel(&ring, 1, 1 << 20, -1, 0));
}

/* The only worker sleeps where no signal wakes it, and two requests queue behind it. */
TEST(what_a_cancel_says_of_running_and_queued_work)
{
	struct fickle_rule hold = { .ops = FICKLE_OP_BIT(FICKLE_OP_FLUSH),
				    .action = FICKLE_ACTION_HOLD,
				    .count = 1 };
	struct fickle_dev *disk;
	struct ring ring = {};
	int fd;

	OBSERVATION();
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, fickle_create(&disk, FICKLE_DISK, NULL, NULL, 0));
	fd = fickle_open(disk, O_RDWR);
	ASSERT_LT(0, fickle_inject(disk, &hold));
	ASSERT_EQ(0, io_uring_register_iowq_max_workers(
			     &ring.uring, (unsigned int[]){ 1, 1 }));
	for (int tag = 1; tag <= 4; tag++) {
		ring_fsync(&ring, tag < 4 ? tag : 3, fd);
		ASSERT_EQ(1, ring_submit(&ring));
		ASSERT_EQ(0, fickle_wait_for(disk, FICKLE_STAT_HELD, 1, 1,
					     contract_timeout_ms()));
	}
	OBSERVE_RESULT("running", cancel(&ring, PREMISE(1, 9), 0, -1, 0));
	OBSERVE_RESULT("queued", cancel(&ring, 2, 0, -1, 0));
	OBSERVE_RESULT("two_queued",
		       cancel(&ring, 3, IORING_ASYNC_CANCEL_ALL, -1, 0));
	OBSERVE_RESULT("all_running",
		       cancel(&ring, 1, IORING_ASYNC_CANCEL_ALL, -1, 0));
	fickle_release_held(disk, 0, 0);
	OBSERVE_RESULT("first", ring_result(&ring, 1));
	for (int tag = 2; tag <= 4; tag++)
		ASSERT_EQ(-ECANCELED, ring_result(&ring, tag < 4 ? tag : 3));
}

#define OP_WAITID 50
#define OP_FUTEX_WAIT 51
#define FUTEX_OF_32_BITS 2

TEST(what_a_cancel_counts_and_refuses)
{
	const unsigned int any = IORING_ASYNC_CANCEL_ANY;
	struct ring ring = {};
	int idle = eventfd(0, 0);
	static uint32_t word;
	pid_t child;

	OBSERVATION();
	OPEN_RING(&ring, 0);
	for (int i = 0; i < 5; i++)
		ring_poll(&ring, 1 + i / 3, idle, POLLIN);
	OBSERVE_RESULT("by_tag", cancel(&ring, PREMISE(1, 2),
					IORING_ASYNC_CANCEL_ALL, -1, 0));
	OBSERVE_RESULT("any", cancel(&ring, 0, any, -1, 0));
	OBSERVE_RESULT("none", cancel(&ring, 0, any, -1, 0));
	OBSERVE_RESULT("any_with_fd",
		       cancel(&ring, 0, any | IORING_ASYNC_CANCEL_FD, idle, 0));
	OBSERVE_RESULT("any_with_op", cancel(&ring, 0, any | CANCEL_OP, -1, 0));
	if (!ring_has_op(&ring, OP_FUTEX_WAIT))
		return;
	ring_prep(&ring, 3, OP_FUTEX_WAIT, FUTEX_OF_32_BITS, &word, 0, 0)
		->addr3 = UINT32_MAX;
	OBSERVE_RESULT("futex", cancel(&ring, 3, 0, -1, 0));
	child = aside_start(event_soon, epoll_create1(0));
	ring_prep(&ring, 4, OP_WAITID, child, NULL, P_PID, 0)->file_index =
		WEXITED;
	OBSERVE_RESULT("waitid", cancel(&ring, 4, 0, -1, 0));
	kill(child, SIGKILL);
}

TEST(a_registered_descriptor_is_found_by_its_index)
{
	int fds[] = { eventfd(0, 0), eventfd(0, 0) };
	struct ring ring = {};

	PROMISE("io_uring_prep_cancel(3)");
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, io_uring_register_files(&ring.uring, fds, 2));
	ring_poll(&ring, 1, fds[1], POLLIN);
	EXPECT_EQ(0,
		  cancel(&ring, 0,
			 IORING_ASYNC_CANCEL_FD | IORING_ASYNC_CANCEL_FD_FIXED,
			 PREMISE(1, 0), 0));
}

TEST_HARNESS_MAIN
