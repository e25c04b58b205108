// SPDX-License-Identifier: GPL-2.0-only
/* Blocking calls, and O_NONBLOCK. */
#include <sys/uio.h>

#include "fixture.h"

static int take_some(int fd)
{
	return take(fd, 100);
}

static int put_one(int fd)
{
	return put(fd, 1);
}

static int stop_blocking(int fd)
{
	return set_blocking(fd, false);
}

static int take_unless_it_blocks(int fd)
{
	return fcntl(fd, F_GETFL) & O_NONBLOCK ? take(fd, 1) : 0;
}

TEST_F(ready, blocking_read_waits_and_returns_what_arrives)
{
	pid_t reader;

	PROMISE("read(2)");
	set_blocking(self->c.in, PREMISE(true, false));
	reader = aside_start(take_some, self->c.in);
	ASSERT_TRUE(await_sleep(reader));
	channel_arrive(&self->c, 10);
	EXPECT_EQ(10, aside_result(reader));
}

TEST_F(ready, blocking_write_waits_for_room)
{
	pid_t writer;

	PROMISE("write(2)");
	channel_fill(&self->c);
	set_blocking(self->c.out, PREMISE(true, false));
	writer = aside_start(put_one, self->c.out);
	ASSERT_TRUE(await_sleep(writer));
	channel_empty(&self->c);
	EXPECT_EQ(1, aside_result(writer));
}

TEST_F(ready, nonblocking_read_of_nothing_is_eagain_until_the_end)
{
	PROMISE("read(2)");
	EXPECT_EQ(-EAGAIN, take(self->c.in, 1));
	if (PREMISE(true, false))
		channel_end(&self->c);
	EXPECT_EQ(0, take(self->c.in, 1));
}

TEST_F(ready, nonblocking_write_without_room_is_eagain)
{
	PROMISE("write(2)");
	if (PREMISE(true, false))
		channel_fill(&self->c);
	EXPECT_EQ(-EAGAIN, put(self->c.out, 1));
}

TEST_F(ready, write_without_a_reader_is_epipe)
{
	PROMISE("write(2)");
	if (PREMISE(true, false))
		channel_stop_reading(&self->c);
	EXPECT_EQ(-EPIPE, put(self->c.out, 1));
}

TEST_F(ready, o_nonblock_is_shared_by_dup)
{
	int copy = dup(PREMISE(self->c.in, open("/dev/null", O_RDONLY)));

	PROMISE("dup(2)");
	set_blocking(self->c.in, true);
	ASSERT_EQ(0, stop_blocking(copy));
	EXPECT_EQ(-EAGAIN, take_unless_it_blocks(self->c.in));
}

TEST_F(ready, o_nonblock_is_shared_by_fork)
{
	int fd = PREMISE(self->c.in, open("/dev/null", O_RDONLY));

	PROMISE("fork(2)");
	set_blocking(self->c.in, true);
	ASSERT_EQ(0, aside_result(aside_start(stop_blocking, fd)));
	EXPECT_EQ(-EAGAIN, take_unless_it_blocks(self->c.in));
}

static int take_without_waiting(int fd)
{
	char byte;
	struct iovec one = { &byte, 1 };

	return contract_errno(preadv2(fd, &one, 1, -1, RWF_NOWAIT));
}

TEST_F(ready, rwf_nowait_on_a_blocking_descriptor)
{
	OBSERVATION();
	set_blocking(self->c.in, true);
	OBSERVE_RESULT("result",
		       aside_result(aside_start(take_without_waiting,
						PREMISE(self->c.in, -1))));
}

static void ignore(int number)
{
}

TEST_F(ready, signal_interrupts_a_read_without_sa_restart)
{
	struct sigaction action = { .sa_handler = ignore,
				    .sa_flags = PREMISE(0, SA_RESTART) };
	pid_t reader;

	PROMISE("signal(7)");
	sigaction(SIGUSR1, &action, NULL);
	set_blocking(self->c.in, true);
	reader = aside_start(take_some, self->c.in);
	ASSERT_TRUE(await_sleep(reader));
	kill(reader, SIGUSR1);
	EXPECT_EQ(-EINTR, aside_result(reader));
}

TEST_HARNESS_MAIN
