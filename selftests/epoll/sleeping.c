// SPDX-License-Identifier: GPL-2.0-only
/* How a wait sleeps: its time limit, its signal mask, and what it leaves behind. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "util/clock.h"

#define MASK_SIZE 8

/* These are the system calls, since the C library hides what they write to @time. */
typedef long wait_fn(int fd, struct timespec *time, const sigset_t *mask);

static long by_ppoll(int fd, struct timespec *time, const sigset_t *mask)
{
	return syscall(SYS_ppoll, &(struct pollfd){ fd, POLLIN, 0 }, 1, time,
		       mask, MASK_SIZE);
}

static long by_pselect(int fd, struct timespec *time, const sigset_t *mask)
{
	fd_set set;

	FD_ZERO(&set);
	FD_SET(fd, &set);
	return syscall(SYS_pselect6, fd + 1, &set, NULL, NULL, time,
		       (long[]){ (long)mask, MASK_SIZE });
}

static long by_epoll_pwait2(int fd, struct timespec *time, const sigset_t *mask)
{
	struct epoll_event event;
	int epoll = epoll_on(fd, EPOLLIN);
	long result = syscall(SYS_epoll_pwait2, epoll, &event, 1, time, mask,
			      MASK_SIZE);

	close(epoll);
	return result;
}

FIXTURE(wait)
{
	struct channel c;
};

FIXTURE_VARIANT(wait)
{
	wait_fn *call;
};

FIXTURE_VARIANT_ADD(wait, ppoll){ by_ppoll };
FIXTURE_VARIANT_ADD(wait, pselect){ by_pselect };
FIXTURE_VARIANT_ADD(wait, epoll_pwait2){ by_epoll_pwait2 };

static wait_fn *call;

FIXTURE_SETUP(wait)
{
	call = variant->call;
	channel_open(&self->c, CHANNEL_PIPE, false);
}

FIXTURE_TEARDOWN(wait)
{
	channel_close(&self->c);
}

static long wait_ns(int fd, long ns, const sigset_t *mask)
{
	struct timespec time = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };

	return contract_errno(call(fd, &time, mask));
}

/* The shortest have run out by the time that the kernel would go to sleep. */
static int wait_briefly(int fd)
{
	long events = 0;

	for (long ns = 1; ns <= 1000000; ns *= 10)
		events += wait_ns(fd, ns, NULL);
	return (int)events;
}

TEST_F(wait, the_shortest_time_limits_end_it)
{
	PROMISE("epoll_wait(2), poll(2) and select(2)");
	if (PREMISE(false, true))
		channel_arrive(&self->c, 1);
	EXPECT_EQ(0, aside_result(aside_start(wait_briefly, self->c.in)));
}

static int wait_long(int fd)
{
	return (int)wait_ns(fd, 60 * NSEC_PER_SEC, NULL);
}

TEST_F(wait, it_sleeps_and_does_not_look_again_until_woken)
{
	pid_t waiter = aside_start(wait_long, self->c.in);
	int64_t polls;

	OBSERVATION();
	OBSERVE_BOOL("sleeps", await_sleep(waiter));
	polls = fickle_stat(self->c.dev, FICKLE_STAT_POLLS);
	ASSERT_EQ(0,
		  fickle_take_step(self->c.dev,
				   &(struct fickle_step){
					   .wake = PREMISE(POLLOUT, POLLIN) }));
	await_sleep(waiter);
	OBSERVE_BOOL("looks_when_woken_for_room",
		     fickle_stat(self->c.dev, FICKLE_STAT_POLLS) > polls);
	channel_arrive(&self->c, 1);
	OBSERVE_RESULT("result", aside_result(waiter));
}

static bool a_timer_has_the_slack(long long slack)
{
	FILE *timers = fopen("/proc/timer_list", "r");
	long long earliest, latest;
	bool found = false;
	char line[256];

	while (fgets(line, sizeof(line), timers))
		found |= sscanf(line, " # expires at %lld-%lld", &earliest,
				&latest) == 2 &&
			 latest - earliest == slack;
	fclose(timers);
	return found;
}

TEST_F(wait, its_timer_has_the_slack_of_its_thread)
{
	const long slack = 123456789;
	pid_t waiter;

	PROMISE("prctl(2)");
	REQUIRE(!access("/proc/timer_list", R_OK), "no /proc/timer_list");
	ASSERT_EQ(0, prctl(PR_SET_TIMERSLACK, PREMISE(slack, 1)));
	waiter = aside_start(wait_long, self->c.in);
	ASSERT_TRUE(await_sleep(waiter));
	EXPECT_TRUE(a_timer_has_the_slack(slack));
	channel_arrive(&self->c, 1);
	EXPECT_EQ(1, aside_result(waiter));
}

TEST_F(wait, the_time_limit_afterwards)
{
	struct timespec time = { 60, 0 };

	OBSERVATION();
	channel_arrive(&self->c, 1);
	OBSERVE_RESULT("bad_limit",
		       contract_errno(call(
			       self->c.in,
			       &(struct timespec){ 0, PREMISE(-1, 0) }, NULL)));
	ASSERT_EQ(1, call(self->c.in, &time, NULL));
	OBSERVE("left", "%s",
		time.tv_sec == 60		     ? "all" :
		time.tv_sec > 30 && time.tv_sec < 60 ? "most" :
						       "neither");
}

static volatile sig_atomic_t handled;

static void note(int number)
{
	handled++;
}

static bool is_blocked(int number)
{
	sigset_t now;

	sigprocmask(SIG_BLOCK, NULL, &now);
	return sigismember(&now, number);
}

TEST_F(wait, its_signal_mask_lasts_as_long_as_it_does)
{
	sigset_t open, closed;

	PROMISE("epoll_wait(2), poll(2) and select(2)");
	signal(SIGUSR1, note);
	sigemptyset(&open);
	sigemptyset(&closed);
	sigaddset(&closed, SIGUSR1);
	sigprocmask(SIG_BLOCK, &closed, NULL);
	EXPECT_EQ(0, wait_ns(self->c.in, 1, &open));
	EXPECT_TRUE(is_blocked(SIGUSR1));
	raise(SIGUSR1);
	EXPECT_EQ(-EINTR, wait_ns(self->c.in, contract_timeout_ms() * 1000000L,
				  PREMISE(&open, &closed)));
	EXPECT_EQ(1, handled);

	raise(SIGUSR1);
	channel_arrive(&self->c, 1);
	OBSERVE_RESULT("with_an_event_too", wait_ns(self->c.in, 0, &open));
	OBSERVE_BOOL("handled_then", handled > 1);
	EXPECT_TRUE(is_blocked(SIGUSR1));
}

static void *stay(void *unused)
{
	pause();
	return NULL;
}

/* Only between threads does a call count its references to a file. */
TEST_F(wait, it_keeps_no_hold_on_the_file)
{
	pthread_t thread;

	PROMISE("close(2)");
	ASSERT_EQ(0, pthread_create(&thread, NULL, stay, NULL));
	ASSERT_EQ(0, wait_ns(self->c.in, 1000000, NULL));
	EXPECT_EQ(0, fickle_stat(self->c.dev, FICKLE_STAT_POLLERS));
	if (PREMISE(true, false)) {
		close(self->c.in);
		close(self->c.out);
	}
	EXPECT_EQ(0, fickle_stat(self->c.dev, FICKLE_STAT_OPEN));
}

static int poll_limit_ms;

static int poll_input(int fd)
{
	return contract_errno(
		poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, poll_limit_ms));
}

/* Leaves a time that has passed where the kernel keeps what a restart needs. */
static void be_interrupted_in_a_short_poll(void)
{
	signal(SIGALRM, note);
	do
		ualarm(500, 0);
	while (!poll(NULL, 0, 2));
}

TEST(poll_goes_on_after_a_stop_and_can_still_time_out)
{
	static const int limits[] = { -1, 60000, 300 };
	struct channel pipe;

	PROMISE("restart_syscall(2)");
	channel_open(&pipe, CHANNEL_PIPE, true);
	be_interrupted_in_a_short_poll();
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		bool is_short = limits[i] == 300;
		pid_t waiter;

		poll_limit_ms = limits[i];
		waiter = aside_start(poll_input, pipe.in);
		ASSERT_TRUE(stop_and_continue(waiter));
		ASSERT_TRUE(stop_and_continue(waiter));
		await_sleep(waiter);
		if (!is_short && PREMISE(true, false))
			channel_arrive(&pipe, 1);
		EXPECT_EQ(!is_short, aside_result(waiter));
		take(pipe.in, 1);
	}
}

/* The C library's select() is made with pselect6, but other runtimes' is not. */
TEST(the_old_select_call_keeps_and_reports_its_time)
{
#ifdef SYS_select
	struct timeval time = { 0, 20000 };
	uint64_t start = clock_now();
	struct channel pipe;
	fd_set set;

	PROMISE("select(2)");
	EXPECT_EQ(0, syscall(SYS_select, 0, NULL, NULL, NULL, &time));
	EXPECT_LE(20 * NSEC_PER_MSEC, clock_now() - start);
	EXPECT_EQ(0, time.tv_usec);
	channel_open(&pipe, CHANNEL_PIPE, true);
	FD_ZERO(&set);
	FD_SET(pipe.out, &set);
	time.tv_sec = PREMISE(60, 1);
	EXPECT_EQ(1,
		  syscall(SYS_select, pipe.out + 1, NULL, &set, NULL, &time));
	EXPECT_TRUE(time.tv_sec > 30 && time.tv_sec < 60);
	time = (struct timeval){ 0, 60000000 };
	EXPECT_EQ(1,
		  syscall(SYS_select, pipe.out + 1, NULL, &set, NULL, &time));
	EXPECT_TRUE(time.tv_sec > 30 && time.tv_sec < 60);
	time.tv_sec = -1;
	EXPECT_EQ(-EINVAL, contract_errno(syscall(SYS_select, 0, NULL, NULL,
						  NULL, &time)));
#else
	REQUIRE(false, "this machine has no such call");
#endif
}

static int select_for_room(int fd)
{
	fd_set set;

	FD_ZERO(&set);
	FD_SET(fd, &set);
	return contract_errno(select(fd + 1, NULL, &set, NULL, NULL));
}

TEST(room_wakes_select)
{
	struct channel pipe;
	pid_t waiter;

	PROMISE("select(2)");
	channel_open(&pipe, CHANNEL_PIPE, true);
	channel_fill(&pipe);
	waiter = aside_start(select_for_room, pipe.out);
	ASSERT_TRUE(await_sleep(waiter));
	if (PREMISE(true, false))
		channel_empty(&pipe);
	EXPECT_EQ(1, aside_result(waiter));
}

static long ns_of(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static long by_select(int fd, struct timespec *time)
{
	struct timeval coarse = { 0, ns_of(*time) / 1000 };
	long result;
	fd_set set;

	FD_ZERO(&set);
	FD_SET(fd, &set);
#ifdef SYS_select
	result = syscall(SYS_select, fd + 1, &set, NULL, NULL, &coarse);
#else
	result = select(fd + 1, &set, NULL, NULL, &coarse);
#endif
	*time = (struct timespec){ coarse.tv_sec, coarse.tv_usec * 1000 };
	return result;
}

TEST_F(wait, fractions_of_a_second_count)
{
	const struct timespec limit = { 60, 900000000 };
	struct timespec time = limit, old = limit;
	uint64_t start = clock_now();
	long most;

	PROMISE("epoll_wait(2), poll(2) and select(2)");
	if (PREMISE(false, true))
		channel_arrive(&self->c, 1);
	EXPECT_EQ(0, wait_ns(self->c.in, 20 * NSEC_PER_MSEC, NULL));
	EXPECT_LE(20 * NSEC_PER_MSEC, clock_now() - start);
	channel_arrive(&self->c, 1);
	start = clock_now();
	EXPECT_EQ(1, call(self->c.in, &time, NULL));
	EXPECT_EQ(1, by_select(self->c.in, &old));
	most = clock_now() - start + 1000;
	EXPECT_GE(most, labs(ns_of(limit) - ns_of(time)));
	EXPECT_GE(most, labs(ns_of(limit) - ns_of(old)));
}

/* A wait that cannot count its time down cannot be started again either. */
TEST_F(wait, a_time_limit_that_cannot_be_written)
{
	struct timespec *time =
		mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigset_t open, closed;

	OBSERVATION();
	time->tv_sec = 60;
	ASSERT_EQ(0, mprotect(time, 1, PROT_READ));
	OBSERVE_RESULT("unreadable",
		       contract_errno(call(self->c.in, (void *)8, NULL)));
	OBSERVE_RESULT("unreadable_mask",
		       contract_errno(call(self->c.in, time, (void *)8)));
	/* It is ignored, so a wait with a writable limit would go on. */
	sigemptyset(&open);
	sigemptyset(&closed);
	sigaddset(&closed, SIGURG);
	sigprocmask(SIG_BLOCK, &closed, NULL);
	raise(SIGURG);
	if (PREMISE(false, true))
		channel_arrive(&self->c, 1);
	OBSERVE_RESULT("interrupted",
		       contract_errno(call(self->c.in, time, &open)));
	channel_arrive(&self->c, 1);
	OBSERVE_RESULT("ready", contract_errno(call(self->c.in, time, NULL)));
}

static int wait_by_old_select(int fd)
{
	return contract_errno(
		by_select(fd, &(struct timespec){ 0, 60 * NSEC_PER_SEC }));
}

TEST(the_old_select_call_goes_on_after_a_stop)
{
	struct channel pipe;
	pid_t waiter;

	PROMISE("signal(7)");
	channel_open(&pipe, CHANNEL_PIPE, true);
	waiter = aside_start(wait_by_old_select, pipe.in);
	ASSERT_TRUE(stop_and_continue(waiter));
	await_sleep(waiter);
	if (PREMISE(true, false))
		channel_arrive(&pipe, 1);
	EXPECT_EQ(1, aside_result(waiter));
}

static long call_of(pid_t pid)
{
	char path[32], text[16] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/syscall", pid);
	fd = open(path, O_RDONLY);
	return read(fd, text, sizeof(text) - 1) > 0 ? atol(text) : -1;
}

/* A poll that was made anew would have all its time again. */
TEST(a_stop_does_not_lengthen_a_poll)
{
	pid_t waiter;

	OBSERVATION();
	poll_limit_ms = 60000;
	waiter = aside_start(PREMISE(poll_input, wait_by_old_select),
			     eventfd(0, 0));
	for (int stops = 1; stops <= 2; stops++) {
		stop_and_continue(waiter);
		await_sleep(waiter);
		OBSERVE_BOOL(stops == 1 ? "resumed" : "resumed_again",
			     call_of(waiter) == SYS_restart_syscall);
	}
	kill(waiter, SIGKILL);
}

/* Closes the first descriptor, and then makes the second ready. */
static void *close_in_its_sleep(void *context)
{
	int *fds = context;

	await_sleep(getpid());
	close(PREMISE(fds[0], -1));
	eventfd_write(fds[1], 1);
	return NULL;
}

/* With @crowded, a descriptor that stays idle comes first. */
static void select_while_closing(struct __test_metadata *_metadata,
				 bool crowded)
{
	int idle = eventfd(0, 0), fds[] = { eventfd(0, 0), eventfd(0, 0) };
	fd_set sets[2] = {};
	pthread_t thread;

	FD_SET(fds[0], &sets[0]);
	sets[1] = sets[0];
	FD_SET(fds[1], &sets[0]);
	if (crowded)
		FD_SET(idle, &sets[0]);
	ASSERT_EQ(0, pthread_create(&thread, NULL, close_in_its_sleep, fds));
	OBSERVE_RESULT("ready", contract_errno(select(fds[1] + 1, &sets[0],
						      NULL, &sets[1], NULL)));
}

TEST(a_descriptor_that_another_thread_closes_during_a_select)
{
	OBSERVATION();
	select_while_closing(_metadata, false);
}

TEST(a_descriptor_that_is_closed_behind_an_idle_one)
{
	OBSERVATION();
	select_while_closing(_metadata, true);
}

TEST(a_stop_does_not_shorten_a_poll)
{
	uint64_t start = clock_now();
	pid_t waiter;

	PROMISE("poll(2)");
	poll_limit_ms = 100;
	waiter = aside_start(poll_input, PREMISE(-1, INT_MAX));
	stop_and_continue(waiter);
	EXPECT_EQ(0, aside_result(waiter));
	EXPECT_LE(100 * NSEC_PER_MSEC, clock_now() - start);
}

TEST_HARNESS_MAIN
