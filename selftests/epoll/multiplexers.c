// SPDX-License-Identifier: GPL-2.0-only
/* What select, poll and epoll have in common, and where they part. */
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include "fixture.h"
#include "util/clock.h"

#define WAIT_MS 20

static int select_for(int fd, int ms)
{
	struct timeval time = { 0, ms * 1000L };
	fd_set set;

	FD_ZERO(&set);
	FD_SET(fd, &set);
	return select(fd + 1, &set, NULL, NULL, ms < 0 ? NULL : &time);
}

static int poll_for(int fd, int ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, ms);
}

static int epoll_for(int fd, int ms)
{
	struct epoll_event event;

	return epoll_wait(epoll_on(fd, EPOLLIN), &event, 1, ms);
}

static int (*const multiplexers[])(int fd, int ms) = { select_for, poll_for,
						       epoll_for };
static size_t chosen;

static int wait_for_ever(int fd)
{
	return contract_errno(multiplexers[chosen](fd, -1));
}

/* The read and write sets that select(2) gives, as IN and OUT. */
static int selected(int fd)
{
	fd_set in, out;

	FD_ZERO(&in);
	FD_SET(fd, &in);
	out = in;
	if (select(fd + 1, &in, &out, NULL, &(struct timeval){}) < 0)
		return -errno;
	return (FD_ISSET(fd, &in) ? POLLIN : 0) |
	       (FD_ISSET(fd, &out) ? POLLOUT : 0);
}

static void expect_agreement(struct __test_metadata *_metadata, int fd)
{
	int mask = ready_now(fd, ALL_EVENTS);
	int epoll = epoll_on(fd, PREMISE(ALL_EVENTS, EPOLLIN));
	int in = mask & (POLLIN | POLLHUP | POLLERR) ? POLLIN : 0;
	int out = mask & (POLLOUT | POLLERR) ? POLLOUT : 0;

	EXPECT_EQ(mask, event_now(epoll));
	EXPECT_EQ(in | out, selected(fd));
	close(epoll);
}

TEST_F(ready, select_poll_and_epoll_agree)
{
	PROMISE("select(2)");
	for (int state = 0; state < 6; state++) {
		if (state == 1)
			channel_arrive(&self->c, 10);
		else if (state == 2)
			channel_fill(&self->c);
		else if (state == 3)
			channel_end(&self->c);
		else if (state == 4)
			take(self->c.in, 10);
		else if (state == 5)
			channel_hang_up(&self->c);
		expect_agreement(_metadata, self->c.in);
		expect_agreement(_metadata, self->c.out);
	}
}

TEST_F(ready, arrival_ends_a_wait_without_timeout)
{
	PROMISE("poll(2)");
	for (chosen = 0; chosen < ARRAY_SIZE(multiplexers); chosen++) {
		pid_t waiter = aside_start(wait_for_ever, self->c.in);

		ASSERT_TRUE(await_sleep(waiter));
		ARRIVE_UNLESS_BROKEN(&self->c, 1);
		EXPECT_EQ(1, aside_result(waiter));
		ASSERT_EQ(1, take(self->c.in, 1));
	}
}

TEST_F(ready, timeout_returns_zero_and_never_early)
{
	PROMISE("poll(2)");
	for (size_t i = 0; i < ARRAY_SIZE(multiplexers); i++) {
		uint64_t start = clock_now();

		EXPECT_EQ(0, multiplexers[i](self->c.in, WAIT_MS));
		EXPECT_LE(WAIT_MS * NSEC_PER_MSEC, clock_now() - start);
		EXPECT_EQ(0, multiplexers[i](self->c.in, 0));
		if (PREMISE(false, true))
			channel_arrive(&self->c, 1);
	}
}

TEST_F(ready, select_leaves_the_time_not_slept)
{
	struct timeval time = { 0, WAIT_MS * 1000L };
	fd_set set;

	PROMISE("select(2)");
	if (PREMISE(false, true))
		channel_arrive(&self->c, 1);
	FD_ZERO(&set);
	FD_SET(self->c.in, &set);
	EXPECT_EQ(0, select(self->c.in + 1, &set, NULL, NULL, &time));
	EXPECT_EQ(0, time.tv_usec);
	EXPECT_FALSE(FD_ISSET(self->c.in, &set));
}

static void ignore(int number)
{
}

TEST_F(ready, signal_interrupts_a_wait_despite_sa_restart)
{
	struct sigaction action = { .sa_handler = PREMISE(ignore, SIG_IGN),
				    .sa_flags = SA_RESTART };

	PROMISE("signal(7)");
	sigaction(SIGUSR1, &action, NULL);
	for (chosen = 0; chosen < ARRAY_SIZE(multiplexers); chosen++) {
		pid_t waiter = aside_start(wait_for_ever, self->c.in);

		ASSERT_TRUE(await_sleep(waiter));
		kill(waiter, SIGUSR1);
		EXPECT_EQ(-EINTR, aside_result(waiter));
	}
}

/* The limit is in the C library's fd_set, so a longer set goes past it. */
TEST_F(ready, fd_setsize_is_no_limit_of_the_kernel)
{
	unsigned long set[FD_SETSIZE / NFDBITS + 1] = {};
	struct rlimit limit = { 2 * FD_SETSIZE, 2 * FD_SETSIZE };

	PROMISE("select(2)");
	REQUIRE(!setrlimit(RLIMIT_NOFILE, &limit),
		"cannot raise RLIMIT_NOFILE");
	ASSERT_EQ(FD_SETSIZE, dup2(self->c.in, FD_SETSIZE));
	channel_arrive(&self->c, 1);
	EXPECT_EQ(1, poll_for(FD_SETSIZE, 0));
	EXPECT_EQ(1, epoll_for(FD_SETSIZE, 0));
	set[FD_SETSIZE / NFDBITS] = 1;
	EXPECT_EQ(1, syscall(SYS_pselect6, FD_SETSIZE + PREMISE(1, 0), set,
			     NULL, NULL, &(struct timespec){}, NULL));
}

TEST_F(ready, closed_descriptor_is_an_event_for_poll_and_an_error_for_select)
{
	int copy = dup(self->c.in);

	PROMISE("poll(2) and select(2)");
	if (PREMISE(true, false))
		close(copy);
	EXPECT_EQ(POLLNVAL, ready_now(copy, POLLIN));
	EXPECT_EQ(-EBADF, selected(copy));
	EXPECT_EQ(0, ready_now(-1, POLLIN));
}

TEST_F(ready, pollrdnorm_is_pollin_for_an_instance_too)
{
	int epoll = epoll_on(self->c.in, EPOLLRDNORM);

	PROMISE("poll(2)");
	ARRIVE_UNLESS_BROKEN(&self->c, 1);
	EXPECT_EQ(POLLRDNORM, ready_now(epoll, POLLRDNORM));
}

TEST_F(ready, hup_is_reported_whatever_the_mask)
{
	int epoll = epoll_on(self->c.in, 0);

	PROMISE("epoll_ctl(2)");
	channel_arrive(&self->c, 1);
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	if (PREMISE(true, false))
		channel_hang_up(&self->c);
	EXPECT_EQ(EPOLLHUP, event_now(epoll));
	EXPECT_EQ(POLLHUP, ready_now(self->c.in, 0));
}

TEST_F(ready, err_is_reported_whatever_the_mask)
{
	int epoll = epoll_on(self->c.out, 0);

	PROMISE("epoll_ctl(2)");
	/* A socket that is closed with input unread resets its peer. */
	ASSERT_EQ(1, put(self->c.out, 1));
	if (PREMISE(true, false)) {
		channel_hang_up(&self->c);
		if (self->c.dev && variant->kind == CHANNEL_SOCKET)
			fickle_take_step(
				self->c.dev,
				&(struct fickle_step){ .error = ECONNRESET });
	}
	EXPECT_EQ(EPOLLERR, event_now(epoll) & ~EPOLLHUP);
	EXPECT_EQ(POLLERR, ready_now(self->c.out, 0) & ~POLLHUP);
}

TEST_F(ready, input_can_be_read_after_hup)
{
	PROMISE("poll(2)");
	ARRIVE_UNLESS_BROKEN(&self->c, 10);
	channel_hang_up(&self->c);
	EXPECT_EQ(POLLIN | POLLHUP, ready_now(self->c.in, POLLIN));
	EXPECT_EQ(10, take(self->c.in, 100));
	EXPECT_EQ(0, take(self->c.in, 100));
}

TEST_F(ready, mask_at_the_end_of_input)
{
	int mask;

	OBSERVATION();
	if (PREMISE(true, false))
		channel_end(&self->c);
	mask = ready_now(self->c.in, ALL_EVENTS);
	OBSERVE_BOOL("in", mask & POLLIN);
	OBSERVE_BOOL("hup", mask & POLLHUP);
	OBSERVE_BOOL("rdhup", mask & POLLRDHUP);
}

FIXTURE(regular)
{
	struct fickle_dev *dev;
	int fd;
};

FIXTURE_VARIANT(regular)
{
	bool real;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(regular, file) { true };
FIXTURE_VARIANT_ADD(regular, stream) { false };
/* clang-format on */

FIXTURE_SETUP(regular)
{
	int ends[2];

	if (variant->real) {
		self->fd = fileno(tmpfile());
	} else {
		ASSERT_EQ(0, fickle_create(&self->dev, FICKLE_STREAM, NULL,
					   NULL, 0));
		ASSERT_EQ(0, fickle_set(self->dev, FICKLE_SET_POLL,
					FICKLE_POLL_NONE));
		self->fd = fickle_open(self->dev, O_RDWR);
	}
	ASSERT_EQ(0, pipe(ends));
	self->fd = PREMISE(self->fd, ends[0]);
}

FIXTURE_TEARDOWN(regular)
{
	fickle_close(self->dev);
}

TEST_F(regular, file_is_always_ready_for_select_and_poll)
{
	PROMISE("poll(3p)");
	EXPECT_EQ(POLLIN | POLLOUT, ready_now(self->fd, ALL_EVENTS));
	EXPECT_EQ(POLLIN | POLLOUT, selected(self->fd));
}

TEST_F(regular, file_is_refused_by_epoll)
{
	PROMISE("epoll_ctl(2)");
	EXPECT_EQ(-EPERM, epoll_on(self->fd, EPOLLIN));
}

TEST_HARNESS_MAIN
