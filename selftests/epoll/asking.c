// SPDX-License-Identifier: GPL-2.0-only
/* What the multiplexers ask of a driver, and how often. A stream's trace shows it. */
#include <sys/select.h>

#include "fixture.h"
#include "linux_aio.h"

FIXTURE(asked)
{
	struct channel c;
};

FIXTURE_SETUP(asked)
{
	channel_open(&self->c, CHANNEL_SOCKET, false);
	ASSERT_EQ(0, fickle_set(self->c.dev, FICKLE_SET_TRACE_EVENTS, 64));
}

FIXTURE_TEARDOWN(asked)
{
	channel_close(&self->c);
}

/* Records @result, and the bits of each question since the last time. */
static void observe(struct channel *c, const char *key, long result)
{
	const char *all = polls_traced(c->dev);

	OBSERVE(key, "%s after%s", contract_result(result),
		*all ? all : " none");
	fickle_set(c->dev, FICKLE_SET_TRACE_EVENTS, 64);
}

TEST_F(asked, by_select_poll_and_aio)
{
	static const char *const keys[] = { "input", "output", "exceptions" };
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_POLL,
				.aio_fildes = self->c.in,
				.aio_buf = POLLPRI };
	aio_context_t context;

	OBSERVATION();
	for (int i = 0; i < 3; i++) {
		fd_set set, *sets[3] = {};

		FD_ZERO(&set);
		FD_SET(self->c.in, &set);
		sets[i] = &set;
		observe(&self->c, keys[i],
			select(self->c.in + 1, sets[0], sets[1], sets[2],
			       &(struct timeval){}));
	}
	observe(&self->c, "poll",
		ready_now(self->c.in, PREMISE(POLLIN, POLLOUT)));
	if (aio_open(&context))
		return;
	observe(&self->c, "aio", aio_submit(context, &request));
	fickle_set(self->c.dev, FICKLE_SET_KEYED_WAKE, 0);
	fickle_take_step(self->c.dev,
			 &(struct fickle_step){ .flags = FICKLE_STEP_MASK,
						.raise = POLLPRI,
						.wake = POLLPRI });
	observe(&self->c, "aio_woken",
		aio_next(context, contract_timeout_ms()).res);
}

TEST_F(asked, in_the_life_of_an_item)
{
	int fd = self->c.in, epoll = epoll_on(fd, EPOLLIN);
	struct channel *c = &self->c;

	OBSERVATION();
	observe(c, "add", 0);
	observe(c, "idle", event_now(epoll));
	fickle_wake_up(c->dev, PREMISE(POLLOUT, POLLIN));
	observe(c, "woken_for_room", event_now(epoll));
	fickle_wake_up(c->dev, POLLIN);
	observe(c, "woken_for_nothing", ready_now(epoll, POLLIN));
	observe(c, "then", event_now(epoll));
	channel_arrive(c, 1);
	observe(c, "nested", ready_now(epoll, POLLIN));
	observe(c, "modify",
		epoll_change(epoll, EPOLL_CTL_MOD, fd,
			     EPOLLIN | EPOLLPRI | EPOLLONESHOT));
	observe(c, "ready", event_now(epoll));
	channel_hang_up(c);
	observe(c, "spent", event_now(epoll));
}

static int select_input(int fd)
{
	fd_set set;

	FD_ZERO(&set);
	FD_SET(fd, &set);
	return select(fd + 1, &set, NULL, NULL, NULL);
}

static int poll_input(int fd)
{
	return poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, -1);
}

TEST_F(asked, by_a_wait_that_is_woken_for_nothing)
{
	OBSERVATION();
	for (int i = 0; i < 2; i++) {
		pid_t waiter =
			aside_start(i ? poll_input : select_input, self->c.in);

		ASSERT_TRUE(await_sleep(waiter));
		fickle_wake_up(self->c.dev, PREMISE(POLLIN, POLLOUT));
		ASSERT_TRUE(await_sleep(waiter));
		observe(&self->c, i ? "pollers_of_poll" : "pollers_of_select",
			fickle_stat(self->c.dev, FICKLE_STAT_POLLERS));
		kill(waiter, SIGKILL);
		aside_result(waiter);
	}
}

/* Each instance that a wake-up reaches asks once. For each watch: IN, OUT, both, ERR, no key. */
TEST_F(asked, by_two_exclusive_instances)
{
	static const unsigned int wakes[] = { POLLIN, POLLOUT, POLLIN | POLLOUT,
					      POLLERR, POLLIN };
	static const char *const keys[] = { "input", "output", "both" };
	struct channel *c = &self->c;

	OBSERVATION();
	channel_fill(c);
	for (size_t watch = 0; watch < ARRAY_SIZE(keys); watch++) {
		char counts[ARRAY_SIZE(wakes) + 1] = "";
		pid_t waiters[2];

		for (int i = 0; i < 2; i++) {
			int epoll = epoll_on(
				c->in,
				wakes[watch] | PREMISE(EPOLLEXCLUSIVE, 0));

			waiters[i] = aside_start(event_soon, epoll);
			close(epoll);
			ASSERT_TRUE(await_sleep(waiters[i]));
		}
		for (size_t i = 0; i < ARRAY_SIZE(wakes); i++) {
			int64_t polls = fickle_stat(c->dev, FICKLE_STAT_POLLS);

			fickle_set(c->dev, FICKLE_SET_KEYED_WAKE, i < 4);
			fickle_wake_up(c->dev, wakes[i]);
			ASSERT_TRUE(await_sleep(waiters[0]) &&
				    await_sleep(waiters[1]));
			counts[i] = '0' +
				    fickle_stat(c->dev, FICKLE_STAT_POLLS) -
				    polls;
		}
		OBSERVE(keys[watch], "%s", counts);
		for (int i = 0; i < 2; i++) {
			kill(waiters[i], SIGKILL);
			aside_result(waiters[i]);
		}
	}
}

TEST_HARNESS_MAIN
