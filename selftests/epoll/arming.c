// SPDX-License-Identifier: GPL-2.0-only
/* An event comes just as a poller looks for it. The poller must be told, and once. */
#include <sched.h>
#include <sys/select.h>

#include "fixture.h"
#include "linux_aio.h"

FIXTURE(arming)
{
	struct channel c;
	struct ring ring;
};

FIXTURE_VARIANT(arming)
{
	enum fickle_poll poll;
	bool keyed;
	int queues;
};

FIXTURE_VARIANT_ADD(arming, early){ FICKLE_POLL_EARLY, true, 1 };
FIXTURE_VARIANT_ADD(arming, late){ FICKLE_POLL_LATE, true, 1 };
FIXTURE_VARIANT_ADD(arming, early_unkeyed){ FICKLE_POLL_EARLY, false, 1 };
FIXTURE_VARIANT_ADD(arming, late_unkeyed){ FICKLE_POLL_LATE, false, 1 };
FIXTURE_VARIANT_ADD(arming, late_unkeyed_on_two_queues){ FICKLE_POLL_LATE,
							 false, 2 };
FIXTURE_VARIANT_ADD(arming, early_on_two_queues){ FICKLE_POLL_EARLY, true, 2 };

FIXTURE_SETUP(arming)
{
	struct channel *c = &self->c;

	channel_open(c, CHANNEL_SOCKET, false);
	channel_fill(c);
	ASSERT_EQ(0, fickle_set(c->dev, FICKLE_SET_POLL, variant->poll));
	ASSERT_EQ(0, fickle_set(c->dev, FICKLE_SET_KEYED_WAKE, variant->keyed));
	ASSERT_EQ(0,
		  fickle_set(c->dev, FICKLE_SET_WAIT_QUEUES, variant->queues));
}

FIXTURE_TEARDOWN(arming)
{
	ring_close(&self->ring);
	channel_close(&self->c);
}

/* The next poll has the race. */
static void arrive_anew(struct channel *c)
{
	take(c->in, 1);
	ARRIVE_UNLESS_BROKEN(c, 1);
}

TEST_F(arming, of_select_poll_and_epoll)
{
	struct timeval limit = { contract_timeout_ms() / 1000, 0 };
	int fd = self->c.in, epoll;
	fd_set set;

	PROMISE("select(2), poll(2) and epoll(7)");
	FD_ZERO(&set);
	FD_SET(fd, &set);
	arrive_anew(&self->c);
	EXPECT_EQ(1, select(fd + 1, &set, NULL, NULL, &limit));
	EXPECT_LT(0, limit.tv_sec);
	arrive_anew(&self->c);
	EXPECT_EQ(1,
		  poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, PREMISE(-1, 0)));
	arrive_anew(&self->c);
	epoll = epoll_on(fd, EPOLLIN | EPOLLET);
	EXPECT_EQ(EPOLLIN, event_soon(epoll));
	arrive_anew(&self->c);
	EXPECT_EQ(EPOLLIN, event_soon(epoll));
}

/* The priority keeps the kernel's worker from running before the test waits. */
TEST_F(arming, of_an_aio_poll_or_its_worker)
{
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_POLL,
				.aio_fildes = self->c.in,
				.aio_buf = PREMISE(POLLIN, 1 << 16) };
	aio_context_t context;

	OBSERVATION();
	REQUIRE(!aio_open(&context), "no Linux AIO");
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	for (int waiting = 0; waiting < 2; waiting++) {
		struct io_event event = {};

		take(self->c.in, 1);
		if (!waiting)
			channel_arrive(&self->c, 1);
		event.res = aio_submit(context, &request);
		if (waiting)
			channel_arrive(&self->c, 1);
		if (event.res == 1)
			event = aio_next(context, contract_timeout_ms());
		OBSERVE(waiting ? "waiting" : "submitted", "%s and %lld%s%s",
			contract_result(event.res), event.res2,
			nobody_polls(&self->c) ? "" : ", still queued",
			aio_next(context, 1).res == RING_NO_CQE ? "" :
								  ", twice");
	}
}

/* The read's first attempt comes too soon. */
TEST_F(arming, of_a_ring_by_its_caller_or_a_worker)
{
	struct fickle_rule not_yet = { .ops = FICKLE_OP_BIT(FICKLE_OP_READ),
				       .action = FICKLE_ACTION_ERRNO,
				       .error = EAGAIN,
				       .count = 1 };
	struct ring *ring = &self->ring;
	int fd = self->c.in;
	char byte;

	PROMISE("io_uring_enter(2)");
	REQUIRE(!ring_open(ring, 0), "io_uring is absent or disabled");
	for (int i = 0; i < 4; i++) {
		struct io_uring_sqe *sqe;

		set_blocking(fd, false);
		arrive_anew(&self->c);
		set_blocking(fd, true);
		if (i % 2)
			ASSERT_LT(0, fickle_inject(self->c.dev, &not_yet));
		sqe = i % 2 ? ring_read(ring, 1, fd, &byte, 1, 0) :
			      ring_poll(ring, 1, fd, POLLIN);
		sqe->flags = i / 2 ? IOSQE_ASYNC : 0;
		ASSERT_EQ(1, ring_submit(ring));
		EXPECT_EQ(1, ring_result(ring, 1));
		EXPECT_TRUE(nobody_polls(&self->c));
		EXPECT_EQ(0, ring_ready(ring));
	}
	EXPECT_EQ(2, fickle_stat(self->c.dev, FICKLE_STAT_HITS));
}

TEST_HARNESS_MAIN
