// SPDX-License-Identifier: GPL-2.0-only
/* Poll requests: arming, updating and removing them, by each way of issuing one. */
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "channel.h"
#include "contract.h"
#include "lib/source.h"

/* The stream keeps readers and writers on two wait queues, as a terminal does. */
FIXTURE(poll)
{
	struct ring ring;
	struct channel c;
};

FIXTURE_VARIANT(poll)
{
	unsigned int ring_flags, sqe_flags;
};

FIXTURE_VARIANT_ADD(poll, inline){ 0, 0 };
FIXTURE_VARIANT_ADD(poll, single_issuer){ IORING_SETUP_SINGLE_ISSUER, 0 };
FIXTURE_VARIANT_ADD(poll, worker){ 0, IOSQE_ASYNC };

FIXTURE_SETUP(poll)
{
	OPEN_RING(&self->ring, variant->ring_flags);
	channel_open(&self->c, CHANNEL_SOCKET, false);
	ASSERT_EQ(0, fickle_set(self->c.dev, FICKLE_SET_WAIT_QUEUES, 2));
}

FIXTURE_TEARDOWN(poll)
{
	ring_close(&self->ring);
}

#define START(tag, events, flags_, poll_flags)                           \
	do {                                                             \
		struct io_uring_sqe *sqe_ =                              \
			ring_poll(&self->ring, tag, self->c.in, events); \
                                                                         \
		sqe_->flags = variant->sqe_flags | (flags_);             \
		sqe_->len = (poll_flags);                                \
		if ((flags_)&IOSQE_IO_LINK)                              \
			ring_nop(&self->ring, 99);                       \
		ASSERT_LE(1, ring_submit(&self->ring));                  \
		ASSERT_TRUE(workers_settle());                           \
	} while (0)

/* Makes IORING_OP_POLL_REMOVE for the request @victim, and returns its result. */
static int update(struct ring *ring, uint64_t victim, unsigned int flags,
		  uint64_t new_tag, unsigned int events)
{
	struct io_uring_sqe *sqe = ring_prep(ring, 50, IORING_OP_POLL_REMOVE,
					     -1, NULL, flags, new_tag);

	sqe->addr = victim;
	sqe->poll32_events = events;
	ring_submit(ring);
	return ring_result(ring, 50);
}

TEST_F(poll, completes_once_with_what_is_ready_now_or_later)
{
	struct ring_cqe cqe;

	PROMISE("io_uring_enter(2)");
	START(1, POLLIN | POLLOUT, 0, 0);
	cqe = ring_await(&self->ring, 1);
	EXPECT_EQ(POLLOUT, cqe.res);
	EXPECT_EQ(0, cqe.flags);
	EXPECT_TRUE(nobody_polls(&self->c));

	channel_fill(&self->c);
	for (int event = POLLOUT; event;
	     event = event == POLLOUT ? POLLIN : 0) {
		START(2, event | POLLPRI, IOSQE_IO_LINK, 0);
		EXPECT_EQ(0, ring_ready(&self->ring));
		if (event == POLLOUT)
			channel_empty(&self->c);
		else if (PREMISE(true, false))
			channel_arrive(&self->c, 1);
		EXPECT_EQ(event, ring_result(&self->ring, 2));
		EXPECT_EQ(0, ring_result(&self->ring, 99));
		EXPECT_TRUE(nobody_polls(&self->c));
	}
	channel_arrive(&self->c, 1);
	EXPECT_EQ(0, ring_ready(&self->ring));
	EXPECT_EQ(-ENOENT, update(&self->ring, 2, 0, 0, 0));
}

TEST_F(poll, multishot_reports_what_was_ready_and_then_each_arrival)
{
	PROMISE("io_uring_enter(2)");
	channel_arrive(&self->c, 1);
	START(1, POLLIN, 0, PREMISE(IORING_POLL_ADD_MULTI, 0));
	for (int i = 0; i < 3; i++) {
		struct ring_cqe cqe = ring_await(&self->ring, 1);

		EXPECT_EQ(POLLIN, cqe.res);
		EXPECT_EQ(IORING_CQE_F_MORE, cqe.flags);
		take(self->c.in, 1);
		channel_arrive(&self->c, 1);
	}
}

TEST_F(poll, removing_one_cancels_it_and_its_link)
{
	PROMISE("io_uring_enter(2)");
	START(1, POLLIN, IOSQE_IO_LINK, 0);
	START(2, POLLIN, 0, 0);
	EXPECT_EQ(0, update(&self->ring, PREMISE(1, 3), 0, 0, 0));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 1));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 99));
	EXPECT_EQ(-ENOENT, update(&self->ring, 1, 0, 0, 0));
	channel_arrive(&self->c, 1);
	EXPECT_EQ(POLLIN, ring_result(&self->ring, 2));
	EXPECT_TRUE(nobody_polls(&self->c));
}

TEST_F(poll, cancelling_one_cancels_its_link)
{
	PROMISE("io_uring_prep_cancel(3)");
	START(1, POLLIN, IOSQE_IO_LINK, 0);
	ring_cancel(&self->ring, 2, PREMISE(1, 3));
	ASSERT_EQ(1, ring_submit(&self->ring));
	EXPECT_EQ(0, ring_result(&self->ring, 2));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 1));
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 99));
	EXPECT_TRUE(nobody_polls(&self->c));
}

TEST_F(poll, an_update_changes_its_tag_and_its_events)
{
	struct ring *ring = &self->ring;

	PROMISE("io_uring_enter(2)");
	START(1, POLLPRI, 0, 0);
	EXPECT_EQ(0, update(ring, 1, IORING_POLL_UPDATE_USER_DATA, 2, 0));
	EXPECT_EQ(0, update(ring, 2,
			    IORING_POLL_UPDATE_EVENTS | IORING_POLL_ADD_MULTI,
			    0, PREMISE(POLLIN, POLLPRI)));
	EXPECT_EQ(0, ring_ready(ring));
	channel_arrive(&self->c, 1);
	EXPECT_EQ(POLLIN, ring_result(ring, 2));
	EXPECT_TRUE(nobody_polls(&self->c));
}

TEST_F(poll, an_update_to_what_is_ready)
{
	OBSERVATION();
	START(1, POLLIN, IOSQE_IO_LINK, 0);
	OBSERVE_RESULT("update",
		       update(&self->ring, 1, IORING_POLL_UPDATE_EVENTS, 0,
			      PREMISE(POLLOUT, POLLIN)));
	OBSERVE_RESULT("poll", ring_result(&self->ring, 1));
	OBSERVE_RESULT("link", ring_result(&self->ring, 99));
}

TEST_F(poll, multishot_when_the_cq_overflows)
{
	struct ring_cqe cqe = {};

	OBSERVATION();
	START(1, POLLIN, 0, IORING_POLL_ADD_MULTI);
	for (int i = 0; i < PREMISE(2 * RING_ENTRIES + 2, 1); i++) {
		channel_arrive(&self->c, 1);
		take(self->c.in, 1);
	}
	while (ring_ready(&self->ring) > 0)
		cqe = ring_next(&self->ring);
	OBSERVE("last", "%s%s", contract_result(cqe.res),
		cqe.flags & IORING_CQE_F_MORE ? " and more" : " and ends");
}

TEST(what_poll_requests_refuse)
{
	struct io_uring_sqe *sqe;
	struct ring ring = {};
	int idle = eventfd(0, 0);
	uint64_t count;

	OBSERVATION();
	OPEN_RING(&ring, 0);
	ring_read(&ring, 1, idle, &count, sizeof(count), 0);
	ring_poll(&ring, 2, idle, POLLIN);
	OBSERVE_RESULT("removing_a_read",
		       update(&ring, PREMISE(1, 2), 0, 0, 0));
	OBSERVE_RESULT("unknown_flag", update(&ring, 2, 1 << 20, 0, 0));
	OBSERVE_RESULT("unasked_tag", update(&ring, 2, 0, 3, 0));
	OBSERVE_RESULT("unasked_events", update(&ring, 2, 0, 0, POLLIN));
	ring_prep(&ring, 3, IORING_OP_POLL_REMOVE, -1, NULL, 0, 0)->flags =
		IOSQE_IO_LINK;
	ring_nop(&ring, 4);
	ring_poll(&ring, 5, fileno(tmpfile()), POLLIN);
	sqe = ring_poll(&ring, 6, idle, POLLIN);
	sqe->len = IORING_POLL_ADD_MULTI;
	sqe->flags = IOSQE_CQE_SKIP_SUCCESS;
	ring_submit(&ring);
	OBSERVE_RESULT("link_of_a_failed_removal", ring_result(&ring, 4));
	OBSERVE_RESULT("regular_file", ring_result(&ring, 5));
	OBSERVE_RESULT("silent_multishot", ring_result(&ring, 6));
}

/* Each CQE of @ring makes @fd ready, and so would wake the poll again. */
static void observe_own_wake_up(struct __test_metadata *_metadata,
				struct ring *ring, int fd)
{
	struct ring_cqe cqe;

	ring_poll(ring, 1, fd, POLLIN)->len = IORING_POLL_ADD_MULTI;
	ASSERT_EQ(1, ring_submit(ring));
	ring_nop(ring, 2);
	ASSERT_EQ(1, ring_submit(ring));
	cqe = ring_await(ring, 1);
	OBSERVE_RESULT("poll", cqe.res);
	OBSERVE_BOOL("more", cqe.flags & IORING_CQE_F_MORE);
}

TEST(multishot_poll_of_its_own_ring)
{
	struct ring ring = {};

	OBSERVATION();
	OPEN_RING(&ring, 0);
	observe_own_wake_up(_metadata, &ring,
			    PREMISE(ring.uring.ring_fd, eventfd(1, 0)));
}

TEST(requests_that_exclusive_wakes)
{
	struct ring ring = {};
	int counter = eventfd(0, 0);

	OBSERVATION();
	OPEN_RING(&ring, 0);
	for (int tag = 0; tag < 3; tag++)
		ring_poll(&ring, tag, counter,
			  POLLIN | PREMISE(EPOLLEXCLUSIVE, 0));
	ASSERT_EQ(3, ring_submit(&ring));
	ASSERT_EQ(0, eventfd_write(counter, 1));
	OBSERVE("woken", "%u of 3", ring_ready(&ring));
}

/* Without a key, or once two have merged, the kernel must ask the file again. */
TEST_F(poll, multishot_after_wake_ups_that_say_nothing_or_too_much)
{
	static const struct {
		const char *key;
		unsigned int keyed, copies, raise;
	} cases[] = {
		{ "unkeyed_for_nothing", 0, 0, 0 },
		{ "unkeyed", 0, 0, POLLIN },
		{ "keyed_for_nothing", 1, 0, 0 },
		{ "merged_for_nothing", 1, 1, 0 },
		{ "merged", 1, 1, POLLIN | POLLRDHUP },
	};

	OBSERVATION();
	START(1, PREMISE(POLLIN, POLLPRI), 0, IORING_POLL_ADD_MULTI);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct fickle_step step = { .flags = FICKLE_STEP_MASK,
					    .raise = cases[i].raise,
					    .wake = POLLIN };
		char all[64] = "";

		fickle_set(self->c.dev, FICKLE_SET_KEYED_WAKE, cases[i].keyed);
		fickle_set(self->c.dev, FICKLE_SET_DUPLICATE_WAKES,
			   cases[i].copies);
		ASSERT_EQ(0, fickle_take_step(self->c.dev, &step));
		for (int n = 0; n < 4 && ring_ready(&self->ring); n++) {
			struct ring_cqe cqe = ring_next(&self->ring);

			sprintf(strchr(all, '\0'), " %#x%s", cqe.res,
				cqe.flags & IORING_CQE_F_MORE ? "+" : "");
		}
		OBSERVE(cases[i].key, "%s", *all ? all + 1 : "nothing");
	}
}

TEST_F(poll, an_update_replaces_the_events_but_not_the_rest)
{
	struct ring_cqe cqe;

	OBSERVATION();
	START(1, POLLIN, 0, IORING_POLL_ADD_MULTI);
	OBSERVE_RESULT("update",
		       update(&self->ring, 1, IORING_POLL_UPDATE_EVENTS, 0,
			      PREMISE(POLLPRI, POLLIN)));
	channel_arrive(&self->c, 1);
	OBSERVE_RESULT("old_events", ring_ready(&self->ring));
	channel_hang_up(&self->c);
	cqe = ring_await(&self->ring, 1);
	OBSERVE("hang_up", "%#x%s", cqe.res,
		cqe.flags & IORING_CQE_F_MORE ? " and more" : "");
	OBSERVE_RESULT("removal", update(&self->ring, 1, 0, 0, 0));
	EXPECT_TRUE(nobody_polls(&self->c));
}

TEST_F(poll, an_update_that_asks_for_multishot)
{
	struct ring_cqe cqe;

	OBSERVATION();
	START(1, POLLPRI, 0, 0);
	OBSERVE_RESULT("update",
		       update(&self->ring, 1,
			      IORING_POLL_UPDATE_EVENTS | IORING_POLL_ADD_MULTI,
			      0, PREMISE(POLLIN, POLLOUT)));
	channel_arrive(&self->c, 1);
	cqe = ring_await(&self->ring, 1);
	OBSERVE("poll", "%#x%s", cqe.res,
		cqe.flags & IORING_CQE_F_MORE ? " and more" : "");
}

TEST(multishot_poll_of_an_instance_that_watches_its_ring)
{
	struct ring ring = {};

	OBSERVATION();
	OPEN_RING(&ring, 0);
	observe_own_wake_up(_metadata, &ring,
			    epoll_on(PREMISE(ring.uring.ring_fd, eventfd(1, 0)),
				     EPOLLIN));
}

static void observe_questions(const char *key, struct ring *ring,
			      struct channel *c)
{
	unsigned int ready;

	ring_submit(ring);
	workers_settle();
	ready = ring_ready(ring);
	OBSERVE(key, "%u CQEs, %d pollers, asked%s", ready,
		(int)fickle_stat(c->dev, FICKLE_STAT_POLLERS),
		polls_traced(c->dev));
	while (ready--)
		ring_next(ring);
	fickle_set(c->dev, FICKLE_SET_TRACE_EVENTS, 16);
}

TEST_F(poll, what_the_driver_is_asked)
{
	struct channel *c = &self->c;
	struct ring *ring = &self->ring;
	char byte;

	OBSERVATION();
	ASSERT_EQ(0, fickle_set(c->dev, FICKLE_SET_TRACE_EVENTS, 16));
	START(1, PREMISE(POLLIN, POLLPRI), 0, 0);
	observe_questions("armed", ring, c);
	fickle_wake_up(c->dev, POLLOUT);
	observe_questions("woken_for_room", ring, c);
	channel_arrive(c, 1);
	observe_questions("woken", ring, c);
	START(2, POLLIN, 0, IORING_POLL_ADD_MULTI);
	observe_questions("ready", ring, c);
	ring_cancel(ring, 3, 2)->flags = variant->sqe_flags;
	observe_questions("cancelled", ring, c);
	channel_fill(c);
	ring_write(ring, 4, c->out, &byte, 1, 0);
	observe_questions("write", ring, c);
	fickle_wake_up(c->dev, POLLIN);
	observe_questions("write_woken_for_input", ring, c);
	fickle_wake_up(c->dev, POLLERR);
	observe_questions("write_woken_for_an_error", ring, c);
}

/* A file whose driver joins no wait queue can only be ready now, or never. */
TEST_F(poll, of_a_file_without_a_wait_queue)
{
	OBSERVATION();
	self->c.in = fileno(tmpfile());
	START(1, PREMISE(POLLIN, POLLPRI), 0, 0);
	OBSERVE_RESULT("ready", ring_result(&self->ring, 1));
	START(2, POLLPRI, 0, 0);
	OBSERVE_RESULT("never", ring_result(&self->ring, 2));
}

TEST_HARNESS_MAIN
