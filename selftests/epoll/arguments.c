// SPDX-License-Identifier: GPL-2.0-only
/* What the multiplexers refuse, and the edges of what they take. */
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include "fixture.h"

/* More than fit on the kernel's stack and in one page. */
#define MANY 700

static void *read_only_page(void)
{
	return mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

TEST(epoll_create_checks_its_flags_and_the_limit)
{
	int epoll = epoll_create1(PREMISE(EPOLL_CLOEXEC, 0));

	PROMISE("epoll_create(2)");
	EXPECT_EQ(FD_CLOEXEC, fcntl(epoll, F_GETFD));
	EXPECT_EQ(0, fcntl(epoll_create1(0), F_GETFD));
	OBSERVE_BOOL("read_write", fcntl(epoll, F_GETFL) & O_RDWR);
	EXPECT_EQ(-EINVAL, contract_errno(epoll_create1(O_NONBLOCK)));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, 3 }));
	EXPECT_EQ(-EMFILE, contract_errno(epoll_create1(0)));
}

TEST_F(ready, deleted_item_is_unknown_and_can_be_added_again)
{
	int fd = self->c.in, epoll = epoll_on(fd, EPOLLIN | EPOLLWAKEUP);

	PROMISE("epoll_ctl(2)");
	EXPECT_EQ(0, PREMISE(epoll_change(epoll, EPOLL_CTL_DEL, fd, 0), 0));
	EXPECT_EQ(-ENOENT, epoll_change(epoll, EPOLL_CTL_DEL, fd, 0));
	EXPECT_EQ(-ENOENT, epoll_change(epoll, EPOLL_CTL_MOD, fd, EPOLLIN));
	channel_arrive(&self->c, 1);
	EXPECT_EQ(NO_EVENT, event_now(epoll));
	EXPECT_EQ(0, epoll_change(epoll, EPOLL_CTL_ADD, fd, EPOLLIN));
	EXPECT_EQ(0, epoll_change(epoll, EPOLL_CTL_MOD, fd,
				  EPOLLIN | EPOLLWAKEUP));
	EXPECT_EQ(EPOLLIN, event_now(epoll));
}

TEST(mod_cannot_mask_hup_or_err)
{
	struct channel pipe;
	int in, out;

	PROMISE("epoll_ctl(2)");
	channel_open(&pipe, CHANNEL_PIPE, true);
	in = epoll_on(pipe.in, EPOLLIN);
	out = epoll_on(pipe.out, EPOLLOUT);
	ASSERT_EQ(0, epoll_change(in, EPOLL_CTL_MOD, pipe.in, 0));
	ASSERT_EQ(0, epoll_change(out, EPOLL_CTL_MOD, pipe.out, 0));
	if (PREMISE(true, false))
		channel_hang_up(&pipe);
	EXPECT_EQ(EPOLLHUP, event_now(in));
	EXPECT_EQ(EPOLLERR, event_now(out));
}

TEST_F(ready, wait_refuses_bad_arguments)
{
	int epoll = epoll_on(self->c.in, EPOLLIN | EPOLLET);
	struct epoll_event event;

	PROMISE("epoll_wait(2)");
	ARRIVE_UNLESS_BROKEN(&self->c, 1);
	EXPECT_EQ(-EINVAL, contract_errno(syscall(SYS_epoll_pwait, epoll,
						  &event, 0, 0, NULL, 0)));
	EXPECT_EQ(-EINVAL, event_now(self->c.in));
	EXPECT_EQ(-EBADF, event_now(-1));
	EXPECT_EQ(-EFAULT,
		  contract_errno(epoll_wait(epoll, read_only_page(), 1, 0)));
	OBSERVE_BOOL("edge_is_kept", event_now(epoll) == EPOLLIN);
}

TEST(instances_that_may_watch_one_through_another)
{
	struct channel pipe;
	int inner, last = -1, count, err = 0;

	OBSERVATION();
	channel_open(&pipe, CHANNEL_PIPE, true);
	inner = PREMISE(epoll_on(pipe.in, EPOLLIN), pipe.in);
	for (count = 0; count < MANY && !err; count++) {
		last = epoll_create1(0);
		ASSERT_LE(0, last);
		err = epoll_change(last, EPOLL_CTL_ADD, inner, EPOLLIN);
	}
	OBSERVE("instances", "%d", count - !!err);
	OBSERVE_RESULT("refusal", err);
	OBSERVE_RESULT("del", epoll_change(last, EPOLL_CTL_DEL, inner, 0));
}

TEST(a_file_that_is_added_under_many_instances)
{
	int inner = epoll_create1(0), fd = eventfd(0, 0);
	int other = epoll_on(fd, EPOLLIN);

	OBSERVATION();
	for (int i = 0; i < PREMISE(MANY, 1); i++)
		ASSERT_LE(0, epoll_on(inner, EPOLLIN));
	OBSERVE_RESULT("add", epoll_change(inner, EPOLL_CTL_ADD, fd, EPOLLIN));
	OBSERVE_BOOL("nests_elsewhere", epoll_on(other, EPOLLIN) >= 0);
}

TEST(poll_takes_a_long_array_and_refuses_a_bad_one)
{
	static struct pollfd many[MANY];
	struct channel pipe;

	PROMISE("poll(2)");
	channel_open(&pipe, CHANNEL_PIPE, true);
	for (int i = 0; i < MANY; i++)
		many[i] = (struct pollfd){ i % 7 ? pipe.in : pipe.out,
					   POLLIN | POLLOUT, POLLERR };
	EXPECT_EQ(MANY / 7, poll(many, PREMISE(MANY, 7), 0));
	for (int i = 0; i < MANY && !contract_break_premise(); i++)
		EXPECT_EQ(i % 7 ? 0 : POLLOUT, many[i].revents);
	EXPECT_EQ(0, poll(NULL, 0, 1));
	EXPECT_EQ(-EFAULT, contract_errno(poll(read_only_page(), 1, 0)));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, 64 }));
	EXPECT_EQ(-EINVAL, contract_errno(poll(many, 65, 0)));
}

/* Asks all three sets about @fds, which end with -1. */
static int select_all(const int *fds, int count, fd_set sets[3])
{
	FD_ZERO(&sets[0]);
	for (; *fds >= 0; fds++)
		FD_SET(*fds, &sets[0]);
	sets[1] = sets[2] = sets[0];
	return contract_errno(select(count, &sets[0], &sets[1], &sets[2],
				     &(struct timeval){}));
}

TEST(select_fills_and_clears_each_set_in_every_word)
{
	static const int fds[] = { 40, 70, 900, -1 };
	struct fickle_step step = { .flags = FICKLE_STEP_MASK,
				    .raise = POLLIN | PREMISE(POLLPRI, 0) };
	struct channel stream;
	fd_set sets[3];

	PROMISE("select(2)");
	channel_open(&stream, CHANNEL_SOCKET, false);
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(fds[i], dup2(stream.in, fds[i]));
	for (int ready = 1; ready >= 0; ready--) {
		ASSERT_EQ(0, fickle_take_step(stream.dev, &step));
		EXPECT_EQ(9 * ready, select_all(fds, 901, sets));
		for (int i = 0; i < 9; i++)
			EXPECT_EQ(ready, FD_ISSET(fds[i % 3], &sets[i / 3]));
		step.raise = 0;
		step.hide = POLLOUT;
	}
	EXPECT_EQ(0, select_all(fds, FD_SETSIZE, sets));
	EXPECT_EQ(-EINVAL, select_all(fds, -1, sets));
	close(fds[0]);
	EXPECT_EQ(-EBADF, select_all(fds, 901, sets));
}

TEST(bad_memory_and_bad_changes_are_refused)
{
	fd_set *fixed =
		mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = eventfd(1, 0), epoll = epoll_on(fd, EPOLLIN);
	struct timeval now = {};

	PROMISE("select(2), poll(2) and epoll_ctl(2)");
	FD_SET(fd, fixed);
	ASSERT_EQ(0, mprotect(fixed, 1, PREMISE(PROT_READ, PROT_WRITE)));
	for (int i = 0; i < 6; i++) {
		fd_set *sets[3] = {};

		sets[i % 3] = i < 3 ? fixed : (void *)8;
		EXPECT_EQ(-EFAULT,
			  contract_errno(select(fd + 1, sets[0], sets[1],
						sets[2], &now)));
	}
	EXPECT_EQ(-EFAULT,
		  contract_errno(syscall(SYS_ppoll, 8, 1, NULL, NULL, 0)));
	EXPECT_EQ(-EINVAL, epoll_change(fd, EPOLL_CTL_ADD, epoll, EPOLLIN));
	EXPECT_EQ(-EINVAL, epoll_change(epoll, 99, fd, EPOLLIN));
	EXPECT_EQ(-EINVAL, epoll_on(epoll, EPOLLIN | EPOLLEXCLUSIVE));
}

TEST(select_looks_at_no_bit_past_its_count_or_the_table)
{
	static const int fds[] = { 40, 50, -1 };
	char *end = mmap(NULL, 2L << 16, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) +
		    (1 << 16);
	fd_set sets[3];

	OBSERVATION();
	ASSERT_EQ(40, dup2(eventfd(0, 0), 40));
	OBSERVE_RESULT("closed_beyond", select_all(fds, PREMISE(50, 51), sets));
	OBSERVE_RESULT("closed_within", select_all(fds, 51, sets));
	ASSERT_EQ(0, munmap(end, 1 << 16));
	OBSERVE_RESULT("long_count",
		       contract_errno(select(1 << 20, (void *)(end - 1024),
					     NULL, NULL, &(struct timeval){})));
}

TEST(sticky_timeouts_leave_the_time_alone)
{
	struct pollfd ready = { eventfd(1, 0), POLLIN, 0 };
	struct timespec time = { 60, 0 };

	PROMISE("personality(2)");
	ASSERT_LE(0, personality(PREMISE(STICKY_TIMEOUTS, 0)));
	EXPECT_EQ(1, syscall(SYS_ppoll, &ready, 1, &time, NULL, 0));
	EXPECT_EQ(60, time.tv_sec);
}

TEST_HARNESS_MAIN
