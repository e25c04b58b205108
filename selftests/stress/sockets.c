// SPDX-License-Identifier: GPL-2.0-only
/* Sockets are attached, used and closed while their devices and the module go. */
#include <fcntl.h>
#include <kselftest_harness.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "../device/socket_fixture.h"
#include "module.h"
#include "stress.h"

#define USERS 3
#define MESSAGE 16

/* Shared by all the processes. */
struct tally {
	bool stop;
	unsigned int attached, exchanges, wrong;
};

#define COUNT(field) __atomic_add_fetch(&tally->field, 1, __ATOMIC_RELAXED)

/* A reset may cut it short, but what comes must be in order. */
static void exchange(struct tally *tally, int from, int to)
{
	static const char text[MESSAGE] = "0123456789abcdef";
	char got[MESSAGE];
	ssize_t size = 0, step = 1;

	if (send(from, text, MESSAGE, MSG_NOSIGNAL) != MESSAGE)
		return;
	while (size < MESSAGE && (step > 0 || (step && errno == EAGAIN))) {
		/* A wake-up that is lost stops the test here. */
		poll(&(struct pollfd){ to, POLLIN | POLLRDHUP, 0 }, 1, -1);
		step = read(to, got + size, MESSAGE - size);
		size += step > 0 ? step : 0;
	}
	if (memcmp(got, text, size) != 0)
		COUNT(wrong);
	COUNT(exchanges);
}

static void use_sockets(struct tally *tally, int family)
{
	int listener = listen_on(family), far = connect_to(listener), near;
	struct fickle_dev *dev;

	if (!fickle_attach(&dev, "racing") &&
	    !fickle_attach_socket(dev, listener))
		COUNT(attached);
	fickle_close(dev);
	poll(&(struct pollfd){ listener, POLLIN, 0 }, 1, -1);
	near = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
	close(listener);
	exchange(tally, far, near);
	/* Closed with a gap open, and its timer running. */
	send(near, "left", 4, MSG_NOSIGNAL);
	close(near);
	close(far);
}

static int64_t run_device(int round)
{
	const struct fickle_rule rules[] = {
		{ .ops = READS,
		  .nth = 9,
		  .every = 9,
		  .action = FICKLE_ACTION_RESET },
		{ .ops = READS,
		  .nth = 4,
		  .every = 4,
		  .action = FICKLE_ACTION_WAKE },
		{ .ops = READS | WRITES,
		  .action = FICKLE_ACTION_SHORT,
		  .bytes = 3 },
	};
	struct fickle_dev *dev;
	int64_t hits;

	if (fickle_create(&dev, FICKLE_SOCKET, "racing", NULL, 0))
		return -1;
	fickle_set(dev, FICKLE_SET_GAP, round % 2 * FICKLE_MAX_TIME_NS);
	fickle_set(dev, FICKLE_SET_TRACE_EVENTS, 16);
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		fickle_inject(dev, &rules[i]);
	fickle_wait_for(dev, FICKLE_STAT_HITS, round % 2 ? 1 : 1 + round % 23,
			UINT64_MAX, 60000);
	fickle_wake_up(dev, FICKLE_READY_IN);
	hits = fickle_stat(dev, FICKLE_STAT_HITS);
	fickle_close(dev);
	return hits;
}

FIXTURE(sockets)
{
	struct tally *tally;
};

FIXTURE_SETUP(sockets)
{
	self->tally = mmap(NULL, sizeof(*self->tally), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, self->tally);
}

FIXTURE_TEARDOWN(sockets)
{
	self->tally->stop = true;
	module_load();
}

TEST_F_TIMEOUT(sockets, attached_socket_pins_the_module, STRESS_TIMEOUT)
{
	int listener = listen_on(AF_INET), far = connect_to(listener), near;
	struct fickle_dev *dev;

	ASSERT_EQ(0, fickle_create(&dev, FICKLE_SOCKET, NULL, NULL, 0));
	ASSERT_EQ(0, fickle_attach_socket(dev, listener));
	fickle_close(dev);
	/* connect() can return before the listener has the handshake's end. */
	ASSERT_TRUE(soon(listener, POLLIN));
	near = accept(listener, NULL, NULL);
	ASSERT_LE(0, near);
	close(listener);
	close(far);
	EXPECT_EQ(-EWOULDBLOCK, module_unload());
	close(near);
	EXPECT_EQ(0, module_unload());
}

TEST_F_TIMEOUT(sockets, attach_close_destroy_and_unload_race, STRESS_TIMEOUT)
{
	static const int families[USERS] = { AF_INET, AF_INET6, AF_UNIX };
	struct tally *tally = self->tally;
	int status, unloads = 0;

	for (int i = 0; i < USERS; i++) {
		if (fork())
			continue;
		while (!__atomic_load_n(&tally->stop, __ATOMIC_RELAXED))
			use_sockets(tally, families[i]);
		_exit(0);
	}
	for (int round = 0; round < stress_rounds(40, 4000); round++) {
		ASSERT_LT(0, run_device(round));
		if (round % 20 != 19)
			continue;
		while (module_unload() == -EWOULDBLOCK)
			sched_yield();
		ASSERT_EQ(0, module_load());
		unloads++;
	}
	tally->stop = true;
	while (wait(&status) > 0)
		EXPECT_EQ(0, status);
	TH_LOG("%u attached, %u exchanges, %d unloads", tally->attached,
	       tally->exchanges, unloads);
	EXPECT_EQ(0, tally->wrong);
}

TEST_HARNESS_MAIN
