// SPDX-License-Identifier: GPL-2.0-only
/* The interest list: what keeps an item alive, nesting, and taking turns. */
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include "fixture.h"
#include "module.h"

#define CROWD 5
#define DEEPEST 16

static void close_near_end(struct channel *channel)
{
	close(channel->in);
	if (channel->out == channel->in)
		channel->out = -1;
	channel->in = -1;
}

TEST_F(ready, closed_descriptor_reports_while_a_dup_lives)
{
	int fd = self->c.in;
	int epoll = epoll_on(fd, EPOLLIN);
	struct epoll_event event = {};

	PROMISE("epoll(7) and epoll_ctl(2)");
	ASSERT_LE(0, dup(PREMISE(fd, STDERR_FILENO)));
	channel_arrive(&self->c, 1);
	close_near_end(&self->c);
	EXPECT_EQ(1, epoll_wait(epoll, &event, 1, 0));
	EXPECT_EQ(fd, event.data.fd);
	EXPECT_EQ(-EBADF, epoll_change(epoll, EPOLL_CTL_DEL, fd, 0));
}

TEST_F(ready, last_close_removes_the_item)
{
	int epoll = epoll_on(self->c.in, EPOLLIN);

	PROMISE("epoll(7)");
	ASSERT_LE(0, dup(PREMISE(STDERR_FILENO, self->c.in)));
	channel_arrive(&self->c, 1);
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	close_near_end(&self->c);
	EXPECT_EQ(NO_EVENT, event_now(epoll));
}

TEST_F(ready, dup_is_an_item_of_its_own)
{
	int epoll = epoll_on(self->c.in, EPOLLIN);
	int copy = PREMISE(dup(self->c.in), self->c.in);
	struct epoll_event events[3];

	PROMISE("epoll(7)");
	EXPECT_EQ(0, epoll_change(epoll, EPOLL_CTL_ADD, copy, EPOLLIN));
	EXPECT_EQ(-EEXIST, epoll_change(epoll, EPOLL_CTL_ADD, copy, EPOLLIN));
	channel_arrive(&self->c, 1);
	EXPECT_EQ(2, epoll_wait(epoll, events, 3, 0));
}

TEST_F(ready, del_drops_an_event_that_was_due)
{
	int epoll = epoll_on(self->c.in, EPOLLIN);

	PROMISE("epoll_ctl(2)");
	channel_arrive(&self->c, 1);
	EXPECT_EQ(0, epoll_change(epoll, PREMISE(EPOLL_CTL_DEL, EPOLL_CTL_MOD),
				  self->c.in, EPOLLIN));
	EXPECT_EQ(NO_EVENT, event_now(epoll));
}

TEST_F(ready, nested_instance_is_readable_while_it_has_events)
{
	int inner = epoll_on(self->c.in, EPOLLIN);
	int outer = epoll_on(inner, EPOLLIN);

	PROMISE("epoll(7)");
	EXPECT_EQ(NO_EVENT, event_now(outer));
	ARRIVE_UNLESS_BROKEN(&self->c, 1);
	EXPECT_EQ(EPOLLIN, event_now(outer));
	EXPECT_EQ(POLLIN, ready_now(inner, POLLIN));
	EXPECT_EQ(EPOLLIN, event_now(inner));
	take(self->c.in, 1);
	EXPECT_EQ(NO_EVENT, event_now(outer));
}

TEST_F(ready, arrival_wakes_a_waiter_through_a_nested_instance)
{
	int outer = epoll_on(epoll_on(self->c.in, EPOLLIN), EPOLLIN);
	pid_t waiter = aside_start(event_soon, outer);

	PROMISE("epoll(7)");
	ASSERT_TRUE(await_sleep(waiter));
	ARRIVE_UNLESS_BROKEN(&self->c, 1);
	EXPECT_EQ(EPOLLIN, aside_result(waiter));
}

TEST(nesting_refuses_a_circle)
{
	int inner = epoll_create1(0);
	int outer = epoll_on(PREMISE(inner, epoll_create1(0)), EPOLLIN);

	PROMISE("epoll_ctl(2)");
	EXPECT_EQ(-ELOOP, epoll_change(inner, EPOLL_CTL_ADD, outer, EPOLLIN));
	EXPECT_EQ(-EINVAL, epoll_change(inner, EPOLL_CTL_ADD, inner, EPOLLIN));
}

TEST(nesting_depth)
{
	int top = epoll_create1(0), depth = 1;

	OBSERVATION();
	while (depth < DEEPEST) {
		top = epoll_on(PREMISE(top, epoll_create1(0)), EPOLLIN);
		if (top < 0)
			break;
		depth++;
	}
	OBSERVE("instances", "%d", depth);
	OBSERVE_RESULT("refusal", top < 0 ? top : 0);
}

TEST_F(ready, small_maxevents_gives_each_item_its_turn)
{
	struct channel crowd[CROWD];
	int epoll = epoll_create1(0);
	int turns[FD_SETSIZE] = {};

	PROMISE("epoll_wait(2)");
	for (int i = 0; i < CROWD; i++) {
		channel_open(&crowd[i], variant->kind, variant->real);
		ASSERT_EQ(0, epoll_change(epoll, EPOLL_CTL_ADD, crowd[i].in,
					  EPOLLIN));
		if (i || PREMISE(true, false))
			channel_arrive(&crowd[i], 1);
	}
	for (int i = 0; i < CROWD; i++) {
		struct epoll_event events[2];

		EXPECT_EQ(2, epoll_wait(epoll, events, 2, 0));
		turns[events[0].data.fd]++;
		turns[events[1].data.fd]++;
	}
	for (int i = 0; i < CROWD; i++) {
		EXPECT_EQ(2, turns[crowd[i].in]);
		channel_close(&crowd[i]);
	}
}

TEST(an_event_has_all_of_the_latest_data)
{
	struct epoll_event event = { EPOLLOUT, { .u64 = 0xfedcba9876543210 } };
	int epoll = epoll_create1(0), fd = eventfd(0, 0);

	PROMISE("epoll_wait(2)");
	for (int i = 0; i < 2; i++) {
		struct epoll_event got = {};

		ASSERT_EQ(0, epoll_ctl(epoll, i ? EPOLL_CTL_MOD : EPOLL_CTL_ADD,
				       fd, &event));
		EXPECT_EQ(1, epoll_wait(epoll, &got, 1, 0));
		EXPECT_EQ(event.data.u64, PREMISE(got.data.u64, got.data.u32));
		event.data.u64 = ~event.data.u64;
	}
}

/* A stream can count who is on its wait queues. */
TEST(an_item_leaves_its_wait_queues_however_it_ends)
{
	struct channel c;

	OBSERVATION();
	channel_open(&c, CHANNEL_SOCKET, false);
	ASSERT_EQ(0, fickle_set(c.dev, FICKLE_SET_WAIT_QUEUES, 2));
	for (int way = 0; way < 3; way++) {
		static const char *const keys[] = { "deleted", "file_closed",
						    "instance_closed" };
		int fd = fickle_open(c.dev, O_RDWR);
		int epoll = epoll_on(fd, EPOLLIN | EPOLLOUT);

		if (PREMISE(true, false))
			ASSERT_EQ(0, way ? close(way == 1 ? fd : epoll) :
					   epoll_change(epoll, EPOLL_CTL_DEL,
							fd, 0));
		OBSERVE_RESULT(keys[way],
			       fickle_stat(c.dev, FICKLE_STAT_POLLERS));
	}
}

static int signals;

static int watch_own_signals(int epoll)
{
	return epoll_change(epoll, EPOLL_CTL_ADD, signals, EPOLLIN);
}

/* A signalfd's wait queue belongs to the process that polled it, and goes with it. */
TEST(an_item_outlives_its_wait_queue)
{
	int epoll = epoll_create1(0);

	OBSERVATION();
	signals = signalfd(-1, &(sigset_t){}, 0);
	ASSERT_EQ(0, aside_result(aside_start(PREMISE(watch_own_signals, close),
					      epoll)));
	OBSERVE_RESULT("wait", event_now(epoll));
	OBSERVE_RESULT("delete",
		       epoll_change(epoll, EPOLL_CTL_DEL, signals, 0));
}

/* The limit counts a user's items, so this test takes a user who has none. */
static int add_past_the_limit(int fd)
{
	int epolls[3], added = 0;

	if (setuid(54321))
		return -errno;
	for (int round = 0; round < 4; round++) {
		int copy = eventfd(0, 0);

		for (int i = 0; i < 3; i++) {
			epolls[i] = epoll_create1(0);
			added += !epoll_change(epolls[i], EPOLL_CTL_ADD, copy,
					       EPOLLIN);
		}
		for (int i = 0; i < 3 && PREMISE(true, false); i++)
			if (round == 0)
				epoll_change(epolls[i], EPOLL_CTL_DEL, copy, 0);
			else
				close(round == 1 ? copy : epolls[i]);
	}
	return added;
}

TEST(an_item_that_ends_no_longer_counts_against_its_user)
{
	const char *path = "/proc/sys/fs/epoll/max_user_watches";
	FILE *knob = fopen(path, "r");
	long limit;

	PROMISE("epoll(7)");
	ASSERT_TRUE(knob && fscanf(knob, "%ld", &limit) == 1);
	ASSERT_EQ(0, knob_set(path, "2"));
	EXPECT_EQ(8, aside_result(aside_start(add_past_the_limit, -1)));
	ASSERT_EQ(0, knob_set(path, "%ld", limit));
}

static int chain_over(int fd, int length)
{
	while (length--)
		fd = epoll_on(fd, EPOLLIN);
	return fd;
}

/* The kernel holds the files below an instance while it checks how deep they lie. */
TEST(nesting_does_not_keep_a_file_open)
{
	PROMISE("epoll(7)");
	for (int nested_first = 0; nested_first < 2; nested_first++) {
		int inner = epoll_create1(0), ends[2];

		ASSERT_EQ(0, pipe(ends));
		if (nested_first)
			ASSERT_LE(0, chain_over(inner, 1));
		ASSERT_EQ(0, epoll_change(inner, EPOLL_CTL_ADD, ends[1],
					  EPOLLOUT));
		if (!nested_first)
			ASSERT_LE(0, chain_over(inner, 1));
		ASSERT_EQ(0, PREMISE(close(ends[1]), 0));
		EXPECT_EQ(POLLHUP, ready_now(ends[0], POLLIN));
	}
}

/* The top one reaches the bottom by a short way and a long one, in either order. */
TEST(nesting_refuses_a_circle_by_any_branch)
{
	int top = epoll_create1(0), branches[3];

	PROMISE("epoll_ctl(2)");
	for (size_t i = 0; i < ARRAY_SIZE(branches); i++) {
		branches[i] = epoll_create1(0);
		ASSERT_EQ(0,
			  epoll_change(top, EPOLL_CTL_ADD,
				       PREMISE(branches[i], epoll_create1(0)),
				       EPOLLIN));
	}
	for (size_t i = 0; i < ARRAY_SIZE(branches); i++)
		EXPECT_EQ(-ELOOP, epoll_change(branches[i], EPOLL_CTL_ADD, top,
					       EPOLLIN));
}

TEST(nesting_depth_by_two_ways)
{
	OBSERVATION();
	for (int long_first = 0; long_first < 2; long_first++) {
		int bottom = chain_over(epoll_create1(0), 1), above = 0;
		int top = epoll_create1(0),
		    way = chain_over(bottom, PREMISE(1, 2));

		epoll_change(top, EPOLL_CTL_ADD, long_first ? way : bottom,
			     EPOLLIN);
		epoll_change(top, EPOLL_CTL_ADD, long_first ? bottom : way,
			     EPOLLIN);
		while (above < DEEPEST && (top = epoll_on(top, EPOLLIN)) >= 0)
			above++;
		OBSERVE(long_first ? "long_first" : "short_first", "%d more",
			above);
	}
}

TEST_HARNESS_MAIN
