// SPDX-License-Identifier: GPL-2.0-only
/* A stream's masks and wake-ups. */
#include <signal.h>

#include "stream_fixture.h"

#define IN FICKLE_READY_IN
#define OUT FICKLE_READY_OUT

TEST_F(stream, edge_triggered_reader_hangs_after_a_partial_read)
{
	int edge = epoll_on(self->fd, EPOLLIN | EPOLLET);
	int level = epoll_on(self->fd, EPOLLIN);
	char bytes[100] = "";

	ASSERT_EQ(0, fickle_feed(self->dev, bytes, sizeof(bytes), 0));
	EXPECT_EQ(EPOLLIN, event_now(edge));
	EXPECT_EQ(EPOLLIN, event_now(level));
	EXPECT_EQ(10, take(self->fd, 10));
	EXPECT_EQ(NO_EVENT, event_now(edge));
	EXPECT_EQ(EPOLLIN, event_now(level));
	EXPECT_EQ(90, queued(self->fd));
}

TEST_F(stream, shows_any_mask_with_or_without_input)
{
	for (int fed = 0; fed < 2; fed++) {
		for (int i = 0; i < 64; i++) {
			uint32_t mask = (i & 31) | (i & 32 ? POLLRDHUP : 0);

			STEP(.flags = FICKLE_STEP_MASK, .raise = mask,
			     .hide = FICKLE_READY_ALL & ~mask);
			ASSERT_EQ(mask, MASK());
			ASSERT_EQ(mask, STAT(READY));
		}
		FEED("x");
	}
	STEP(.flags = FICKLE_STEP_MASK);
	EXPECT_EQ(POLLIN | POLLOUT | POLLRDNORM | POLLWRNORM,
		  ready_now(self->fd, ALL_EVENTS | POLLRDNORM | POLLWRNORM));
}

TEST_F(stream, gained_bit_wakes)
{
	int epoll = epoll_on(self->fd, EPOLLPRI | EPOLLET);

	STEP(.flags = FICKLE_STEP_MASK, .raise = FICKLE_READY_PRI);
	EXPECT_EQ(EPOLLPRI, event_now(epoll));
	STEP(.flags = FICKLE_STEP_MASK, .raise = FICKLE_READY_PRI);
	EXPECT_EQ(NO_EVENT, event_now(epoll));
}

TEST_F(stream, each_open_sees_its_own_direction)
{
	int in = fickle_open(self->dev, O_RDONLY);
	int out = fickle_open(self->dev, O_WRONLY);

	SET(END_MASK, FICKLE_READY_HUP);
	ASSERT_EQ(0, fickle_feed(self->dev, "x", 1, FICKLE_STEP_END));
	EXPECT_EQ(POLLIN | POLLHUP, ready_now(in, ALL_EVENTS));
	EXPECT_EQ(POLLOUT, ready_now(out, ALL_EVENTS));
	SET(CLOSED_MASK, FICKLE_READY_ERR);
	SET(HANGUP_MASK, FICKLE_READY_PRI);
	STEP(.flags = FICKLE_STEP_CLOSE);
	EXPECT_EQ(POLLIN | POLLHUP | POLLPRI, ready_now(in, ALL_EVENTS));
	EXPECT_EQ(POLLOUT | POLLERR | POLLPRI, ready_now(out, ALL_EVENTS));
}

TEST_F(stream, watermarks_hold_readiness_back)
{
	int epoll = epoll_on(self->fd, EPOLLIN | EPOLLET);

	SET(READ_WATERMARK, 4);
	SET(CAPACITY, 10);
	SET(WRITE_WATERMARK, 5);
	FEED("abc");
	EXPECT_EQ(6, put(self->fd, 6));
	EXPECT_EQ(0, MASK());
	FEED("d");
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	EXPECT_EQ(1, DRAIN(1));
	EXPECT_EQ(POLLIN | POLLOUT, MASK());

	/* The rest of the input, and all of the room, are always enough. */
	EXPECT_EQ(2, take(self->fd, 2));
	SET(END_MASK, 0);
	SET(WRITE_WATERMARK, 1000);
	EXPECT_EQ(0, MASK());
	STEP(.flags = FICKLE_STEP_END);
	EXPECT_EQ(5, DRAIN(100));
	EXPECT_EQ(POLLIN | POLLOUT, MASK());
}

TEST_F(stream, can_be_always_ready)
{
	SET(POLL, FICKLE_POLL_ALWAYS);
	SET(CAPACITY, 0);
	EXPECT_EQ(POLLIN | POLLOUT, MASK());
	EXPECT_EQ(EPOLLIN, event_now(epoll_on(self->fd, EPOLLIN)));
}

TEST_F(stream, can_have_a_new_bit_arrive_during_a_poll)
{
	for (int late = 0; late < 2; late++) {
		struct fickle_event events[4];

		SET(POLL, late ? FICKLE_POLL_LATE : FICKLE_POLL_EARLY);
		FEED("a");
		SET(TRACE_EVENTS, 8);
		EXPECT_EQ(late ? POLLOUT : POLLIN | POLLOUT, MASK());
		EXPECT_EQ(POLLIN | POLLOUT, MASK());
		ASSERT_EQ(3,
			  fickle_trace(self->dev, &(uint64_t){ 0 }, events, 4));
		EXPECT_EQ(FICKLE_OP_WAKE, events[0].op);
		EXPECT_EQ(IN, events[0].detail);
		ASSERT_EQ(1, take(self->fd, 1));
	}
}

TEST_F(stream, can_be_unpollable)
{
	int fd;

	SET(POLL, FICKLE_POLL_NONE);
	fd = fickle_open(self->dev, O_RDWR | O_NONBLOCK);
	EXPECT_EQ(-EPERM, epoll_on(fd, EPOLLIN));
	EXPECT_EQ(POLLIN | POLLOUT, ready_now(fd, ALL_EVENTS));
	EXPECT_EQ(1, put(fd, 1));
	EXPECT_LE(0, epoll_on(self->fd, EPOLLIN));
}

TEST_F(stream, input_wakes_each_time_or_on_the_edge)
{
	int epoll = epoll_on(self->fd, EPOLLIN | EPOLLET);

	for (int i = 0; i < 2; i++) {
		FEED("x");
		EXPECT_EQ(EPOLLIN, event_now(epoll));
	}
	SET(READ_WAKE, FICKLE_WAKE_EDGE);
	FEED("x");
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	EXPECT_EQ(3, take(self->fd, 100));
	FEED("x");
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	EXPECT_FALSE(off_model(self->dev));
}

TEST_F(stream, room_wakes_each_time_or_on_the_edge)
{
	int epoll = epoll_on(self->fd, EPOLLOUT | EPOLLET);

	SET(CAPACITY, 10);
	EXPECT_EQ(EPOLLOUT, event_now(epoll));
	EXPECT_EQ(5, put(self->fd, 5));
	EXPECT_EQ(1, DRAIN(1));
	EXPECT_EQ(EPOLLOUT, event_now(epoll));
	SET(WRITE_WAKE, FICKLE_WAKE_EDGE);
	EXPECT_EQ(1, DRAIN(1));
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	EXPECT_EQ(7, put(self->fd, 100));
	EXPECT_EQ(1, DRAIN(1));
	EXPECT_EQ(EPOLLOUT, event_now(epoll));
}

TEST_F(stream, unkeyed_wake_reaches_all_pollers_of_its_queue)
{
	int shared = epoll_on(self->fd, EPOLLOUT | EPOLLET);
	int split;

	SET(WAIT_QUEUES, 2);
	split = epoll_on(fickle_open(self->dev, O_WRONLY), EPOLLOUT | EPOLLET);
	EXPECT_EQ(EPOLLOUT, event_now(shared));
	EXPECT_EQ(EPOLLOUT, event_now(split));
	FEED("x");
	EXPECT_EQ(NO_EVENT, event_now(shared));
	EXPECT_EQ(NO_EVENT, event_now(split));
	SET(KEYED_WAKE, 0);
	FEED("x");
	EXPECT_EQ(EPOLLOUT, event_now(shared));
	EXPECT_EQ(NO_EVENT, event_now(split));
	STEP(.wake = OUT);
	EXPECT_EQ(EPOLLOUT, event_now(split));
}

static int wait_in_poll(int fd)
{
	struct pollfd one = { .fd = fd, .events = POLLIN };

	return poll(&one, 1, -1) == 1 ? one.revents : -errno;
}

TEST_F(stream, poller_counts_once_with_one_queue_or_two)
{
	for (int queues = 1; queues <= 2; queues++) {
		pid_t poller;

		SET(WAIT_QUEUES, queues);
		poller = aside_start(wait_in_poll, self->fd);
		AWAIT(POLLERS, 1);
		FEED("x");
		EXPECT_EQ(POLLIN, aside_result(poller));
		EXPECT_EQ(1, take(self->fd, 1));
		EXPECT_EQ(0, STAT(POLLERS));
	}
}

static int close_when_awaited(int epoll)
{
	if (!await_sleep(getppid()))
		return -ETIMEDOUT;
	return epoll_change(epoll, EPOLL_CTL_DEL, epoll - 1, 0);
}

TEST_F(stream, test_can_wait_for_a_poller_to_leave)
{
	int fd = dup(self->fd);
	int epoll = epoll_on(fd, EPOLLIN);
	pid_t closer;

	ASSERT_EQ(fd + 1, epoll);
	EXPECT_EQ(1, STAT(POLLERS));
	closer = aside_start(close_when_awaited, epoll);
	AWAIT(POLLERS, 0);
	EXPECT_EQ(0, aside_result(closer));
}

TEST_F(stream, bare_wake_up_changes_nothing)
{
	int epoll = epoll_on(self->fd, EPOLLIN | EPOLLET);
	int64_t polls = STAT(POLLS);

	ASSERT_EQ(0, fickle_wake_up(self->dev, IN));
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	EXPECT_EQ(polls + 1, STAT(POLLS));
	FEED("x");
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	ASSERT_EQ(0, fickle_wake_up(self->dev, IN));
	EXPECT_EQ(EPOLLIN, event_now(epoll));
}

TEST_F(stream, spurious_readiness_lasts_until_the_next_call)
{
	int epoll = epoll_on(self->fd, EPOLLIN);

	SET(CAPACITY, 0);
	STEP(.pretend = IN | OUT);
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	EXPECT_EQ(-EAGAIN, take(self->fd, 1));
	EXPECT_EQ(POLLOUT, MASK());
	EXPECT_EQ(-EAGAIN, put(self->fd, 1));
	EXPECT_EQ(0, MASK());
	EXPECT_FALSE(off_model(self->dev));
}

TEST_F(stream, spurious_readiness_hides_no_edge_and_ends_at_fionread)
{
	int epoll = epoll_on(self->fd, EPOLLIN | EPOLLET);

	SET(READ_WAKE, FICKLE_WAKE_EDGE);
	STEP(.pretend = IN);
	EXPECT_EQ(0, queued(self->fd));
	EXPECT_EQ(POLLOUT, MASK());
	STEP(.pretend = IN);
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	FEED("x");
	EXPECT_EQ(EPOLLIN, event_now(epoll));
}

TEST_F(stream, lost_wake_up_strands_pollers_and_readers)
{
	int epoll = epoll_on(self->fd, EPOLLIN);
	pid_t reader;

	set_blocking(self->fd, true);
	reader = aside_start(take_100, self->fd);
	AWAIT(SLEEPING_READERS, 1);
	SET(READ_WAKE, FICKLE_WAKE_NEVER);
	EXPECT_TRUE(off_model(self->dev));
	AWAIT(SLEEPING_READERS, 1);
	ASSERT_TRUE(await_sleep(reader));
	FEED("abc");
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	EXPECT_EQ(1, STAT(SLEEPING_READERS));
	EXPECT_EQ(1, STAT(LOST_WAKES));
	ASSERT_EQ(0, fickle_wake_up(self->dev, IN));
	EXPECT_EQ(3, aside_result(reader));
}

TEST_F(stream, one_wake_up_can_be_lost)
{
	struct fickle_drain drain = { .flags = FICKLE_STEP_LOSE_WAKE,
				      .length = 1 };
	int epoll;

	SET(CAPACITY, 1);
	EXPECT_EQ(1, put(self->fd, 1));
	epoll = epoll_on(self->fd, EPOLLIN | EPOLLOUT);
	ASSERT_EQ(0, fickle_feed(self->dev, "x", 1, FICKLE_STEP_LOSE_WAKE));
	EXPECT_TRUE(off_model(self->dev));
	EXPECT_EQ(1, fickle_control(self->dev, FICKLE_CMD_DRAIN, &drain,
				    sizeof(drain)));
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	EXPECT_EQ(2, STAT(LOST_WAKES));
	FEED("x");
	EXPECT_EQ(EPOLLIN | EPOLLOUT, event_now(epoll));
}

static int next_signal_code(const sigset_t *set)
{
	static const struct timespec now;
	siginfo_t info;

	return sigtimedwait(set, &info, &now) > 0 ? info.si_code : 0;
}

TEST_F(stream, o_async_signals_each_wake_up_and_its_duplicates)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &set, NULL);
	ASSERT_EQ(0, fcntl(self->fd, F_SETOWN, getpid()));
	ASSERT_EQ(0, fcntl(self->fd, F_SETSIG, SIGRTMIN));
	ASSERT_EQ(0, fcntl(self->fd, F_SETFL, O_NONBLOCK | O_ASYNC));
	EXPECT_EQ(1, put(self->fd, 1));
	EXPECT_EQ(1, DRAIN(1));
	EXPECT_EQ(POLL_OUT, next_signal_code(&set));

	SET(DUPLICATE_WAKES, 2);
	FEED("x");
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(POLL_IN, next_signal_code(&set));
	EXPECT_EQ(0, next_signal_code(&set));
	EXPECT_EQ(4, STAT(WAKES));
	STEP(.flags = FICKLE_STEP_HANG_UP);
	EXPECT_EQ(POLL_HUP, next_signal_code(&set));
}

TEST_F(stream, trace_tells_the_story_in_order)
{
	static const struct fickle_event expected[] = {
		{ .op = FICKLE_OP_STEP, .length = 3, .result = IN | OUT },
		{ .op = FICKLE_OP_WAKE, .detail = IN },
		{ .op = FICKLE_OP_POLL,
		  .result = IN | OUT,
		  .detail = IN | FICKLE_READY_ERR | FICKLE_READY_HUP },
		{ .op = FICKLE_OP_READ, .length = 2, .result = 2 },
		{ .op = FICKLE_OP_READ, .offset = 2, .length = 9, .result = 1 },
		{ .op = FICKLE_OP_WRITE, .length = 4, .result = 4 },
		{ .op = FICKLE_OP_DRAIN, .length = 8, .result = 4 },
		{ .op = FICKLE_OP_WAKE, .detail = OUT },
	};
	struct fickle_event events[16];
	uint64_t cursor = 0;

	FEED("abc");
	ready_now(self->fd, POLLIN);
	take(self->fd, 2);
	take(self->fd, 9);
	put(self->fd, 4);
	DRAIN(8);
	ASSERT_EQ(ARRAY_SIZE(expected),
		  fickle_trace(self->dev, &cursor, events, ARRAY_SIZE(events)));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		EXPECT_EQ(expected[i].op, events[i].op);
		EXPECT_EQ(expected[i].offset, events[i].offset);
		EXPECT_EQ(expected[i].length, events[i].length);
		EXPECT_EQ(expected[i].result, events[i].result);
		EXPECT_EQ(expected[i].detail, events[i].detail);
	}
}

TEST_HARNESS_MAIN
