// SPDX-License-Identifier: GPL-2.0-only
/* What rules do to real sockets, and what the socket device refuses. */
#include <fcntl.h>
#include <kselftest_harness.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "aside.h"
#include "channel.h"
#include "contract_output.h"
#include "ring.h"

#include "socket_fixture.h"

/* Gaps last until the test ends them. @fd was accepted, and @far connected. */
FIXTURE(sock)
{
	struct fickle_dev *dev;
	int listener, fd, far;
};

FIXTURE_VARIANT(sock)
{
	int family;
};

FIXTURE_VARIANT_ADD(sock, tcp){ AF_INET };
FIXTURE_VARIANT_ADD(sock, tcp6){ AF_INET6 };
FIXTURE_VARIANT_ADD(sock, local){ AF_UNIX };

#define SET(key, value) \
	ASSERT_EQ(0, fickle_set(self->dev, FICKLE_SET_##key, value))
#define TRY(...) fickle_inject(self->dev, &(struct fickle_rule){ __VA_ARGS__ })
#define ONCE(...) ASSERT_LT(0, TRY(.count = 1, __VA_ARGS__))
#define SHORT(size) .action = FICKLE_ACTION_SHORT, .bytes = (size)
#define FAILS(number) .action = FICKLE_ACTION_ERRNO, .error = (number)
#define STAT(name) fickle_stat(self->dev, FICKLE_STAT_##name)
#define AWAIT(name, value)                                                 \
	ASSERT_EQ(0, fickle_wait_for(self->dev, FICKLE_STAT_##name, value, \
				     value, contract_timeout_ms()))
#define END_GAPS() ASSERT_EQ(0, fickle_wake_up(self->dev, 0))
#define MASK() ready_now(self->fd, ALL_EVENTS)
#define ARRIVE(size)                                   \
	do {                                           \
		ASSERT_EQ(size, put(self->far, size)); \
		ASSERT_TRUE(soon(self->fd, POLLIN));   \
	} while (0)

static int accept_one(int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);

	return fd < 0 ? -errno : fd;
}

static int receive(int fd, size_t size, int flags)
{
	char buf[100];
	int got = (int)recv(fd, buf, size, flags);

	return got < 0 ? -errno : got;
}

static int take_100(int fd)
{
	return take(fd, 100);
}

static bool off_model(struct fickle_dev *dev)
{
	struct fickle_info info;

	return fickle_get_info(dev, &info) ||
	       (info.state & FICKLE_STATE_OFF_MODEL);
}

FIXTURE_SETUP(sock)
{
	signal(SIGPIPE, SIG_IGN);
	ASSERT_EQ(0, fickle_create(&self->dev, FICKLE_SOCKET, NULL, NULL, 0));
	SET(GAP, FICKLE_MAX_TIME_NS);
	self->listener = listen_on(variant->family);
	ASSERT_EQ(0, fickle_attach_socket(self->dev, self->listener));
	self->far = connect_to(self->listener);
	ASSERT_TRUE(soon(self->listener, POLLIN));
	self->fd = accept_one(self->listener);
	ASSERT_LE(0, self->fd);
}

FIXTURE_TEARDOWN(sock)
{
	fickle_close(self->dev);
}

TEST_F(sock, calls_are_counted_and_traced)
{
	struct fickle_event event;
	uint64_t cursor = 0;

	ARRIVE(10);
	ASSERT_EQ(4, take(self->fd, 4));
	SET(TRACE_EVENTS, 8);
	ASSERT_EQ(6, take(self->fd, 100));
	ASSERT_EQ(3, put(self->fd, 3));
	ASSERT_EQ(1, fickle_trace(self->dev, &cursor, &event, 1));
	EXPECT_EQ(FICKLE_OP_READ, event.op);
	EXPECT_EQ(1, event.connection);
	EXPECT_EQ(4, event.offset);
	EXPECT_EQ(6, event.result);
	EXPECT_EQ(10, STAT(READ_BYTES));
	EXPECT_EQ(3, STAT(WRITE_BYTES));
	EXPECT_EQ(1, STAT(ACCEPTS));
	EXPECT_EQ(2, STAT(OPEN));
	close(self->fd);
	EXPECT_EQ(1, STAT(OPEN));
}

TEST_F(sock, rest_of_a_short_read_is_hidden_until_its_wake_up)
{
	int epoll = epoll_on(self->fd, EPOLLIN | EPOLLET);

	ONCE(.ops = READS, SHORT(3));
	ARRIVE(10);
	ASSERT_EQ(EPOLLIN, event_now(epoll));
	EXPECT_EQ(3, take(self->fd, 100));
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	EXPECT_EQ(0, queued(self->fd));
	EXPECT_EQ(-EAGAIN, take(self->fd, 100));
	EXPECT_EQ(1, STAT(GAPS));
	END_GAPS();
	EXPECT_EQ(EPOLLIN, event_now(epoll));
	EXPECT_EQ(7, take(self->fd, 100));
	EXPECT_FALSE(off_model(self->dev));
}

TEST_F(sock, gap_ends_by_itself_even_for_a_blocking_read)
{
	SET(GAP, 0);
	ASSERT_LT(0, TRY(.ops = READS, SHORT(1)));
	ARRIVE(3);
	set_blocking(self->fd, true);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(1, take(self->fd, 100));
	EXPECT_EQ(3, STAT(HITS));
}

TEST_F(sock, rule_aims_at_a_byte_of_a_connection)
{
	ONCE(.ops = READS, .connection = 2, SHORT(1));
	ONCE(.ops = READS, .connection = 1, .offset = 14, .length = 1,
	     SHORT(1));
	ARRIVE(10);
	EXPECT_EQ(10, take(self->fd, 100));
	ARRIVE(10);
	EXPECT_EQ(5, take(self->fd, 100));
}

TEST_F(sock, input_that_was_counted_or_peeked_at_is_never_late)
{
	ASSERT_LT(0, TRY(.ops = READS, SHORT(2)));
	ARRIVE(10);
	EXPECT_EQ(2, queued(self->fd));
	EXPECT_EQ(POLLIN | POLLOUT, MASK());
	END_GAPS();
	EXPECT_EQ(4, receive(self->fd, 100, MSG_PEEK));
	EXPECT_EQ(4, take(self->fd, 100));
	EXPECT_EQ(4, STAT(READ_BYTES));
}

TEST_F(sock, waitall_and_the_low_water_mark_are_honoured)
{
	int mark = 4;

	SET(GAP, 0);
	ASSERT_LT(0, TRY(.ops = READS, SHORT(1)));
	ARRIVE(20);
	set_blocking(self->fd, true);
	EXPECT_EQ(8, receive(self->fd, 8, MSG_WAITALL));
	setsockopt(self->fd, SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof(mark));
	EXPECT_EQ(4, take(self->fd, 100));
}

TEST_F(sock, hang_up_comes_after_late_input)
{
	ONCE(.ops = READS, SHORT(3));
	ARRIVE(10);
	shutdown(self->far, SHUT_WR);
	EXPECT_EQ(3, take(self->fd, 100));
	EXPECT_EQ(POLLOUT, MASK());
	EXPECT_EQ(-EAGAIN, take(self->fd, 100));
	END_GAPS();
	EXPECT_EQ(7, take(self->fd, 100));
	EXPECT_TRUE(soon(self->fd, POLLRDHUP));
	EXPECT_EQ(0, take(self->fd, 100));
}

TEST_F(sock, no_read_is_short_once_the_hang_up_is_known)
{
	ASSERT_LT(0, TRY(.ops = READS, SHORT(1)));
	ARRIVE(10);
	shutdown(self->far, SHUT_WR);
	ASSERT_TRUE(soon(self->fd, POLLRDHUP));
	EXPECT_EQ(10, take(self->fd, 100));
}

TEST_F(sock, short_write_leaves_the_output_full)
{
	int epoll = epoll_on(self->fd, EPOLLOUT | EPOLLET);

	ASSERT_EQ(EPOLLOUT, event_now(epoll));
	ONCE(.ops = WRITES, SHORT(3));
	EXPECT_EQ(3, put(self->fd, 10));
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	EXPECT_EQ(-EAGAIN, put(self->fd, 7));
	EXPECT_EQ(3, take(self->far, 100));
	END_GAPS();
	EXPECT_EQ(EPOLLOUT, event_now(epoll));
	EXPECT_EQ(7, put(self->fd, 7));
}

TEST_F(sock, sendfile_and_splice_are_short_too)
{
	int file = memfd_create("data", 0), ends[2];

	ASSERT_EQ(10, put(file, 10));
	ASSERT_EQ(0, pipe(ends));
	ONCE(.ops = WRITES, SHORT(3));
	ONCE(.ops = READS, SHORT(4));
	EXPECT_EQ(3, sendfile(self->fd, file, &(off_t){ 0 }, 10));
	ARRIVE(10);
	EXPECT_EQ(4, splice(self->fd, NULL, ends[1], NULL, 100, 0));
}

TEST_F(sock, io_uring_waits_out_eagain_and_gets_a_short_count)
{
	struct ring ring = {};
	char buf[100];

	SET(GAP, 0);
	ONCE(.ops = READS, .io_set = FICKLE_IO_NOWAIT, FAILS(EAGAIN));
	ONCE(.ops = READS, SHORT(3));
	ARRIVE(10);
	set_blocking(self->fd, true);
	ASSERT_EQ(0, ring_open(&ring, 0));
	ring_prep(&ring, 1, IORING_OP_RECV, self->fd, buf, sizeof(buf), 0);
	ASSERT_EQ(1, ring_submit(&ring));
	EXPECT_EQ(3, ring_result(&ring, 1));
	EXPECT_EQ(2, STAT(HITS));
	ring_close(&ring);
}

TEST_F(sock, failed_accept_keeps_the_connection)
{
	ONCE(.ops = ACCEPTS, FAILS(EMFILE));
	ONCE(.ops = ACCEPTS, .connection = 2, FAILS(ECONNABORTED));
	EXPECT_EQ(-EAGAIN, accept_one(self->listener));
	ASSERT_LE(0, connect_to(self->listener));
	ASSERT_TRUE(soon(self->listener, POLLIN));
	EXPECT_EQ(-EMFILE, accept_one(self->listener));
	EXPECT_EQ(-ECONNABORTED, accept_one(self->listener));
	EXPECT_EQ(0, ready_now(self->listener, POLLIN));
	END_GAPS();
	EXPECT_LE(0, accept_one(self->listener));
}

TEST_F(sock, reset_is_seen_by_both_ends)
{
	ONCE(.ops = READS, .action = FICKLE_ACTION_RESET, .bytes = 3);
	ARRIVE(10);
	EXPECT_EQ(3, take(self->fd, 100));
	EXPECT_EQ(POLLERR | POLLHUP, MASK() & (POLLERR | POLLHUP));
	EXPECT_EQ(-ECONNRESET, take(self->fd, 100));
	EXPECT_EQ(0, take(self->fd, 100));
	EXPECT_EQ(-EPIPE, put(self->fd, 1));
	EXPECT_EQ(-ECONNRESET, take(self->far, 100));
}

TEST_F(sock, spurious_readiness_lasts_until_it_is_seen_and_tried)
{
	ONCE(.ops = WRITES, .action = FICKLE_ACTION_WAKE);
	EXPECT_EQ(5, put(self->fd, 5));
	EXPECT_EQ(-EAGAIN, take(self->fd, 100));
	EXPECT_EQ(POLLIN | POLLOUT, MASK());
	EXPECT_EQ(-EAGAIN, take(self->fd, 100));
	EXPECT_EQ(POLLOUT, MASK());
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	signals++;
}

TEST_F(sock, eintr_needs_a_handler_and_brings_its_signal)
{
	struct sigaction action = { .sa_handler = count_signal,
				    .sa_flags = SA_RESTART };

	ONCE(.ops = READS, .io_set = FICKLE_IO_INTERRUPTIBLE, FAILS(EINTR));
	ARRIVE(10);
	set_blocking(self->fd, true);
	sigaction(SIGCHLD, &action, NULL);
	EXPECT_EQ(1, take(self->fd, 1));
	action.sa_flags = 0;
	sigaction(SIGCHLD, &action, NULL);
	EXPECT_EQ(-EINTR, take(self->fd, 1));
	EXPECT_EQ(1, signals);
	EXPECT_FALSE(off_model(self->dev));
	ONCE(.ops = READS, FAILS(EAGAIN));
	EXPECT_EQ(-EAGAIN, take(self->fd, 1));
	EXPECT_TRUE(off_model(self->dev));
}

TEST_F(sock, held_hit_names_its_thread_and_then_gets_its_fault)
{
	struct fickle_held held;
	uint64_t cursor = 0;
	pid_t reader;

	SET(HOLD_HITS, 1);
	ONCE(.ops = READS, SHORT(3));
	ARRIVE(10);
	reader = aside_start(take_100, self->fd);
	AWAIT(HELD, 1);
	ASSERT_EQ(1, fickle_held_ops(self->dev, &cursor, &held, 1));
	EXPECT_EQ(reader, held.thread);
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	EXPECT_EQ(3, aside_result(reader));
}

TEST_F(sock, destroying_the_device_frees_its_sockets_for_another)
{
	pid_t reader;

	ONCE(.ops = READS, SHORT(3));
	ARRIVE(10);
	ASSERT_EQ(3, take(self->fd, 100));
	set_blocking(self->fd, true);
	reader = aside_start(take_100, self->fd);
	ASSERT_TRUE(await_sleep(reader));
	ASSERT_EQ(0, fickle_destroy(self->dev));
	EXPECT_EQ(7, aside_result(reader));
	fickle_close(self->dev);

	ASSERT_EQ(0, fickle_create(&self->dev, FICKLE_SOCKET, NULL, NULL, 0));
	EXPECT_EQ(0, fickle_attach_socket(self->dev, self->fd));
	ONCE(.ops = READS, SHORT(2));
	ARRIVE(10);
	EXPECT_EQ(2, take(self->fd, 100));
}

#define REFUSED(error, words, fd)                                         \
	do {                                                              \
		EXPECT_EQ(-(error), fickle_attach_socket(self->dev, fd)); \
		EXPECT_NE(NULL, strstr(fickle_error(), words));           \
	} while (0)

TEST_F(sock, what_cannot_be_served_is_refused_by_name)
{
	REFUSED(EBUSY, "already", self->fd);
	REFUSED(ENOTSOCK, "not an open socket", memfd_create("file", 0));
	REFUSED(EPROTONOSUPPORT, "datagram",
		socket(variant->family, SOCK_DGRAM, 0));
	REFUSED(EPROTONOSUPPORT, "packet", socket(AF_UNIX, SOCK_SEQPACKET, 0));
	REFUSED(EPROTONOSUPPORT, "family", socket(AF_NETLINK, SOCK_RAW, 0));
	EXPECT_EQ(-EOPNOTSUPP, TRY(.ops = READS, SHORT(0)));
	EXPECT_EQ(-1, setsockopt(self->fd, IPPROTO_TCP, TCP_ULP, "tls", 4));
}

#define ROUNDS 200

/* Its timer takes the CPU from the reader, wherever in its call that may be. */
static int send_pairs_late(int fd)
{
	for (int round = 0; round < ROUNDS; round++)
		if (usleep(100) || put(fd, 2) != 2 || take(fd, 1) != 1)
			return -1;
	return 0;
}

TEST_F(sock, input_that_arrives_during_a_read_does_not_slip_past_the_rules)
{
	pid_t writer = aside_start(send_pairs_late, self->far);
	int unruled = 0;

	SET(GAP, 0);
	ASSERT_LT(0, TRY(.ops = READS, SHORT(1)));
	for (int total = 0; total < 2 * ROUNDS;) {
		int got = take(self->fd, 100);

		if (got == -EAGAIN)
			continue;
		ASSERT_LT(0, got);
		unruled += got > 1;
		total += got;
		if (total % 2 == 0)
			ASSERT_EQ(1, put(self->fd, 1));
	}
	EXPECT_EQ(0, unruled);
	EXPECT_EQ(0, aside_result(writer));
}

TEST_HARNESS_MAIN
