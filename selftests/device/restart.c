// SPDX-License-Identifier: GPL-2.0-only
/* A signal that restarts a call neither frees it from a rule nor shows it again. */
#include <fcntl.h>
#include <kselftest_harness.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "aside.h"
#include "channel.h"
#include "contract_output.h"
#include "socket_fixture.h"

#define AWAIT(name, value)                                                 \
	ASSERT_EQ(0, fickle_wait_for(self->dev, FICKLE_STAT_##name, value, \
				     value, contract_timeout_ms()))
#define ON_READS(...)            \
	fickle_inject(self->dev, \
		      &(struct fickle_rule){ .ops = READS, __VA_ARGS__ })

/* A descriptor with three bytes to read. */
FIXTURE(call)
{
	struct fickle_dev *dev;
	int fd;
};

FIXTURE_VARIANT(call)
{
	enum fickle_type type;
};

FIXTURE_VARIANT_ADD(call, stream){ FICKLE_STREAM };
FIXTURE_VARIANT_ADD(call, socket){ FICKLE_SOCKET };

FIXTURE_SETUP(call)
{
	int ends[2];

	ASSERT_EQ(0, fickle_create(&self->dev, variant->type, NULL, NULL, 0));
	if (variant->type == FICKLE_STREAM) {
		self->fd = fickle_open(self->dev, O_RDWR);
		ASSERT_EQ(0, fickle_feed(self->dev, "abc", 3, 0));
		return;
	}
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	self->fd = ends[0];
	ASSERT_EQ(0, fickle_attach_socket(self->dev, self->fd));
	ASSERT_EQ(3, put(ends[1], 3));
}

FIXTURE_TEARDOWN(call)
{
	fickle_close(self->dev);
}

static int handled[2];
static volatile sig_atomic_t ticks;

static void tell(int number)
{
	put(handled[1], 1);
}

static void tick(int number)
{
	ticks++;
}

static void handle(int number, void (*handler)(int), int flags)
{
	sigaction(number,
		  &(struct sigaction){ .sa_handler = handler,
				       .sa_flags = flags },
		  NULL);
}

static int take_all(int fd)
{
	return take(fd, 100);
}

static bool stop(pid_t pid)
{
	return !kill(pid, SIGSTOP) && waitpid(pid, NULL, WUNTRACED) == pid;
}

TEST_F(call, a_hold_outlasts_a_handler_and_a_stop)
{
	int rule = ON_READS(.action = FICKLE_ACTION_HOLD, .count = 1);
	pid_t reader;
	char byte;

	ASSERT_EQ(0, pipe(handled));
	handle(SIGUSR1, tell, SA_RESTART);
	reader = aside_start(take_all, self->fd);
	AWAIT(HELD, 1);
	kill(reader, SIGUSR1);
	ASSERT_EQ(1, read(handled[0], &byte, 1));
	EXPECT_EQ(1, fickle_stat(self->dev, FICKLE_STAT_HELD));
	ASSERT_TRUE(stop(reader));
	kill(reader, SIGCONT);
	EXPECT_TRUE(await_sleep(reader));
	EXPECT_EQ(1, fickle_release_held(self->dev, 0, EIO));
	EXPECT_EQ(-EIO, aside_result(reader));
	EXPECT_EQ(1, fickle_hits(self->dev, rule));
}

TEST_F(call, a_release_reaches_a_stopped_caller)
{
	int rule = ON_READS(.action = FICKLE_ACTION_HOLD);
	pid_t reader = aside_start(take_all, self->fd);

	AWAIT(HELD, 1);
	ASSERT_TRUE(stop(reader));
	EXPECT_EQ(1, fickle_release_held(self->dev, 0, 0));
	kill(reader, SIGCONT);
	EXPECT_EQ(3, aside_result(reader));
	EXPECT_EQ(1, fickle_hits(self->dev, rule));
}

TEST_F(call, a_handler_without_sa_restart_ends_the_hold)
{
	pid_t reader;

	ASSERT_LT(0, ON_READS(.action = FICKLE_ACTION_HOLD));
	handle(SIGUSR1, tick, 0);
	reader = aside_start(take_all, self->fd);
	AWAIT(HELD, 1);
	kill(reader, SIGUSR1);
	EXPECT_EQ(-EINTR, aside_result(reader));
	EXPECT_EQ(0, fickle_stat(self->dev, FICKLE_STAT_HELD));
}

static int take_under_a_timer(int fd)
{
	const struct timeval often = { .tv_usec = 20000 };
	int got;

	handle(SIGALRM, tick, SA_RESTART);
	setitimer(ITIMER_REAL, &(struct itimerval){ often, often }, NULL);
	got = take_all(fd);
	return ticks ? got : 0;
}

TEST_F(call, a_delay_ends_though_a_timer_keeps_restarting_it)
{
	int rule =
		ON_READS(.action = FICKLE_ACTION_DELAY, .time_ns = 300000000);

	EXPECT_EQ(3, aside_result(aside_start(take_under_a_timer, self->fd)));
	EXPECT_EQ(1, fickle_hits(self->dev, rule));
}

static sigjmp_buf timed_out;

static void give_up(int number)
{
	siglongjmp(timed_out, 1);
}

static int take_and_retry(int fd)
{
	handle(SIGALRM, give_up, SA_RESTART);
	sigsetjmp(timed_out, 1);
	return take_all(fd);
}

TEST_F(call, a_retry_after_siglongjmp_is_a_new_call)
{
	pid_t reader;

	ASSERT_LT(0, ON_READS(.action = FICKLE_ACTION_HOLD, .count = 1,
			      .time_ns = 2000000000));
	reader = aside_start(take_and_retry, self->fd);
	AWAIT(HELD, 1);
	kill(reader, SIGALRM);
	EXPECT_EQ(3, aside_result(reader));
	EXPECT_EQ(0, fickle_stat(self->dev, FICKLE_STAT_HELD));
}

static bool kill_while_stopped(struct fickle_dev *dev, int fd)
{
	pid_t reader = aside_start(take_all, fd);

	return !fickle_wait_for(dev, FICKLE_STAT_HELD, 1, 1,
				contract_timeout_ms()) &&
	       stop(reader) && !kill(reader, SIGKILL) &&
	       aside_result(reader) == ASIDE_KILLED;
}

TEST_F(call, closing_unparks_a_caller_that_never_came_back)
{
	ASSERT_LT(0, ON_READS(.action = FICKLE_ACTION_HOLD));
	ASSERT_TRUE(kill_while_stopped(self->dev, self->fd));
	close(self->fd);
	EXPECT_EQ(0, fickle_stat(self->dev, FICKLE_STAT_HELD));
}

TEST_F(call, destroying_frees_a_caller_that_never_came_back)
{
	ASSERT_LT(0, ON_READS(.action = FICKLE_ACTION_HOLD));
	ASSERT_TRUE(kill_while_stopped(self->dev, self->fd));
	EXPECT_EQ(0, fickle_destroy(self->dev));
}

static int nop_command(int fd)
{
	return fickle_command(fd, FICKLE_CMD_NOP, NULL, 0);
}

TEST(a_stop_interrupts_a_held_ioctl)
{
	struct fickle_rule hold = { .ops = FICKLE_OP_BIT(FICKLE_OP_NOP),
				    .action = FICKLE_ACTION_HOLD,
				    .count = 1 };
	struct fickle_dev *dev;
	pid_t caller;

	ASSERT_EQ(0, fickle_create(&dev, FICKLE_STREAM, NULL, NULL, 0));
	ASSERT_LT(0, fickle_inject(dev, &hold));
	caller = aside_start(nop_command, fickle_open(dev, O_RDWR));
	ASSERT_EQ(0, fickle_wait_for(dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	ASSERT_TRUE(stop(caller));
	kill(caller, SIGCONT);
	EXPECT_EQ(-EINTR, aside_result(caller));
	fickle_close(dev);
}

TEST_HARNESS_MAIN
