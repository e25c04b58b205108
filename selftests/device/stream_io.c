// SPDX-License-Identifier: GPL-2.0-only
/* A stream's queues, and the calls that move bytes through them. */
#include <signal.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "stream_fixture.h"
#include "util/prng.h"

#define PAGE 4096

TEST_F(stream, carries_bytes_both_ways)
{
	char buf[16] = "";

	EXPECT_EQ(-EAGAIN, take(self->fd, 1));
	EXPECT_EQ(0, take(self->fd, 0));
	FEED("hello");
	EXPECT_EQ(5, queued(self->fd));
	EXPECT_EQ(5, read(self->fd, buf, sizeof(buf)));
	EXPECT_STREQ("hello", buf);

	EXPECT_EQ(0, DRAIN(1));
	EXPECT_EQ(6, write(self->fd, "world!", 6));
	EXPECT_EQ(6, STAT(OUTPUT_BYTES));
	EXPECT_EQ(6, fickle_drain_output(self->dev, buf, sizeof(buf)));
	EXPECT_STREQ("world!", buf);
	EXPECT_EQ(5, STAT(FED_BYTES));
	EXPECT_EQ(5, STAT(READ_BYTES));
	EXPECT_EQ(6, STAT(WRITE_BYTES));
	EXPECT_EQ(6, STAT(DRAINED_BYTES));
	EXPECT_EQ(-ESPIPE, contract_errno(lseek(self->fd, 0, SEEK_SET)));
}

TEST_F(stream, keeps_the_order_as_its_ring_wraps_and_grows)
{
	static char sent[1 << 20], got[1 << 20];
	struct prng prng = { 1 };
	size_t in = 0, out = 0;

	SET(LOOPBACK, 1);
	SET(CAPACITY, sizeof(sent));
	prng_fill(&prng, sent, sizeof(sent));
	while (out < sizeof(sent)) {
		size_t size = 1 + prng_below(&prng, 16 + in / 16);

		if (prng_below(&prng, 2) && in < sizeof(sent)) {
			if (size > sizeof(sent) - in)
				size = sizeof(sent) - in;
			ASSERT_EQ(size, write(self->fd, sent + in, size));
			in += size;
		} else if (out < in) {
			if (size > in - out)
				size = in - out;
			ASSERT_EQ(size, read(self->fd, got + out, size));
			out += size;
		}
	}
	EXPECT_EQ(0, memcmp(sent, got, sizeof(sent)));
}

TEST_F(stream, blocked_read_ends_with_input)
{
	pid_t reader;

	set_blocking(self->fd, true);
	reader = aside_start(take_100, self->fd);
	AWAIT(SLEEPING_READERS, 1);
	FEED("abc");
	EXPECT_EQ(0, STAT(SLEEPING_READERS));
	AWAIT(INPUT_BYTES, 0);
	EXPECT_EQ(3, aside_result(reader));
}

TEST_F(stream, blocked_write_goes_on_as_room_is_made)
{
	pid_t writer;

	SET(CAPACITY, 40);
	set_blocking(self->fd, true);
	writer = aside_start(put_100, self->fd);
	for (int i = 0; i < 2; i++) {
		AWAIT(SLEEPING_WRITERS, 1);
		EXPECT_EQ(40, DRAIN(1000));
	}
	EXPECT_EQ(100, aside_result(writer));
	EXPECT_EQ(20, DRAIN(1000));
}

TEST_F(stream, capacity_shortens_and_then_refuses_writes)
{
	SET(CAPACITY, 10);
	EXPECT_EQ(10, put(self->fd, 25));
	EXPECT_EQ(-EAGAIN, put(self->fd, 1));
	EXPECT_EQ(3, DRAIN(3));
	EXPECT_EQ(3, put(self->fd, 25));
	SET(CAPACITY, 0);
	EXPECT_EQ(10, DRAIN(100));
	EXPECT_EQ(-EAGAIN, put(self->fd, 1));
	EXPECT_EQ(0, MASK());
}

TEST_F(stream, small_write_is_all_or_nothing)
{
	SET(CAPACITY, 10);
	SET(ATOMIC_WRITE, 6);
	EXPECT_EQ(6, put(self->fd, 6));
	EXPECT_EQ(-EAGAIN, put(self->fd, 6));
	EXPECT_EQ(4, put(self->fd, 7));
}

TEST_F(stream, read_is_bounded_by_its_setting)
{
	SET(MAX_READ, 4);
	FEED("abcdef");
	EXPECT_EQ(4, take(self->fd, 100));
	EXPECT_EQ(2, take(self->fd, 100));
}

TEST_F(stream, end_comes_after_the_queued_input)
{
	ASSERT_EQ(0, fickle_feed(self->dev, "abc", 3, FICKLE_STEP_END));
	EXPECT_EQ(-EPIPE, fickle_feed(self->dev, "d", 1, 0));
	EXPECT_EQ(3, take(self->fd, 100));
	EXPECT_EQ(0, STAT(END_READS));
	EXPECT_EQ(0, take(self->fd, 100));
	SET(END_ERRNO, EIO);
	EXPECT_EQ(-EIO, take(self->fd, 100));
	EXPECT_EQ(2, STAT(END_READS));
	EXPECT_EQ(1, put(self->fd, 1));

	ASSERT_EQ(0, fickle_feed(self->dev, "d", 1, FICKLE_STEP_REOPEN));
	EXPECT_EQ(1, take(self->fd, 100));
	EXPECT_EQ(-EAGAIN, take(self->fd, 100));
}

TEST_F(stream, hang_up_ends_blocked_calls)
{
	pid_t reader, writer;

	SET(CAPACITY, 0);
	SET(SIGPIPE, 0);
	set_blocking(self->fd, true);
	reader = aside_start(take_100, self->fd);
	writer = aside_start(put_100, self->fd);
	AWAIT(SLEEPING_READERS, 1);
	AWAIT(SLEEPING_WRITERS, 1);
	STEP(.flags = FICKLE_STEP_HANG_UP);
	EXPECT_EQ(0, aside_result(reader));
	EXPECT_EQ(-EPIPE, aside_result(writer));
}

TEST_F(stream, write_to_closed_output_raises_sigpipe)
{
	signal(SIGPIPE, SIG_DFL);
	STEP(.flags = FICKLE_STEP_CLOSE);
	EXPECT_EQ(ASIDE_KILLED, aside_result(aside_start(put_100, self->fd)));
	SET(CLOSED_ERRNO, EIO);
	EXPECT_EQ(-EIO, put(self->fd, 1));
	SET(CLOSED_ERRNO, 0);
	EXPECT_EQ(1, put(self->fd, 1));
}

TEST_F(stream, pending_error_is_returned_once_after_the_input)
{
	FEED("abc");
	STEP(.error = ECONNRESET);
	EXPECT_EQ(3, take(self->fd, 100));
	EXPECT_EQ(POLLOUT | POLLERR, MASK());
	EXPECT_EQ(-ECONNRESET, take(self->fd, 100));
	EXPECT_EQ(POLLOUT, MASK());
	STEP(.error = ECONNREFUSED);
	EXPECT_EQ(-ECONNREFUSED, put(self->fd, 1));
	EXPECT_EQ(1, put(self->fd, 1));
}

TEST_F(stream, vectors_are_one_call)
{
	char one[3] = "", two[8] = "";
	struct iovec from[] = { { "ab", 2 }, { "", 0 }, { "cdef", 4 } };
	struct iovec to[] = { { one, 2 }, { two, 7 } };

	SET(LOOPBACK, 1);
	SET(CAPACITY, 5);
	EXPECT_EQ(5, writev(self->fd, from, 3));
	EXPECT_EQ(5, readv(self->fd, to, 2));
	EXPECT_STREQ("ab", one);
	EXPECT_STREQ("cde", two);
	EXPECT_EQ(1, STAT(READS));
	EXPECT_EQ(1, STAT(WRITES));
}

TEST_F(stream, splices_both_ways)
{
	static char sent[3 * PAGE + 5], got[sizeof(sent)];
	struct prng prng = { 2 };
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	prng_fill(&prng, sent, sizeof(sent));
	ASSERT_EQ(0, fickle_feed(self->dev, sent, sizeof(sent), 0));
	ASSERT_EQ(sizeof(sent),
		  splice(self->fd, NULL, ends[1], NULL, 65536, 0));
	ASSERT_EQ(sizeof(sent),
		  splice(ends[0], NULL, self->fd, NULL, 65536, 0));
	EXPECT_EQ(sizeof(sent), fickle_drain_output(self->dev, got, 65536));
	EXPECT_EQ(0, memcmp(sent, got, sizeof(sent)));
}

TEST_F(stream, nowait_can_be_refused)
{
	char byte;
	struct iovec one = { &byte, 1 };
	int fd;

	set_blocking(self->fd, true);
	EXPECT_EQ(-EAGAIN,
		  contract_errno(preadv2(self->fd, &one, 1, -1, RWF_NOWAIT)));
	SET(NOWAIT, 0);
	fd = fickle_open(self->dev, O_RDONLY);
	EXPECT_EQ(-EOPNOTSUPP,
		  contract_errno(preadv2(fd, &one, 1, -1, RWF_NOWAIT)));
}

/* @good pages, of which only the first is present, and then a bad one. */
static char *pages_and_hole(int good)
{
	size_t size = (size_t)good * PAGE;
	char *pages = mmap(NULL, size + PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED || mprotect(pages + size, PAGE, PROT_NONE))
		abort();
	pages[0] = 1;
	return pages;
}

TEST_F(stream, missing_pages_do_not_shorten_a_call)
{
	SET(LOOPBACK, 1);
	EXPECT_EQ(8 * PAGE, write(self->fd, pages_and_hole(8), 8UL * PAGE));
	EXPECT_EQ(8 * PAGE, read(self->fd, pages_and_hole(8), 8UL * PAGE));
}

TEST_F(stream, bad_buffer_loses_nothing)
{
	char *hole = pages_and_hole(1) + PAGE;
	char buf[16] = "";

	FEED("abcdef");
	EXPECT_EQ(-EFAULT, contract_errno(read(self->fd, hole, 6)));
	EXPECT_EQ(-EFAULT,
		  fickle_feed(self->dev, hole - 2, 4, FICKLE_STEP_END));
	EXPECT_EQ(2, read(self->fd, hole - 2, 6));
	EXPECT_EQ(4, read(self->fd, buf, sizeof(buf)));
	EXPECT_STREQ("cdef", buf);
	EXPECT_EQ(-EAGAIN, take(self->fd, 1));

	EXPECT_EQ(-EFAULT, contract_errno(write(self->fd, hole, 6)));
	EXPECT_EQ(2, write(self->fd, hole - 2, 6));
	EXPECT_EQ(-EFAULT, fickle_drain_output(self->dev, hole, 6));
	EXPECT_EQ(2, fickle_drain_output(self->dev, buf, sizeof(buf)));
	EXPECT_EQ(0, memcmp(buf, "ab", 2));
}

TEST(default_stream_returns_what_a_shell_writes)
{
	int fd = open(FICKLE_DEVICE_DIR "/stream0", O_WRONLY | O_TRUNC);
	char buf[8] = "";

	ASSERT_EQ(3, write(fd, "hi\n", 3));
	close(fd);
	fd = open(FICKLE_DEVICE_DIR "/stream0", O_RDONLY | O_NONBLOCK);
	EXPECT_EQ(3, read(fd, buf, sizeof(buf)));
	EXPECT_STREQ("hi\n", buf);
}

TEST_HARNESS_MAIN
