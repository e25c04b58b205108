// SPDX-License-Identifier: GPL-2.0-only
/* Rules on a stream, its refusals and limits, and how it ends. */
#include <linux/userfaultfd.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "stream_fixture.h"

#define FAIL_WITH(code) .action = FICKLE_ACTION_ERRNO, .error = (code)
#define SHORTEN_TO(size) .action = FICKLE_ACTION_SHORT, .bytes = (size)

TEST_F(stream, rule_shortens_one_direction)
{
	int rule = INJECT(.ops = READS, SHORTEN_TO(2));

	FEED("abcde");
	EXPECT_EQ(2, take(self->fd, 100));
	EXPECT_EQ(100, put(self->fd, 100));
	EXPECT_EQ(1, fickle_hits(self->dev, rule));
	rule = INJECT(.ops = WRITES, SHORTEN_TO(7));
	set_blocking(self->fd, true);
	EXPECT_EQ(7, put(self->fd, 100));
	EXPECT_EQ(1, fickle_hits(self->dev, rule));
	EXPECT_EQ(107, STAT(OUTPUT_BYTES));
	EXPECT_FALSE(off_model(self->dev));
}

TEST_F(stream, injected_errno_moves_nothing)
{
	static const int errors[] = { EINTR, EIO, ENOSPC, EPIPE, EHWPOISON };

	FEED("abc");
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		int rule = INJECT(.ops = READS | WRITES, .count = 2,
				  FAIL_WITH(errors[i]));

		EXPECT_EQ(-errors[i], take(self->fd, 100));
		EXPECT_EQ(-errors[i], put(self->fd, 100));
		EXPECT_EQ(2, fickle_hits(self->dev, rule));
	}
	EXPECT_EQ(3, take(self->fd, 100));
	EXPECT_EQ(0, STAT(OUTPUT_BYTES));
	EXPECT_FALSE(off_model(self->dev));
}

TEST_F(stream, rule_can_wait_for_a_place_in_the_stream)
{
	ASSERT_LT(0, INJECT(.ops = WRITES, .offset = 20, FAIL_WITH(EIO)));
	EXPECT_EQ(10, put(self->fd, 10));
	EXPECT_EQ(10, put(self->fd, 10));
	EXPECT_EQ(-EIO, put(self->fd, 10));
}

TEST_F(stream, injected_eagain_is_followed_by_a_wake_up)
{
	int in = epoll_on(self->fd, EPOLLIN | EPOLLET);
	int out = epoll_on(self->fd, EPOLLOUT | EPOLLET);

	ASSERT_LT(0, INJECT(.ops = READS | WRITES, .io_set = FICKLE_IO_NOWAIT,
			    FAIL_WITH(EAGAIN)));
	FEED("abc");
	EXPECT_EQ(EPOLLIN, event_now(in));
	EXPECT_EQ(EPOLLOUT, event_now(out));
	EXPECT_EQ(-EAGAIN, take(self->fd, 100));
	EXPECT_EQ(EPOLLIN, event_now(in));
	EXPECT_EQ(NO_EVENT, event_now(out));
	EXPECT_EQ(-EAGAIN, put(self->fd, 100));
	EXPECT_EQ(EPOLLOUT, event_now(out));

	set_blocking(self->fd, true);
	EXPECT_EQ(3, take(self->fd, 100));
	EXPECT_FALSE(off_model(self->dev));
}

TEST_F(stream, eagain_on_a_blocking_call_is_off_the_model)
{
	ASSERT_LT(0, INJECT(.ops = READS, FAIL_WITH(EAGAIN)));
	set_blocking(self->fd, true);
	EXPECT_EQ(-EAGAIN, take(self->fd, 100));
	EXPECT_TRUE(off_model(self->dev));
}

TEST_F(stream, zero_read_before_the_end_is_off_the_model)
{
	ASSERT_LT(0, INJECT(.ops = READS | WRITES, SHORTEN_TO(0)));
	FEED("abc");
	EXPECT_EQ(0, put(self->fd, 100));
	EXPECT_FALSE(off_model(self->dev));
	EXPECT_EQ(0, take(self->fd, 100));
	EXPECT_EQ(3, queued(self->fd));
	EXPECT_TRUE(off_model(self->dev));
}

TEST_F(stream, delay_passes_before_the_call)
{
	struct fickle_event events[2];
	uint64_t cursor = 0;

	ASSERT_LT(0, INJECT(.ops = WRITES, .action = FICKLE_ACTION_DELAY,
			    .time_ns = 20000000));
	EXPECT_EQ(1, put(self->fd, 1));
	ASSERT_EQ(2, fickle_trace(self->dev, &cursor, events, 2));
	EXPECT_EQ(FICKLE_OP_PARK, events[0].op);
	EXPECT_LE(19000000, events[1].time_ns - events[0].time_ns);
}

TEST_F(stream, held_call_goes_on_or_fails_when_released)
{
	char byte;
	struct iovec one = { &byte, 1 };
	pid_t reader;

	ASSERT_LT(0, INJECT(.ops = READS, .action = FICKLE_ACTION_HOLD));
	FEED("abc");
	EXPECT_EQ(-EAGAIN,
		  contract_errno(preadv2(self->fd, &one, 1, -1, RWF_NOWAIT)));
	for (int error = EIO; error >= 0; error -= EIO) {
		reader = aside_start(take_100, self->fd);
		AWAIT(HELD, 1);
		EXPECT_EQ(3, queued(self->fd));
		EXPECT_EQ(1, fickle_release_held(self->dev, 0, error));
		EXPECT_EQ(error ? -error : 3, aside_result(reader));
	}
}

static void ignore(int number)
{
}

TEST_F(stream, signal_interrupts_blocked_and_held_calls)
{
	struct sigaction action = { .sa_handler = ignore };
	pid_t reader, writer;

	ASSERT_EQ(0, sigaction(SIGUSR1, &action, NULL));
	SET(CAPACITY, 30);
	set_blocking(self->fd, true);
	reader = aside_start(take_100, self->fd);
	writer = aside_start(put_100, self->fd);
	AWAIT(SLEEPING_READERS, 1);
	AWAIT(SLEEPING_WRITERS, 1);
	kill(reader, SIGUSR1);
	kill(writer, SIGUSR1);
	EXPECT_EQ(-EINTR, aside_result(reader));
	EXPECT_EQ(30, aside_result(writer));
	EXPECT_EQ(0, STAT(SLEEPING_READERS) + STAT(SLEEPING_WRITERS));

	ASSERT_LT(0, INJECT(.ops = READS, .action = FICKLE_ACTION_HOLD));
	reader = aside_start(take_100, self->fd);
	AWAIT(HELD, 1);
	kill(reader, SIGKILL);
	EXPECT_EQ(ASIDE_KILLED, aside_result(reader));
	EXPECT_EQ(0, STAT(HELD));
}

TEST_F(stream, destroy_fails_blocked_held_and_later_calls)
{
	int epoll = epoll_on(self->fd, EPOLLIN);
	pid_t reader, writer;

	ASSERT_LT(0, INJECT(.ops = WRITES, .action = FICKLE_ACTION_HOLD));
	set_blocking(self->fd, true);
	reader = aside_start(take_100, self->fd);
	writer = aside_start(put_100, self->fd);
	AWAIT(SLEEPING_READERS, 1);
	AWAIT(HELD, 1);
	ASSERT_EQ(0, fickle_destroy(self->dev));
	EXPECT_EQ(-ENODEV, aside_result(reader));
	EXPECT_EQ(-ENODEV, aside_result(writer));
	EXPECT_EQ(EPOLLERR | EPOLLHUP, event_now(epoll));
	EXPECT_EQ(-ENODEV, take(self->fd, 1));
	EXPECT_EQ(-ENODEV, put(self->fd, 1));
	EXPECT_EQ(-ENODEV, fickle_feed(self->dev, "x", 1, 0));
}

/* Writes from a page that never comes. */
static int write_from_limbo(int fd)
{
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = { .range.len = 4096,
					 .mode = UFFDIO_REGISTER_MODE_MISSING };
	int handler = (int)syscall(SYS_userfaultfd, 0);
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	range.range.start = (uintptr_t)page;
	if (ioctl(handler, UFFDIO_API, &api) ||
	    ioctl(handler, UFFDIO_REGISTER, &range))
		return -ENOSYS;
	return (int)contract_errno(write(fd, page, 1));
}

TEST_F(stream, stuck_buffer_holds_up_nobody_else)
{
	int probe = (int)syscall(SYS_userfaultfd, 0);
	pid_t writer;

	if (probe < 0)
		SKIP(return, "this kernel has no userfaultfd");
	writer = aside_start(write_from_limbo, self->fd);
	ASSERT_TRUE(await_sleep(writer));
	EXPECT_EQ(1, put(self->fd, 1));
	EXPECT_EQ(1, DRAIN(100));
	FEED("x");
	EXPECT_EQ(0, fickle_destroy(self->dev));
	EXPECT_TRUE(aside_running(writer));
	kill(writer, SIGKILL);
	EXPECT_EQ(ASIDE_KILLED, aside_result(writer));
}

TEST_F(stream, bad_step_changes_nothing)
{
	static const struct fickle_step bad[] = {
		{ .flags = 1U << 31 },
		{ .flags = FICKLE_STEP_MASK, .raise = POLLRDNORM },
		{ .flags = FICKLE_STEP_MASK, .raise = POLLIN, .hide = POLLIN },
		{ .raise = POLLIN },
		{ .wake = POLLNVAL },
		{ .pretend = POLLHUP },
		{ .error = EAGAIN },
		{ .error = 512 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct fickle_step step = bad[i];

		step.flags |= FICKLE_STEP_END;
		step.buf = (uintptr_t)bad;
		step.length = 1;
		EXPECT_EQ(-EINVAL, fickle_take_step(self->dev, &step));
	}
	EXPECT_EQ(-EFAULT, TRY_STEP(.buf = -4096ULL, .length = 8192));
	EXPECT_EQ(-EAGAIN, take(self->fd, 1));
	EXPECT_EQ(POLLOUT, MASK());
}

TEST_F(stream, refuses_what_it_cannot_do)
{
	struct fickle_step step = { .dev = fickle_id(self->dev) };

	EXPECT_EQ(-EOPNOTSUPP,
		  INJECT(.ops = WRITES, .action = FICKLE_ACTION_CUT));
	EXPECT_EQ(-EOPNOTSUPP,
		  INJECT(.ops = WRITES, .bytes = 512, FAIL_WITH(EIO)));
	EXPECT_EQ(-EINVAL, fickle_set(self->dev, FICKLE_SET_WAIT_QUEUES, 3));
	EXPECT_EQ(-EINVAL, fickle_set(self->dev, FICKLE_SET_END_MASK, 0x40));
	EXPECT_EQ(-EINVAL, fickle_set(self->dev, FICKLE_SET_CAPACITY,
				      FICKLE_MAX_QUEUE + 1));
	EXPECT_EQ(-ENOTTY, fickle_command(self->fd, FICKLE_CMD_STEP, &step,
					  sizeof(step)));
}

static uint64_t memory_used(int fd)
{
	struct fickle_api api = {};

	if (fickle_command(fd, FICKLE_CMD_API, &api, sizeof(api)))
		abort();
	return api.memory_used;
}

TEST_F(stream, input_is_limited_and_charged)
{
	char *zeroes = mmap(NULL, FICKLE_MAX_QUEUE, PROT_READ,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t before = memory_used(self->fd);

	ASSERT_EQ(0, fickle_feed(self->dev, zeroes, 1 << 20, 0));
	EXPECT_EQ(before + (1 << 20), memory_used(self->fd));
	EXPECT_EQ(-ENOSPC, fickle_feed(self->dev, zeroes, FICKLE_MAX_QUEUE, 0));
	EXPECT_NE(NULL, strstr(fickle_error(), "64 MiB"));
	for (int i = 0; i < 16; i++)
		EXPECT_EQ(65536, take(self->fd, 65536));
	EXPECT_EQ(before, memory_used(self->fd));
}

TEST_HARNESS_MAIN
