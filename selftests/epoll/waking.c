// SPDX-License-Identifier: GPL-2.0-only
/* Who is woken, when readiness comes while somebody is already waiting. */
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "fixture.h"
#include "ring.h"

static int poll_soon(int fd)
{
	struct pollfd one = { .fd = fd, .events = POLLIN | POLLRDNORM };

	return poll(&one, 1, contract_timeout_ms()) > 0 ? one.revents : 0;
}

/* One waits in the instance, and the other for it to become readable. */
static const struct {
	int (*call)(int epoll);
	int result;
} waits[] = { { event_soon, EPOLLIN }, { poll_soon, POLLIN | POLLRDNORM } };

TEST_F(ready, adding_a_ready_descriptor_wakes_a_waiter)
{
	PROMISE("epoll_wait(2)");
	ARRIVE_UNLESS_BROKEN(&self->c, 1);
	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		int epoll = epoll_create1(0);
		pid_t waiter = aside_start(waits[i].call, epoll);

		ASSERT_TRUE(await_sleep(waiter));
		ASSERT_EQ(0, epoll_change(epoll, EPOLL_CTL_ADD, self->c.in,
					  EPOLLIN));
		EXPECT_FALSE(await_sleep(waiter));
		EXPECT_EQ(waits[i].result, aside_result(waiter));
	}
}

static void expect_mod_to_wake(struct __test_metadata *_metadata,
			       struct channel *channel, unsigned int before)
{
	channel_arrive(channel, 1);
	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		int epoll = epoll_on(channel->in, before);
		pid_t waiter;

		event_now(epoll);
		waiter = aside_start(waits[i].call, epoll);
		ASSERT_TRUE(await_sleep(waiter));
		ASSERT_EQ(0, epoll_change(epoll, EPOLL_CTL_MOD, channel->in,
					  before | PREMISE(EPOLLIN, 0)));
		EXPECT_FALSE(await_sleep(waiter));
		EXPECT_EQ(waits[i].result, aside_result(waiter));
	}
}

TEST_F(ready, widening_an_edge_triggered_item_wakes_a_waiter)
{
	PROMISE("epoll(7)");
	expect_mod_to_wake(_metadata, &self->c, EPOLLET);
}

TEST_F(ready, rearming_an_edge_triggered_oneshot_wakes_a_waiter)
{
	PROMISE("epoll_ctl(2)");
	expect_mod_to_wake(_metadata, &self->c,
			   PREMISE(EPOLLIN, 0) | EPOLLET | EPOLLONESHOT);
}

TEST_F(ready, level_triggered_input_reaches_every_waiter_of_an_instance)
{
	int epoll = epoll_on(self->c.in, EPOLLIN | PREMISE(0, EPOLLET));
	pid_t waiters[3];

	PROMISE("epoll(7)");
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
		waiters[i] = aside_start(event_soon, epoll);
		ASSERT_TRUE(await_sleep(waiters[i]));
	}
	channel_arrive(&self->c, 1);
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++)
		EXPECT_EQ(EPOLLIN, aside_result(waiters[i]));
}

TEST_F(ready, nested_instance_has_an_edge_for_each_arrival)
{
	int inner = epoll_on(self->c.in, EPOLLIN | EPOLLET);
	int outer = epoll_on(inner, EPOLLIN | EPOLLET);
	int never = epoll_on(inner, EPOLLOUT);

	PROMISE("epoll(7)");
	for (int i = 0; i < 2; i++) {
		ARRIVE_UNLESS_BROKEN(&self->c, 1);
		EXPECT_EQ(EPOLLIN, event_now(outer));
		EXPECT_EQ(NO_EVENT, event_now(outer));
		EXPECT_EQ(NO_EVENT, event_now(never));
		take(self->c.in, 1);
		/* Finding nothing, this must still leave the item able to return. */
		EXPECT_EQ(0, ready_now(inner, POLLIN));
	}
}

/* Returns how many of two sleeping instances @act wakes. An idle one comes first. */
static int count_exclusive(struct channel *channel, int fd, unsigned int events,
			   void (*act)(struct channel *channel))
{
	pid_t waiters[2];
	int woken = 0;

	epoll_on(fd, events);
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
		waiters[i] = aside_start(event_soon, epoll_on(fd, events));
		if (!await_sleep(waiters[i]))
			return -1;
	}
	act(channel);
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++)
		await_sleep(waiters[i]);
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
		if (await_sleep(waiters[i]))
			kill(waiters[i], SIGKILL);
		woken += aside_result(waiters[i]) > 0;
	}
	return woken;
}

static void make_room(struct channel *channel)
{
	static char all[1 << 20];

	channel_drain(channel, all, sizeof(all));
}

TEST(instances_that_exclusive_wakes_for_room)
{
	struct channel pipe;

	OBSERVATION();
	channel_open(&pipe, CHANNEL_PIPE, true);
	channel_fill(&pipe);
	OBSERVE("woken", "%d of 2",
		count_exclusive(&pipe, pipe.out,
				EPOLLOUT | PREMISE(EPOLLEXCLUSIVE, 0),
				make_room));
}

/* The page for the events is missing, which stops a wait as it reports one. */
struct stalled_wait {
	int epoll, faults;
	struct epoll_event *events;
	pthread_t thread;
};

static void *wait_into(void *context)
{
	const struct stalled_wait *wait = context;

	return (void *)(long)epoll_wait(wait->epoll, wait->events, 1, 0);
}

static bool stall(struct stalled_wait *wait)
{
	size_t page = sysconf(_SC_PAGESIZE);
	struct uffdio_register missing = {
		.mode = UFFDIO_REGISTER_MODE_MISSING
	};
	struct uffd_msg fault;

	wait->faults = (int)syscall(SYS_userfaultfd, 0);
	wait->events = mmap(NULL, page, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	missing.range = (struct uffdio_range){ (uintptr_t)wait->events, page };
	return !ioctl(wait->faults, UFFDIO_API,
		      &(struct uffdio_api){ .api = UFFD_API }) &&
	       !ioctl(wait->faults, UFFDIO_REGISTER, &missing) &&
	       !pthread_create(&wait->thread, NULL, wait_into, wait) &&
	       read(wait->faults, &fault, sizeof(fault)) > 0;
}

static long resume(struct stalled_wait *wait)
{
	void *reported = NULL;

	close(wait->faults);
	pthread_join(wait->thread, &reported);
	return (long)reported;
}

TEST_F(ready, arrival_while_a_wait_is_reporting_is_not_lost)
{
	struct stalled_wait wait = { .epoll = epoll_on(self->c.in,
						       EPOLLIN | EPOLLET) };

	PROMISE("epoll(7)");
	channel_arrive(&self->c, 1);
	for (int round = 0; round < 2; round++) {
		REQUIRE(stall(&wait), "no userfaultfd");
		for (int i = 0; i < 2; i++) {
			take(self->c.in, 1);
			ARRIVE_UNLESS_BROKEN(&self->c, 1);
		}
		EXPECT_EQ(1, resume(&wait));
		EXPECT_EQ(EPOLLIN, event_now(wait.epoll));
		EXPECT_EQ(NO_EVENT, event_now(wait.epoll));
		take(self->c.in, 1);
		channel_arrive(&self->c, 1);
	}
	EXPECT_EQ(EPOLLIN, event_now(wait.epoll));
}

TEST(a_ring_does_not_block_on_an_instance_that_is_reporting)
{
	struct epoll_event event = { .events = EPOLLIN };
	struct stalled_wait wait;
	struct ring ring = {};
	struct channel pipe;

	PROMISE("io_uring_enter(2)");
	REQUIRE(!ring_open(&ring, 0), "no io_uring");
	channel_open(&pipe, CHANNEL_PIPE, true);
	wait.epoll = epoll_on(pipe.out, EPOLLOUT);
	REQUIRE(stall(&wait), "no userfaultfd");
	ring_prep(&ring, 1, IORING_OP_EPOLL_CTL, wait.epoll, &event,
		  PREMISE(EPOLL_CTL_ADD, EPOLL_CTL_MOD), pipe.in);
	ASSERT_EQ(1, ring_submit(&ring));
	EXPECT_EQ(1, resume(&wait));
	EXPECT_EQ(0, ring_result(&ring, 1));
}

/* On one CPU, this priority keeps the woken waiter from running before it is killed. */
TEST_F(ready, a_waiter_that_is_killed_passes_its_wake_up_on)
{
	int epoll = epoll_on(self->c.in, EPOLLIN);
	pid_t waiters[2];

	PROMISE("epoll_wait(2)");
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
		waiters[i] = aside_start(event_soon, epoll);
		ASSERT_TRUE(await_sleep(waiters[i]));
	}
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	ARRIVE_UNLESS_BROKEN(&self->c, 1);
	kill(waiters[1], SIGKILL);
	aside_result(waiters[1]);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	OBSERVE_BOOL("sleeps_on", await_sleep(waiters[0]));
	EXPECT_EQ(EPOLLIN, aside_result(waiters[0]));
}

TEST_F(ready, waits_that_timed_out_leave_the_wake_up_to_the_next)
{
	int epoll = epoll_on(self->c.in, EPOLLIN | EPOLLET);
	struct epoll_event event;
	pid_t waiter;

	PROMISE("epoll_wait(2)");
	waiter = aside_start(event_soon, epoll);
	ASSERT_TRUE(await_sleep(waiter));
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 1));
	ARRIVE_UNLESS_BROKEN(&self->c, 1);
	EXPECT_FALSE(await_sleep(waiter));
	EXPECT_EQ(EPOLLIN, aside_result(waiter));
}

TEST_HARNESS_MAIN
