// SPDX-License-Identifier: GPL-2.0-only
/* Linux AIO alone: what it takes, what it passes on, and how its events come. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "linux_aio.h"
#include "subject.h"
#include "util/clock.h"

/* Twice what a context holds, whose ring is one page or two. */
#define MANY 600
#define BATCH 7

FIXTURE(aio_context)
{
	aio_context_t id;
	struct channel c;
	struct subject file;
};

FIXTURE_SETUP(aio_context)
{
	int err = aio_open(&self->id);

	REQUIRE(err != -ENOSYS, "no Linux AIO");
	ASSERT_EQ(0, err);
	channel_open(&self->c, CHANNEL_SOCKET, false);
	ASSERT_EQ(0, subject_make(&self->file, "file"));
}

FIXTURE_TEARDOWN(aio_context)
{
}

#define REQUEST(op, fd, ...)                             \
	((struct iocb){ .aio_lio_opcode = IOCB_CMD_##op, \
			.aio_fildes = (fd),              \
			__VA_ARGS__ })
#define INTO(buf, length) .aio_buf = (uintptr_t)(buf), .aio_nbytes = (length)

static void *page(int protection)
{
	return mmap(NULL, 1, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int cancel(aio_context_t context, struct iocb *request)
{
	return contract_errno(
		syscall(SYS_io_cancel, context, request, &(struct io_event){}));
}

TEST_F(aio_context, what_submit_refuses)
{
	int fd = self->file.fd, null = open("/dev/null", O_RDONLY);
	int old_style = open("/proc/self/oom_score_adj", O_RDWR);
	const struct {
		const char *key;
		struct iocb request;
	} cases[] = {
		{ "closed", REQUEST(PREAD, PREMISE(-1, fd)) },
		{ "read_only", REQUEST(PWRITE, null) },
		{ "write_only", REQUEST(PREAD, open("/dev/null", O_WRONLY)) },
		{ "no_read_iter", REQUEST(PREAD, old_style) },
		{ "no_write_iter", REQUEST(PWRITE, old_style) },
		{ "read_offset", REQUEST(PREAD, fd, .aio_offset = -1) },
		{ "read_end",
		  REQUEST(PREAD, fd, INTO(&fd, 2), .aio_offset = INT64_MAX) },
		{ "write_end",
		  REQUEST(PWRITE, fd, INTO(&fd, 2), .aio_offset = INT64_MAX) },
		{ "vector", REQUEST(PWRITEV, fd, INTO(NULL, 1)) },
		{ "length", REQUEST(PREAD, fd, INTO(&fd, -1)) },
		{ "flag", REQUEST(PREAD, fd, .aio_rw_flags = 1 << 30) },
		{ "priority", REQUEST(PREAD, fd, .aio_flags = IOCB_FLAG_IOPRIO,
				      .aio_reqprio = -(2 << 13)) },
		{ "eventfd", REQUEST(PREAD, fd, .aio_flags = IOCB_FLAG_RESFD,
				     .aio_resfd = -1) },
		{ "reserved", REQUEST(PREAD, fd, .aio_reserved2 = 1) },
		{ "opcode", REQUEST(NOOP, fd) },
		{ "fsync_range", REQUEST(FSYNC, fd, .aio_nbytes = 1) },
		{ "no_fsync", REQUEST(FSYNC, null) },
		{ "poll_events",
		  REQUEST(POLL, self->c.in, .aio_buf = 1 << 16) },
		{ "no_poll", REQUEST(POLL, null, .aio_buf = POLLPRI) },
	};

	OBSERVATION();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct iocb request = cases[i].request;

		OBSERVE_RESULT(cases[i].key, aio_submit(self->id, &request));
	}
	/* A refused request keeps neither a slot nor its file. */
	for (int i = 0; i < MANY; i++)
		aio_submit(self->id, &REQUEST(NOOP, fd));
	OBSERVE_RESULT("afterwards", aio_call(self->id, &REQUEST(PREAD, fd)));
	close(fd);
	OBSERVE_BOOL("file_released",
		     !fickle_wait_for(self->file.dev, FICKLE_STAT_OPEN, 0, 0,
				      contract_timeout_ms()));
}

static int submit_all(aio_context_t context, long count, struct iocb **all)
{
	return contract_errno(syscall(SYS_io_submit, context, count, all));
}

TEST_F(aio_context, calls_check_their_arguments)
{
	struct iocb good = REQUEST(PREAD, self->file.fd),
		    bad = REQUEST(PREAD, -1);
	struct iocb *all[] = { &good, &good, PREMISE(&bad, &good), &good };
	struct io_event events[4];

	PROMISE("io_submit(2), io_getevents(2) and io_destroy(2)");
	EXPECT_EQ(-EINVAL, submit_all(self->id, -1, all));
	EXPECT_EQ(-EINVAL, submit_all(0, 1, all));
	EXPECT_EQ(-EFAULT, submit_all(self->id, 1, NULL));
	EXPECT_EQ(-EFAULT, aio_submit(self->id, NULL));
	EXPECT_EQ(-EFAULT, aio_submit(self->id, page(PROT_READ)));
	EXPECT_EQ(2, submit_all(self->id, 4, all));
	EXPECT_EQ(-EINVAL, aio_events(0, 1, 1, events, 0));
	EXPECT_EQ(-EINVAL, aio_events(self->id, 2, 1, events, 0));
	EXPECT_EQ(-EFAULT, aio_events(self->id, 1, 1, page(PROT_READ), 0));
	EXPECT_EQ(1, aio_events(self->id, 0, 1, events, 0));
	EXPECT_EQ(1, aio_events(self->id, 0, 4, events, 0));
	EXPECT_EQ(-EINVAL, cancel(self->id, &good));
	EXPECT_EQ(-EFAULT, cancel(self->id, NULL));
	EXPECT_EQ(0, syscall(SYS_io_destroy, self->id));
}

TEST_F(aio_context, each_event_names_its_request_as_the_ring_wraps)
{
	struct iocb requests[BATCH], *all[BATCH];
	char buf[BATCH];
	int room = 0;

	PROMISE("io_getevents(2) and io_submit(2)");
	/* This one's ring has several pages. */
	self->id = 0;
	ASSERT_EQ(0, syscall(SYS_io_setup, MANY / 3, &self->id));
	for (int sent = 0; sent < MANY; sent += BATCH) {
		struct io_event events[BATCH + 1], wanted[BATCH + 1] = {};

		for (int i = 0; i < BATCH; i++) {
			requests[i] = REQUEST(PREAD, self->file.fd,
					      INTO(buf, i),
					      .aio_data = ~0ULL - sent - i);
			all[i] = &requests[i];
			wanted[i] = (struct io_event){ requests[i].aio_data,
						       (uintptr_t)all[i],
						       PREMISE(i, 0), 0 };
		}
		ASSERT_EQ(BATCH, submit_all(self->id, BATCH, all));
		memset(events, 0, sizeof(events));
		EXPECT_EQ(2, aio_events(self->id, 1, 2, events, 0));
		EXPECT_EQ(BATCH - 2,
			  aio_events(self->id, 1, BATCH - 1, events + 2, 0));
		EXPECT_EQ(0, memcmp(wanted, events, sizeof(events)));
	}
	while (room < 100 * MANY && aio_submit(self->id, all[1]) == 1)
		room++;
	EXPECT_EQ(-EAGAIN, aio_submit(self->id, all[1]));
	while (aio_next(self->id, 0).res == 1)
		room--;
	EXPECT_EQ(0, room);
	EXPECT_EQ(1, aio_submit(self->id, all[1]));
}

/* The file device shows what it was asked for. */
TEST_F(aio_context, what_a_file_is_asked)
{
	char text[] = "abcdef", got[7] = "";
	struct iovec out[] = { { text + 3, 3 }, { text, 3 } };
	struct iovec in[] = { { got + 4, 2 }, { got, 4 } };
	int fd = self->file.fd;
	const struct {
		const char *key;
		struct iocb request;
	} cases[] = {
		{ "write", REQUEST(PWRITE, fd, INTO(text, 2), .aio_offset = 9,
				   .aio_rw_flags = PREMISE(RWF_DSYNC, 0)) },
		{ "writev",
		  REQUEST(PWRITEV, fd, INTO(out, 2), .aio_offset = 3) },
		{ "readv", REQUEST(PREADV, fd, INTO(in, 2), .aio_offset = 3,
				   .aio_rw_flags = RWF_NOWAIT) },
		{ "fsync", REQUEST(FSYNC, fd) },
		{ "fdatasync", REQUEST(FDSYNC, fd) },
	};
	struct fickle_rule rule = FAIL_ONCE(EIO);

	OBSERVATION();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct iocb request = cases[i].request;
		const char *sync = "", *waiting = "";
		struct fickle_event event;
		uint64_t cursor = 0;
		long result;

		ASSERT_EQ(0, fickle_set(self->file.dev, FICKLE_SET_TRACE_EVENTS,
					16));
		result = aio_call(self->id, &request);
		while (fickle_trace(self->file.dev, &cursor, &event, 1) == 1) {
			if (event.op == FICKLE_OP_SYNC)
				sync = event.detail ? " data sync" : " sync";
			if (event.io & FICKLE_IO_NOWAIT)
				waiting = " nowait";
		}
		OBSERVE(cases[i].key, "%s%s%s", contract_result(result), sync,
			waiting);
	}
	OBSERVE("vectors", "%s", got);
	ASSERT_EQ(6, pread(fd, got, 6, 5));
	OBSERVE("file", "%s", got);
	rule.ops = FICKLE_OP_BIT(FICKLE_OP_SYNC);
	ASSERT_LT(0, fickle_inject(self->file.dev, &rule));
	OBSERVE_RESULT("failed_fsync", aio_call(self->id, &REQUEST(FSYNC, fd)));
}

static struct channel *far_end;

static int arrive_in_its_sleep(int unused)
{
	await_sleep(getppid());
	channel_arrive(far_end, 1);
	return 0;
}

static int interrupt_its_sleep(int unused)
{
	await_sleep(getppid());
	return kill(getppid(), SIGUSR1);
}

static void ignore(int number)
{
}

TEST_F(aio_context, a_wait_ends_with_enough_events_its_limit_or_a_signal)
{
	struct iocb ready = REQUEST(POLL, self->c.in,
				    .aio_buf = PREMISE(POLLOUT, POLLWRNORM));
	struct iocb later = REQUEST(POLL, self->c.in, .aio_buf = POLLIN);
	uint64_t start = clock_now();
	struct io_event events[3];

	PROMISE("io_getevents(2)");
	EXPECT_EQ(0, aio_events(self->id, 1, 1, events, 20));
	EXPECT_LE(20 * NSEC_PER_MSEC, clock_now() - start);
	far_end = &self->c;
	ASSERT_EQ(1, aio_submit(self->id, &ready));
	ASSERT_EQ(1, aio_submit(self->id, &later));
	aside_start(arrive_in_its_sleep, -1);
	EXPECT_EQ(2, aio_events(self->id, 2, 3, events, -1));
	EXPECT_EQ(POLLOUT, events[0].res);
	EXPECT_EQ((uintptr_t)&later, events[1].obj);
	signal(SIGUSR1, ignore);
	aside_start(interrupt_its_sleep, -1);
	EXPECT_EQ(-EINTR, aio_events(self->id, 1, 1, events, -1));
	set_blocking(self->c.in, true);
	ASSERT_EQ(1, take(self->c.in, 1));
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL);
	aside_start(interrupt_its_sleep, -1);
	EXPECT_EQ(-EINTR, aio_call(self->id, &REQUEST(PREAD, self->c.in,
						      INTO(events, 1))));
}

/* A wake-up that does not say what it is about has a worker look again. */
TEST_F(aio_context, what_ends_a_poll)
{
	static const struct {
		const char *key;
		bool keyed, eventfd;
		struct fickle_step step;
	} cases[] = {
		{ "keyed", true, false, { .pretend = POLLIN } },
		{ "unkeyed", false, false, { .pretend = POLLIN } },
		{ "eventfd", true, true, { .pretend = POLLIN } },
		{ "error", false, false, { .error = ECONNRESET } },
		{ "hang_up", false, false, { .flags = FICKLE_STEP_HANG_UP } },
	};
	struct channel *c = &self->c;

	OBSERVATION();
	ASSERT_EQ(0, fickle_set(c->dev, FICKLE_SET_DUPLICATE_WAKES, 1));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct iocb request = REQUEST(
			POLL, c->in, .aio_buf = PREMISE(POLLIN, POLLOUT),
			.aio_flags = cases[i].eventfd ? IOCB_FLAG_RESFD : 0,
			.aio_resfd = eventfd(0, 0));
		int64_t polls;
		long events;

		ASSERT_EQ(0, fickle_set(c->dev, FICKLE_SET_KEYED_WAKE,
					cases[i].keyed));
		ASSERT_EQ(1, aio_submit(self->id, &request));
		polls = fickle_stat(c->dev, FICKLE_STAT_POLLS);
		ASSERT_EQ(0, fickle_wake_up(c->dev, POLLOUT));
		if (!cases[i].keyed)
			fickle_wait_for(c->dev, FICKLE_STAT_POLLS, polls + 1,
					UINT64_MAX, contract_timeout_ms());
		ASSERT_EQ(0, fickle_take_step(c->dev, &cases[i].step));
		events = aio_next(self->id, contract_timeout_ms()).res;
		OBSERVE(cases[i].key, "%#lx%s%s, then cancel gives %s", events,
			cases[i].eventfd && !eventfd_read(request.aio_resfd,
							  &(eventfd_t){ 0 }) ?
				" signalled" :
				"",
			nobody_polls(c) ? "" : " still queued",
			contract_result(cancel(self->id, &request)));
		take(c->in, 1);
	}
}

TEST_F(aio_context, a_poll_of_two_queues_that_is_ready)
{
	OBSERVATION();
	ASSERT_EQ(0, fickle_set(self->c.dev, FICKLE_SET_WAIT_QUEUES, 2));
	OBSERVE_RESULT("poll",
		       aio_call(self->id,
				&REQUEST(POLL, self->c.in,
					 .aio_buf = PREMISE(POLLOUT, POLLIN))));
}

static int destroy_in_its_sleep(void *context)
{
	await_sleep(getppid());
	return syscall(SYS_io_destroy, *(aio_context_t *)context);
}

TEST_F(aio_context, a_wait_whose_context_is_destroyed)
{
	static char stack[64 << 10];

	OBSERVATION();
	if (PREMISE(true, false))
		clone(destroy_in_its_sleep, stack + sizeof(stack),
		      CLONE_VM | SIGCHLD, &self->id);
	OBSERVE_RESULT("wait", aio_events(self->id, 1, 1, &(struct io_event){},
					  contract_timeout_ms()));
}

TEST_F(aio_context, a_poll_that_is_ready_cancelled_or_destroyed)
{
	struct iocb request =
		REQUEST(POLL, self->c.in, .aio_buf = POLLIN, .aio_key = 1);
	struct iocb other = request;
	struct io_event event;

	OBSERVATION();
	OBSERVE_RESULT("ready",
		       aio_call(self->id,
				&REQUEST(POLL, self->c.in,
					 .aio_buf = POLLIN | POLLOUT)));
	ASSERT_EQ(1, aio_submit(self->id, &other));
	ASSERT_EQ(1, aio_submit(self->id, &request));
	OBSERVE_RESULT("cancel", PREMISE(cancel(self->id, &request), 0));
	OBSERVE_RESULT("again", cancel(self->id, &request));
	event = aio_next(self->id, contract_timeout_ms());
	OBSERVE_RESULT("cancelled", event.res);
	OBSERVE_BOOL("the_right_one", event.obj == (uintptr_t)&request);
	ASSERT_EQ(0, fickle_set(self->c.dev, FICKLE_SET_WAIT_QUEUES, 2));
	request.aio_buf |= POLLPRI | POLLWRBAND;
	OBSERVE_RESULT("two_queues", aio_submit(self->id, &request));
	ASSERT_EQ(0, syscall(SYS_io_destroy, self->id));
	OBSERVE_BOOL("none_left", nobody_polls(&self->c));
}

/* The start of a context's mapping, through which libraries reap without a call. */
struct aio_ring {
	unsigned int id, length, head, tail;
};

TEST_F(aio_context, events_that_a_program_takes_from_the_ring_itself)
{
	struct iocb request = REQUEST(PREAD, self->file.fd), *all[4 * MANY];
	volatile struct aio_ring *ring = (void *)self->id;
	int taken = 0;

	OBSERVATION();
	while (taken < 2 * MANY && aio_submit(self->id, &request) == 1) {
		ring->head = PREMISE(ring->tail, 0);
		taken++;
	}
	OBSERVE_BOOL("slots_return", taken == 2 * MANY);
	ASSERT_EQ(0, PREMISE(aio_call(self->id, &request), 0));
	aio_submit(self->id, &request);
	ring->head += ring->length;
	ring->tail += 2 * ring->length;
	OBSERVE_RESULT("past_the_end",
		       aio_events(self->id, 0, 2, (struct io_event[2]){}, 0));
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		all[i] = &request;
	OBSERVE_BOOL("batch_is_cut", submit_all(self->id, ARRAY_SIZE(all),
						all) <= (int)ring->length);
}

struct waiter {
	aio_context_t context;
	long least;
	pid_t thread;
	int result;
};

static void *wait_for_events(void *context)
{
	struct waiter *waiter = context;
	struct io_event events[3];

	__atomic_store_n(&waiter->thread, gettid(), __ATOMIC_RELEASE);
	waiter->result = aio_events(waiter->context, waiter->least, 3, events,
				    contract_timeout_ms());
	return NULL;
}

static long times_woken(pid_t thread)
{
	char path[64], line[128];
	long count = -1;
	FILE *status;

	snprintf(path, sizeof(path), "/proc/%d/status", thread);
	status = await_sleep(thread) ? fopen(path, "r") : NULL;
	while (status && fgets(line, sizeof(line), status))
		sscanf(line, "voluntary_ctxt_switches: %ld", &count);
	if (status)
		fclose(status);
	return count;
}

TEST_F(aio_context, what_wakes_a_thread_that_wants_three_events)
{
	struct iocb request = REQUEST(PREAD, self->file.fd);
	struct waiter waiter = { .context = self->id, .least = 3 };
	pthread_t thread;

	OBSERVATION();
	for (int destroy = 0; destroy < 2; destroy++) {
		long woken;

		waiter.thread = 0;
		ASSERT_EQ(1, aio_submit(self->id, &request));
		ASSERT_EQ(0, pthread_create(&thread, NULL, wait_for_events,
					    &waiter));
		while (!__atomic_load_n(&waiter.thread, __ATOMIC_ACQUIRE))
			sched_yield();
		woken = times_woken(waiter.thread);
		ASSERT_EQ(1, aio_submit(self->id, &request));
		if (destroy) {
			ASSERT_EQ(0, syscall(SYS_io_destroy, self->id));
		} else {
			OBSERVE_BOOL("the_second",
				     times_woken(waiter.thread) > woken);
			ASSERT_EQ(1,
				  PREMISE(aio_submit(self->id, &request), 1));
		}
		ASSERT_EQ(0, pthread_timedjoin_np(
				     thread, NULL,
				     &(struct timespec){ time(NULL) + 6, 0 }));
		if (!destroy)
			OBSERVE_RESULT("the_third", waiter.result);
	}
}

static struct iocb signals;

static int poll_own_signals(void *context)
{
	return aio_submit(*(aio_context_t *)context, &signals) != 1;
}

/* A signalfd's wait queue goes with the process that polled it. This one shares the context. */
TEST_F(aio_context, a_poll_that_outlives_its_wait_queue)
{
	static char stack[64 << 10];
	int status;

	OBSERVATION();
	signals = REQUEST(POLL, signalfd(-1, &(sigset_t){}, 0),
			  .aio_buf = PREMISE(POLLIN, 1 << 16));
	ASSERT_LT(0, waitpid(clone(poll_own_signals, stack + sizeof(stack),
				   CLONE_VM | CLONE_VFORK | SIGCHLD, &self->id),
			     &status, 0));
	OBSERVE_RESULT("poll", aio_next(self->id, contract_timeout_ms()).res);
	OBSERVE_RESULT("cancel", cancel(self->id, &signals));
}

static int poll_own_signals_and_get_one(void *context)
{
	return poll_own_signals(context) ?: kill(syscall(SYS_getpid), SIGUSR1);
}

/* On one CPU, the priority has the wait queue go before the kernel's worker has looked. */
TEST_F(aio_context, a_poll_that_is_woken_just_before_its_wait_queue_goes)
{
	static char stack[64 << 10];
	sigset_t blocked = {};
	int status;

	PROMISE("io_submit(2)");
	sigaddset(&blocked, SIGUSR1);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	signals = REQUEST(POLL, signalfd(-1, &(sigset_t){}, 0),
			  .aio_buf = PREMISE(POLLIN, 1 << 16));
	ASSERT_LT(0, waitpid(clone(poll_own_signals_and_get_one,
				   stack + sizeof(stack),
				   CLONE_VM | CLONE_VFORK | SIGCHLD, &self->id),
			     &status, 0));
	EXPECT_LE(0, aio_next(self->id, contract_timeout_ms()).res);
}

/* The second is signalled from within the wake-up of the first, which must not nest. */
TEST_F(aio_context, a_poll_of_one_eventfd_signals_another)
{
	int polled = eventfd(0, 0), told = eventfd(0, 0);
	struct iocb request = REQUEST(POLL, polled, .aio_buf = POLLIN,
				      .aio_flags = PREMISE(IOCB_FLAG_RESFD, 0),
				      .aio_resfd = told);

	PROMISE("io_submit(2)");
	ASSERT_EQ(1, aio_submit(self->id, &request));
	ASSERT_EQ(0, eventfd_write(polled, 1));
	EXPECT_EQ(POLLIN, aio_next(self->id, contract_timeout_ms()).res);
	EXPECT_EQ(1, poll(&(struct pollfd){ told, POLLIN, 0 }, 1,
			  contract_timeout_ms()));
}

/* On one CPU, this priority keeps the kernel's worker from running between the steps. */
TEST_F(aio_context, a_poll_ends_once_whatever_comes_before_its_worker)
{
	struct iocb request = REQUEST(POLL, self->c.in, .aio_buf = POLLIN);
	struct channel *c = &self->c;

	PROMISE("io_cancel(2)");
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	for (int round = 0; round < 5; round++) {
		ASSERT_EQ(1, aio_submit(self->id, &request));
		fickle_set(c->dev, FICKLE_SET_KEYED_WAKE, 0);
		if (round < 4)
			fickle_wake_up(c->dev, POLLIN);
		fickle_set(c->dev, FICKLE_SET_KEYED_WAKE,
			   round % 2 || round == 4);
		if (round >= 3)
			cancel(self->id, &request);
		if (round == 2)
			cancel(self->id, PREMISE(&request, NULL));
		else
			channel_arrive(c, 1);
		EXPECT_LE(round < 2,
			  aio_next(self->id, contract_timeout_ms()).res);
		EXPECT_TRUE(nobody_polls(c));
		EXPECT_EQ(RING_NO_CQE, aio_next(self->id, 1).res);
		take(c->in, 1);
	}
}

TEST_HARNESS_MAIN
