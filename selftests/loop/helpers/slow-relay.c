// SPDX-License-Identifier: GPL-2.0-only
/* Correct relays that look hung, or spinning, for a while. One argument: how. */
#include <err.h>
#include <liburing.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/macros.h"

/* Well past the looks after which a program without a timer is hung. */
#define NAP_NS (600 * NSEC_PER_MSEC)

static const struct itimerspec nap = { .it_value.tv_nsec = NAP_NS };

static void in_nanosleep(void)
{
	nanosleep(&nap.it_value, NULL);
}

static void in_epoll(void)
{
	epoll_wait(epoll_create1(0), &(struct epoll_event){}, 1,
		   NAP_NS / NSEC_PER_MSEC);
}

static void on_timerfd(void)
{
	struct pollfd timer = { timerfd_create(CLOCK_MONOTONIC, 0), POLLIN, 0 };

	timerfd_settime(timer.fd, 0, &nap, NULL);
	poll(&timer, 1, -1);
}

static void on_socket(void)
{
	struct timeval time = { .tv_usec = NAP_NS / NSEC_PER_USEC };
	int ends[2];
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &time, sizeof(time)) ||
	    read(ends[0], &byte, 1) >= 0)
		err(1, "socket");
}

static void await_signal(void)
{
	sigset_t all;

	sigfillset(&all);
	sigwaitinfo(&all, NULL);
}

static void on_alarm(void)
{
	struct itimerval time = { .it_value.tv_usec = NAP_NS / NSEC_PER_USEC };

	setitimer(ITIMER_REAL, &time, NULL);
	await_signal();
}

static void on_posix_timer(void)
{
	timer_t timer;

	timer_create(CLOCK_MONOTONIC, NULL, &timer);
	timer_settime(timer, 0, &nap, NULL);
	await_signal();
}

static void in_ring(bool by_request)
{
	struct __kernel_timespec time = { .tv_nsec = NAP_NS };
	struct io_uring_cqe *cqe;
	struct io_uring ring;

	if (io_uring_queue_init(2, &ring, 0))
		errx(1, "no io_uring");
	if (by_request) {
		io_uring_prep_timeout(io_uring_get_sqe(&ring), &time, 0, 0);
		io_uring_submit_and_wait(&ring, 1);
	} else {
		io_uring_wait_cqe_timeout(&ring, &cqe, &time);
	}
}

static void on_ring_timeout(void)
{
	in_ring(true);
}

static void in_ring_wait(void)
{
	in_ring(false);
}

static void *napping_thread(void *unused)
{
	in_nanosleep();
	return NULL;
}

static void on_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, napping_thread, NULL);
	pthread_join(thread, NULL);
}

static void computing(void)
{
	for (uint64_t end = clock_now() + NAP_NS; clock_now() < end;)
		;
}

static void on_child(void)
{
	if (!fork()) {
		computing();
		_exit(0);
	}
	wait(NULL);
}

/* More than enough fruitless polls for a spin, but with a sleep in each. */
static void ticking(void)
{
	struct pollfd out = { STDOUT_FILENO, POLLPRI, 0 };

	for (int i = 0; i < 700; i++)
		poll(&out, 1, 1);
}

static int copy(void)
{
	char buf[4096];
	ssize_t got;

	while ((got = read(STDIN_FILENO, buf, sizeof(buf))) > 0)
		if (write_all(STDOUT_FILENO, buf, got))
			return 1;
	return got < 0;
}

static void *heir(void *unused)
{
	on_timerfd();
	exit(copy());
}

static void without_main_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, heir, NULL);
	pthread_exit(NULL);
}

/* Sleeps often, moves a byte, and ends once the checker has seen that. */
static void *sleepy_thread(void *unused)
{
	char byte;

	for (int i = 0; i < 600; i++)
		poll(NULL, 0, 1);
	if (read(STDIN_FILENO, &byte, 1) != 1 ||
	    write_all(STDOUT_FILENO, &byte, 1))
		err(1, "copy");
	in_nanosleep();
	return NULL;
}

static void ticking_after_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, sleepy_thread, NULL);
	pthread_join(thread, NULL);
	ticking();
}

static const struct {
	const char *name;
	void (*dawdle)(void);
} ways[] = {
	{ "nanosleep", in_nanosleep },
	{ "epoll", in_epoll },
	{ "timerfd", on_timerfd },
	{ "socket", on_socket },
	{ "alarm", on_alarm },
	{ "posix-timer", on_posix_timer },
	{ "ring-timeout", on_ring_timeout },
	{ "ring-wait", in_ring_wait },
	{ "thread", on_thread },
	{ "child", on_child },
	{ "ticking", ticking },
	{ "no-main-thread", without_main_thread },
	{ "ticking-after-thread", ticking_after_thread },
};

int main(int argc, char **argv)
{
	sigset_t alarm;
	size_t way = 0;

	while (argc != 2 || strcmp(argv[1], ways[way].name))
		if (++way == ARRAY_SIZE(ways))
			errx(2, "name a way to dawdle");
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(SIG_BLOCK, &alarm, NULL);

	ways[way].dawdle();
	return copy();
}
