// SPDX-License-Identifier: GPL-2.0-only
/* When epoll reports: level, edge, EPOLLONESHOT and EPOLLEXCLUSIVE. */
#include "fixture.h"

#define WAITERS 3

TEST_F(ready, level_triggered_input_is_reported_until_it_is_all_read)
{
	int epoll = epoll_on(self->c.in, EPOLLIN | PREMISE(0, EPOLLET));

	PROMISE("epoll(7)");
	channel_arrive(&self->c, 100);
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	ASSERT_EQ(10, take(self->c.in, 10));
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	ASSERT_EQ(90, take(self->c.in, 100));
	EXPECT_EQ(NO_EVENT, event_now(epoll));
}

TEST_F(ready, edge_triggered_partial_read_is_not_reported_again)
{
	int epoll = epoll_on(self->c.in, EPOLLIN | PREMISE(EPOLLET, 0));

	PROMISE("epoll(7)");
	channel_arrive(&self->c, 100);
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	ASSERT_EQ(10, take(self->c.in, 10));
	EXPECT_EQ(NO_EVENT, event_now(epoll));
}

TEST_F(ready, edge_triggered_arrival_after_eagain_is_reported)
{
	int epoll = epoll_on(self->c.in, EPOLLIN | EPOLLET);

	PROMISE("epoll(7)");
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(-EAGAIN, take(self->c.in, 1));
		ARRIVE_UNLESS_BROKEN(&self->c, 1);
		EXPECT_EQ(EPOLLIN, event_now(epoll));
		take(self->c.in, 1);
	}
}

TEST_F(ready, edge_triggered_room_after_eagain_is_reported)
{
	int epoll = epoll_on(self->c.out, EPOLLOUT | EPOLLET);

	PROMISE("epoll(7)");
	channel_fill(&self->c);
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	if (PREMISE(true, false))
		channel_empty(&self->c);
	EXPECT_EQ(EPOLLOUT, event_now(epoll));
	EXPECT_EQ(NO_EVENT, event_now(epoll));
}

/* Pipes have gone both ways on this. */
TEST_F(ready, edge_triggered_arrival_behind_unread_input)
{
	int epoll = epoll_on(self->c.in, EPOLLIN | EPOLLET);

	OBSERVATION();
	channel_arrive(&self->c, 1);
	ASSERT_EQ(EPOLLIN, event_now(epoll));
	ARRIVE_UNLESS_BROKEN(&self->c, 1);
	OBSERVE_BOOL("reported", event_now(epoll) == EPOLLIN);
}

TEST_F(ready, edge_triggered_item_added_while_ready)
{
	OBSERVATION();
	ARRIVE_UNLESS_BROKEN(&self->c, 1);
	OBSERVE_BOOL("reported",
		     event_now(epoll_on(self->c.in, EPOLLIN | EPOLLET)) ==
			     EPOLLIN);
}

TEST_F(ready, input_that_is_read_before_the_wait)
{
	int epoll = epoll_on(self->c.in, EPOLLIN | EPOLLET);

	OBSERVATION();
	channel_arrive(&self->c, 2);
	ASSERT_LT(0, take(self->c.in, PREMISE(2, 1)));
	OBSERVE_BOOL("reported", event_now(epoll) == EPOLLIN);
}

TEST_F(ready, oneshot_is_silent_until_mod_rearms_it)
{
	unsigned int events = EPOLLIN | PREMISE(EPOLLONESHOT, 0);
	int epoll = epoll_on(self->c.in, events);

	PROMISE("epoll_ctl(2)");
	channel_arrive(&self->c, 1);
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	channel_arrive(&self->c, 1);
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	EXPECT_EQ(-EEXIST,
		  epoll_change(epoll, EPOLL_CTL_ADD, self->c.in, events));
	EXPECT_EQ(0, epoll_change(epoll, EPOLL_CTL_MOD, self->c.in, events));
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	EXPECT_EQ(NO_EVENT, event_now(epoll));
}

TEST_F(ready, spent_oneshot_does_not_even_report_hup)
{
	int epoll = epoll_on(self->c.in, EPOLLIN | PREMISE(EPOLLONESHOT, 0));

	PROMISE("epoll_ctl(2)");
	channel_arrive(&self->c, 1);
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	channel_hang_up(&self->c);
	EXPECT_EQ(NO_EVENT, event_now(epoll));
}

TEST_F(ready, mod_rearms_an_edge)
{
	int epoll = epoll_on(self->c.in, EPOLLIN | EPOLLET);

	PROMISE("epoll(7)");
	channel_arrive(&self->c, 1);
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	if (PREMISE(true, false))
		epoll_change(epoll, EPOLL_CTL_MOD, self->c.in,
			     EPOLLIN | EPOLLET);
	EXPECT_EQ(EPOLLIN, event_now(epoll));
}

static int wait_for_ever(int epoll)
{
	struct epoll_event event;

	return contract_errno(epoll_wait(epoll, &event, 1, -1));
}

/*
 * Puts a waiter to sleep on each of @epolls, lets a byte arrive, and returns how
 * many got an event. The others are asleep again by the time they are counted.
 */
static int count_woken(struct channel *channel, const int epolls[WAITERS])
{
	pid_t waiters[WAITERS];
	int woken = 0;

	for (int i = 0; i < WAITERS; i++) {
		waiters[i] = aside_start(wait_for_ever, epolls[i]);
		if (!await_sleep(waiters[i]))
			return -1;
	}
	channel_arrive(channel, 1);
	for (int i = 0; i < WAITERS; i++)
		await_sleep(waiters[i]);
	for (int i = 0; i < WAITERS; i++) {
		if (await_sleep(waiters[i]))
			kill(waiters[i], SIGKILL);
		woken += aside_result(waiters[i]) == 1;
	}
	return woken;
}

static int count_woken_instances(struct channel *channel, unsigned int events)
{
	int epolls[WAITERS];

	for (int i = 0; i < WAITERS; i++)
		epolls[i] = epoll_on(channel->in, events);
	return count_woken(channel, epolls);
}

TEST_F(ready, every_instance_wakes_without_exclusive)
{
	PROMISE("epoll_ctl(2)");
	EXPECT_EQ(WAITERS,
		  count_woken_instances(&self->c,
					EPOLLIN | PREMISE(0, EPOLLEXCLUSIVE)));
}

/* The manual promises "one or more". */
TEST_F(ready, instances_that_exclusive_wakes)
{
	int woken = count_woken_instances(&self->c,
					  EPOLLIN | PREMISE(EPOLLEXCLUSIVE, 0));

	OBSERVATION();
	ASSERT_LE(1, woken);
	OBSERVE("woken", "%d of %d", woken, WAITERS);
}

TEST_F(ready, edge_wakes_one_waiter_of_an_instance)
{
	int epoll = epoll_on(self->c.in, EPOLLIN | PREMISE(EPOLLET, 0));

	PROMISE("epoll(7)");
	EXPECT_EQ(1, count_woken(&self->c, (int[]){ epoll, epoll, epoll }));
}

TEST_F(ready, exclusive_cannot_be_modified_or_be_oneshot)
{
	unsigned int events = EPOLLIN | PREMISE(EPOLLEXCLUSIVE, 0);
	int epoll = epoll_on(self->c.in, events);

	PROMISE("epoll_ctl(2)");
	ASSERT_LE(0, epoll);
	EXPECT_EQ(-EINVAL,
		  epoll_change(epoll, EPOLL_CTL_MOD, self->c.in, EPOLLIN));
	EXPECT_EQ(-EINVAL, epoll_on(self->c.in, events | EPOLLONESHOT));
}

TEST_HARNESS_MAIN
