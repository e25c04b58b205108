// SPDX-License-Identifier: GPL-2.0-only
/* Each allocation of a call fails in turn. The call must then work, or say ENOMEM or EAGAIN. */
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/uio.h>

#include "channel.h"
#include "contract.h"
#include "lib/source.h"
#include "linux_aio.h"
#include "module.h"
#include "subject.h"

/* More than fit on the kernel's stack. */
#define MANY 700
#define PIECES 16

static struct channel stream;
static struct subject file;
static struct ring ring;
static aio_context_t context;
static unsigned int nth;
static bool fired;

#define SHORT_OF_MEMORY(call)                \
	({                                   \
		allocation_fail(nth);        \
		long result_ = call;         \
		fired = allocation_failed(); \
		result_;                     \
	})

/* These return 1 if all went right. A failed call must leave nothing behind. */

static long create_and_add(void)
{
	int epoll = -1, err = SHORT_OF_MEMORY(({
				epoll = contract_errno(epoll_create1(0));
				epoll < 0 ? epoll :
					    epoll_change(epoll, EPOLL_CTL_ADD,
							 stream.in, EPOLLIN);
			}));
	bool is_right;

	channel_arrive(&stream, 1);
	is_right = epoll < 0 || (err ? epoll_change(epoll, EPOLL_CTL_DEL,
						    stream.in, 0) == -ENOENT :
				       event_now(epoll) == EPOLLIN);
	take(stream.in, 1);
	close(epoll);
	return !is_right ? 0 : err ?: 1;
}

static long long_poll(void)
{
	static struct pollfd many[MANY];

	for (int i = 0; i < MANY; i++)
		many[i] = (struct pollfd){ i ? -1 : stream.in, POLLOUT, 0 };
	return SHORT_OF_MEMORY(contract_errno(poll(many, MANY, 0)));
}

static long long_select(void)
{
	fd_set set;

	FD_ZERO(&set);
	FD_SET(dup2(stream.in, MANY), &set);
	return SHORT_OF_MEMORY(contract_errno(
		select(MANY + 1, NULL, &set, NULL, &(struct timeval){})));
}

static long by_aio(struct iocb request, long wanted)
{
	long result = SHORT_OF_MEMORY(aio_submit(context, &request));

	if (result == 1)
		result = aio_next(context, contract_timeout_ms()).res;
	return result < 0 ? result : result == wanted;
}

static long aio_sync(void)
{
	return by_aio((struct iocb){ .aio_lio_opcode = IOCB_CMD_FSYNC,
				     .aio_fildes = file.fd },
		      0);
}

static long direct_read(bool waits)
{
	static char data[PIECES][512] __attribute__((aligned(BLOCK)));
	int fd = subject_open(&file, O_DIRECT);
	struct iovec pieces[PIECES];
	long result;

	for (int i = 0; i < PIECES; i++)
		pieces[i] = (struct iovec){ memset(data[i], 0, 512), 512 };
	if (waits)
		result = SHORT_OF_MEMORY(
			contract_errno(preadv(fd, pieces, PIECES, 0)));
	else
		result =
			by_aio((struct iocb){ .aio_lio_opcode = IOCB_CMD_PREADV,
					      .aio_fildes = fd,
					      .aio_buf = (uintptr_t)pieces,
					      .aio_nbytes = PIECES },
			       sizeof(data));
	close(fd);
	return result < 0 ? result : data[PIECES - 1][511] == OLD;
}

static long plain_direct_read(void)
{
	return direct_read(true);
}

static long aio_direct_read(void)
{
	return direct_read(false);
}

static void submit_short_of_memory(void)
{
	ring_publish(&ring);
	if (SHORT_OF_MEMORY(
		    io_uring_enter(ring.uring.ring_fd, 1, 0, 0, NULL)) != 1)
		ring_submit(&ring);
}

static long by_ring(void)
{
	int result;

	submit_short_of_memory();
	channel_arrive(&stream, 1);
	result = ring_result(&ring, 1);
	take(stream.in, 1);
	return result;
}

static long ring_waiting_read(void)
{
	static char byte;

	ring_read(&ring, 1, stream.in, &byte, 1, 0);
	return by_ring();
}

static long ring_waiting_poll(void)
{
	ring_poll(&ring, 1, stream.in, POLLIN);
	return by_ring();
}

/* A kernel that can fail copies from and to the caller counts them among the allocations. */
static bool tells_of_the_fault(long result)
{
	return result == -ENOMEM || result == -EAGAIN ||
	       (result == -EFAULT &&
		!access("/sys/kernel/debug/fail_usercopy", F_OK));
}

/* A leak moves it. The first free one is for the file that arms the fault. */
static int second_free_descriptor(void)
{
	int first = dup(stream.in), second = dup(stream.in);

	close(first);
	close(second);
	return second;
}

TEST(a_call_works_or_says_that_memory_is_short)
{
	static long (*const calls[])(void) = {
		create_and_add,	   long_poll,	      long_select,
		aio_sync,	   plain_direct_read, aio_direct_read,
		ring_waiting_read, ring_waiting_poll,
	};

	PROMISE("errno(3)");
	REQUIRE(!allocations_fail(0), "the kernel cannot fail allocations");
	REQUIRE(!aio_open(&context), "no Linux AIO");
	channel_open(&stream, CHANNEL_SOCKET, false);
	ASSERT_EQ(0, fickle_set(stream.dev, FICKLE_SET_WAIT_QUEUES, 2));
	ASSERT_MADE(subject_make(&file, "ext4"));
	ASSERT_EQ(0, PREMISE(0, put_block(file.fd, 1, NEW)));
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		for (nth = 1, fired = true; fired; nth++) {
			long result;
			int spare;

			/* An older ring would have spare requests. */
			OPEN_RING(&ring, 0);
			spare = second_free_descriptor();
			result = calls[i]();
			EXPECT_EQ(spare, second_free_descriptor());
			EXPECT_TRUE(result == 1 ||
				    (fired && tells_of_the_fault(result)))
			TH_LOG("call %zu gave %ld at allocation %u", i, result,
			       nth);
		}
		EXPECT_LT(2, nth);
	}
	subject_free(&file);
}

/* The wake-up comes through the first queue, when there was no memory to join the second. */
TEST(a_multishot_poll_that_is_woken_as_it_runs_short_goes_on_or_ends)
{
	PROMISE("io_uring_enter(2)");
	REQUIRE(!allocations_fail(0), "the kernel cannot fail allocations");
	for (nth = 1, fired = true; fired; nth++) {
		struct ring_cqe cqe;

		OPEN_RING(&ring, 0);
		channel_open(&stream, CHANNEL_SOCKET, false);
		ASSERT_EQ(0, fickle_set(stream.dev, FICKLE_SET_WAIT_QUEUES, 2));
		ASSERT_EQ(0, fickle_set(stream.dev, FICKLE_SET_POLL,
					FICKLE_POLL_EARLY));
		channel_arrive(&stream, 1);
		ring_poll(&ring, 1, stream.in, POLLIN)->len =
			IORING_POLL_ADD_MULTI;
		submit_short_of_memory();
		do
			cqe = ring_await(&ring, 1);
		while (ring_ready(&ring));
		EXPECT_NE(RING_NO_CQE, cqe.res);
		if (cqe.flags & IORING_CQE_F_MORE) {
			if (PREMISE(true, false))
				channel_arrive(&stream, 1);
			EXPECT_EQ(POLLIN, ring_result(&ring, 1));
		}
		channel_close(&stream);
	}
	EXPECT_LT(2, nth);
}

TEST_HARNESS_MAIN
