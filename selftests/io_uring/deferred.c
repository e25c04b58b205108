// SPDX-License-Identifier: GPL-2.0-only
/* On a ring that defers its work, wake-ups pile up for as long as the test likes. */
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "lib/pool.h"
#include "lib/source.h"

/* More than the kernel counts one by one. */
#define MANY 200

FIXTURE(deferred)
{
	struct ring ring;
	struct source source;
};

FIXTURE_SETUP(deferred)
{
	OPEN_RING(&self->ring,
		  IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
	ASSERT_EQ(0, source_open(&self->source, SOURCE_STREAM));
}

FIXTURE_TEARDOWN(deferred)
{
	ring_close(&self->ring);
}

/* Submits, and leaves all deferred work undone. */
static int submit_only(struct ring *ring)
{
	return io_uring_enter(ring->uring.ring_fd, ring_publish(ring), 0, 0,
			      NULL);
}

TEST_F(deferred, a_poll_of_what_is_ready)
{
	OBSERVATION();
	ring_poll(&self->ring, 1, self->source.fd, PREMISE(POLLOUT, POLLIN));
	ASSERT_EQ(1, submit_only(&self->ring));
	OBSERVE_BOOL("at_once", io_uring_cq_ready(&self->ring.uring));
}

TEST_F(deferred, removing_a_poll_that_has_been_woken)
{
	struct ring *ring = &self->ring;

	OBSERVATION();
	for (int by_worker = 0; by_worker < 2; by_worker++) {
		char removal[16];

		ring_poll(ring, 1, self->source.fd, POLLIN)->flags =
			by_worker ? IOSQE_ASYNC : 0;
		ASSERT_EQ(1, submit_only(ring));
		ASSERT_TRUE(workers_settle());
		ASSERT_EQ(0, source_feed(&self->source, PREMISE("a", "")));
		ring_cancel(ring, 2, 1)->opcode = IORING_OP_POLL_REMOVE;
		ASSERT_EQ(1, submit_only(ring));
		strcpy(removal, contract_result(ring_result(ring, 2)));
		OBSERVE(by_worker ? "by_a_worker" : "inline", "%s, poll %s",
			removal, contract_result(ring_result(ring, 1)));
		if (PREMISE(true, false))
			take(self->source.fd, 1);
	}
}

TEST_F(deferred, cancelling_a_poll_that_was_woken_as_it_was_armed)
{
	struct ring *ring = &self->ring;

	OBSERVATION();
	ASSERT_EQ(0, fickle_set(self->source.dev, FICKLE_SET_POLL,
				PREMISE(FICKLE_POLL_EARLY, FICKLE_POLL_STATE)));
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	ring_poll(ring, 1, self->source.fd, POLLIN);
	for (int tag = 2; tag <= 3; tag++)
		ring_cancel(ring, tag, 1)->cancel_flags =
			IORING_ASYNC_CANCEL_ALL;
	ASSERT_EQ(3, submit_only(ring));
	OBSERVE_RESULT("first", ring_result(ring, 2));
	OBSERVE_RESULT("second", ring_result(ring, 3));
	OBSERVE_RESULT("poll", ring_result(ring, 1));
}

TEST_F(deferred, a_multishot_poll_outlives_a_flood_of_wake_ups)
{
	struct ring *ring = &self->ring;

	PROMISE("io_uring_prep_poll_multishot(3)");
	ring_poll(ring, 1, self->source.fd, POLLIN)->len =
		PREMISE(IORING_POLL_ADD_MULTI, 0);
	ASSERT_EQ(1, ring_submit(ring));
	for (int count = MANY; count; count = count == MANY) {
		for (int i = 0; i < count; i++)
			ASSERT_EQ(0, source_feed(&self->source, "a"));
		EXPECT_EQ(IORING_CQE_F_MORE, ring_await(ring, 1).flags);
		EXPECT_GT(RING_ENTRIES, ring_ready(ring));
		while (ring_ready(ring))
			ring_next(ring);
	}
}

/* Each attempt to read as "r" and its result, and each question to the driver as "p". */
static void observe_attempts(const char *key, struct fickle_dev *dev)
{
	struct fickle_event event;
	uint64_t cursor = 0;
	char all[512] = "";

	while (fickle_trace(dev, &cursor, &event, 1) == 1)
		if (event.op == FICKLE_OP_READ)
			sprintf(strchr(all, '\0'), " r%s",
				contract_result(event.result));
		else if (event.op == FICKLE_OP_POLL)
			strcat(all, " p");
	OBSERVE(key, "%s", *all ? all + 1 : "nothing");
	fickle_set(dev, FICKLE_SET_TRACE_EVENTS, 32);
}

/* If one of two merged wake-ups was about the end, a single read is not enough. */
TEST_F(deferred, attempts_of_a_multishot_read)
{
	static const struct {
		const char *key;
		unsigned int copies, raise;
	} cases[] = { { "alone", 0, 0 },
		      { "merged", 1, 0 },
		      { "merged_with_rdhup", 1, POLLRDHUP },
		      { "merged_with_hup", 1, POLLHUP } };
	struct fickle_dev *dev = self->source.dev;
	struct ring *ring = &self->ring;
	struct pool pool;

	OBSERVATION();
	REQUIRE(ring_has_op(ring, RING_OP_READ_MULTISHOT),
		"no IORING_OP_READ_MULTISHOT");
	ASSERT_EQ(0, pool_open(&pool, ring, true));
	pool_read(&pool, 1, RING_OP_READ_MULTISHOT, self->source.fd);
	ASSERT_EQ(0, pool_provide(&pool, 0));
	ASSERT_EQ(1, ring_submit(ring));
	observe_attempts("armed", dev);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fickle_step step = { .flags = FICKLE_STEP_MASK,
					    .buf = (uintptr_t) "ab",
					    .length = PREMISE(1, 2),
					    .raise = cases[i].raise };

		ASSERT_EQ(0, pool_provide(&pool, (i + 1) % POOL_BUFFERS));
		fickle_set(dev, FICKLE_SET_DUPLICATE_WAKES, cases[i].copies);
		ASSERT_EQ(0, fickle_take_step(dev, &step));
		ASSERT_LT(0, ring_result(ring, 1));
		observe_attempts(cases[i].key, dev);
	}
}

/* It has tried a short buffer in vain, and given that back. Another read takes it. */
TEST_F(deferred, a_multishot_read_fills_each_buffer_to_its_own_length)
{
	struct ring *ring = &self->ring;
	struct source other;
	struct pool pool;

	PROMISE("io_uring_prep_read_multishot(3)");
	REQUIRE(ring_has_op(ring, RING_OP_READ_MULTISHOT),
		"no IORING_OP_READ_MULTISHOT");
	ASSERT_EQ(0, source_open(&other, SOURCE_STREAM));
	ASSERT_EQ(0, pool_open(&pool, ring, true));
	ASSERT_EQ(0, pool_provide(&pool, 0) ?: pool_provide(&pool, 1));
	pool.mapped->bufs[PREMISE(0, 1)].len = 1;
	pool_read(&pool, 1, RING_OP_READ_MULTISHOT, self->source.fd);
	pool_read(&pool, 2, IORING_OP_READ, other.fd);
	ASSERT_EQ(0, source_feed(&other, "a"));
	ASSERT_EQ(2, ring_submit(ring));
	ASSERT_EQ(1, ring_result(ring, 2));
	ASSERT_EQ(0, source_feed(&self->source, "abc"));
	EXPECT_EQ(3, ring_result(ring, 1));

	ASSERT_EQ(0, pool_provide(&pool, 2) ?: pool_provide(&pool, 3));
	pool.mapped->bufs[2].len = 1;
	ASSERT_EQ(0, source_feed(&self->source, "abc"));
	EXPECT_EQ(1, ring_result(ring, 1));
	EXPECT_EQ(2, ring_result(ring, 1));
}

static FIXTURE_DATA(deferred) * waiter;

/* Returns how many CQEs the first of two events has brought. */
static int send_two_events(int unused)
{
	int posted;

	await_sleep(getppid());
	source_feed(&waiter->source, "a");
	await_sleep(getppid());
	posted = io_uring_cq_ready(&waiter->ring.uring);
	fickle_take_step(waiter->source.dev,
			 &(struct fickle_step){ .flags = FICKLE_STEP_END });
	return posted;
}

/* An exclusive poll has taken the wake-up from all others, so it should not sit on it. */
TEST_F(deferred, what_wakes_a_thread_that_wants_two_completions)
{
	struct ring *ring = &self->ring;

	OBSERVATION();
	waiter = self;
	for (int exclusive = 0; exclusive < 2; exclusive++) {
		pid_t sender;

		ASSERT_EQ(0, source_open(&self->source, SOURCE_STREAM));
		ring_poll(ring, 1, self->source.fd,
			  PREMISE(POLLIN, POLLRDHUP) |
				  (exclusive ? EPOLLEXCLUSIVE : 0));
		ring_poll(ring, 2, self->source.fd, POLLRDHUP);
		ASSERT_EQ(2, ring_submit(ring));
		sender = aside_start(send_two_events, -1);
		io_uring_enter(ring->uring.ring_fd, 0, 2,
			       IORING_ENTER_GETEVENTS, NULL);
		OBSERVE_RESULT(exclusive ? "exclusive" : "plain",
			       aside_result(sender));
		ring_next(ring);
		ring_next(ring);
	}
}

TEST(rings_that_one_connection_wakes_among_those_that_accept)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int listener = socket(AF_UNIX, SOCK_STREAM, 0), woken = 0;
	socklen_t size = sizeof(address);
	struct ring rings[3] = {};

	OBSERVATION();
	/* With no name, the kernel makes one up. */
	ASSERT_EQ(0, bind(listener, (void *)&address, sizeof(sa_family_t)));
	ASSERT_EQ(0, getsockname(listener, (void *)&address, &size));
	ASSERT_EQ(0, listen(listener, 1));
	for (size_t i = 0; i < ARRAY_SIZE(rings); i++) {
		OPEN_RING(&rings[i], IORING_SETUP_SINGLE_ISSUER |
					     IORING_SETUP_DEFER_TASKRUN |
					     IORING_SETUP_TASKRUN_FLAG);
		if (PREMISE(true, false))
			ring_prep(&rings[i], 1, IORING_OP_ACCEPT, listener,
				  NULL, 0, 0);
		else
			ring_poll(&rings[i], 1, listener, POLLIN);
		ASSERT_EQ(1, submit_only(&rings[i]));
	}
	ASSERT_EQ(0, connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address,
			     size));
	for (size_t i = 0; i < ARRAY_SIZE(rings); i++)
		woken += ring_sq_flag(&rings[i], IORING_SQ_TASKRUN);
	OBSERVE_RESULT("woken", woken);
}

TEST_HARNESS_MAIN
