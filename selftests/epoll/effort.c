// SPDX-License-Identifier: GPL-2.0-only
/* What select and poll spend on a wait: memory for their queues, and spinning. */
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/socket.h>

#include "fixture.h"
#include "module.h"

#define BUSY_POLL "/proc/sys/net/core/busy_poll"
#define PAGE_FAULTS "/sys/kernel/debug/fail_page_alloc/"
/* More than have room for their queue entries on the kernel's stack. */
#define CROWD 20

/* The first is the stream. Those that follow never have an event. */
static struct pollfd fds[CROWD];
static int nr_fds;

static int by_poll(int ms)
{
	return contract_errno(poll(fds, nr_fds, ms));
}

static int by_select(int ms)
{
	struct timeval time = { ms / 1000, ms % 1000 * 1000L };
	fd_set sets[3] = {};

	for (int i = 0; i < nr_fds; i++)
		FD_SET(fds[i].fd, &sets[fds[i].events == POLLIN	 ? 0 :
					fds[i].events == POLLOUT ? 1 :
								   2]);
	return contract_errno(select(fds[nr_fds - 1].fd + 1, &sets[0], &sets[1],
				     &sets[2], &time));
}

FIXTURE(effort)
{
	struct channel c;
	char busy_poll[16];
};

FIXTURE_VARIANT(effort)
{
	int (*wait)(int ms);
};

FIXTURE_VARIANT_ADD(effort, poll){ by_poll };
FIXTURE_VARIANT_ADD(effort, select){ by_select };

static int watch(int fd)
{
	fds[nr_fds++] = (struct pollfd){ fd, POLLIN, 0 };
	return fd;
}

FIXTURE_SETUP(effort)
{
	FILE *knob = fopen(BUSY_POLL, "r");

	if (knob) {
		ASSERT_EQ(1, fscanf(knob, "%15s", self->busy_poll));
		fclose(knob);
	}
	channel_open(&self->c, CHANNEL_SOCKET, false);
	watch(self->c.in);
}

FIXTURE_TEARDOWN(effort)
{
	knob_set(BUSY_POLL, "%s", self->busy_poll);
	knob_set(PAGE_FAULTS "ignore-gfp-wait", "Y");
	knob_set(PAGE_FAULTS "min-order", "1");
	channel_close(&self->c);
}

/* Fails each allocation in turn, and records the result of the first that was one. */
static void observe_need(const char *key, int (*wait)(int ms), int ms)
{
	int result;
	bool fired;

	/* The first round meets no fault, and brings this code's own pages in. */
	for (int nth = 0;; nth++) {
		allocation_fail(nth ?: 1000);
		result = wait(ms);
		fired = allocation_failed();
		if (nth && (!fired || result != -EFAULT))
			break;
	}
	OBSERVE(key, "%s%s", fired ? "allocates, " : "",
		contract_result(result));
}

/* One that is not going to sleep has no reason to join a queue. */
TEST_F(effort, when_a_wait_needs_memory)
{
	static const char *const keys[] = { "input", "output", "exception" };
	static const short events[] = { POLLIN, POLLOUT, POLLPRI };
	struct fickle_step ready = { .flags = FICKLE_STEP_MASK,
				     .raise = POLLIN | POLLOUT | POLLPRI };

	OBSERVATION();
	REQUIRE(!allocations_fail(0) && !knob_set(PAGE_FAULTS "verbose", "0") &&
			!knob_set(PAGE_FAULTS "ignore-gfp-wait", "N") &&
			!knob_set(PAGE_FAULTS "min-order", "0"),
		"the kernel cannot fail the allocation of a page");
	while (nr_fds < CROWD)
		watch(eventfd(0, 0));
	observe_need("no_time", variant->wait, 0);
	observe_need("idle", variant->wait, 1);
	ASSERT_EQ(0, PREMISE(fickle_take_step(self->c.dev, &ready), 0));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		fds[0].events = events[i];
		observe_need(keys[i], variant->wait, 1);
	}
}

/* A stalled machine can use up the time for spinning at once, so there are some attempts. */
static bool spins(struct fickle_dev *dev, int (*wait)(int ms))
{
	for (int attempt = 0; attempt < 5; attempt++) {
		int64_t polls = fickle_stat(dev, FICKLE_STAT_POLLS);

		if (!wait(1) && fickle_stat(dev, FICKLE_STAT_POLLS) > polls + 3)
			return true;
	}
	return false;
}

/* With that priority, only the time ends the spinning. */
TEST_F(effort, whether_a_wait_spins_for_a_socket_that_asks_it_to)
{
	const int microseconds = 20000;

	OBSERVATION();
	REQUIRE(!knob_set(BUSY_POLL, "%d", microseconds), "no busy polling");
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	watch(socket(AF_INET, SOCK_DGRAM, 0));
	OBSERVE_BOOL("unasked", spins(self->c.dev, variant->wait));
	ASSERT_EQ(0,
		  setsockopt(fds[1].fd, SOL_SOCKET, SO_BUSY_POLL,
			     &(int){ PREMISE(microseconds, 0) }, sizeof(int)));
	OBSERVE_BOOL("asked", spins(self->c.dev, variant->wait));
}

TEST_HARNESS_MAIN
