// SPDX-License-Identifier: GPL-2.0-only
/* Linux AIO beside io_uring, and direct I/O on a disk through each. */
#include <fcntl.h>
#include <sched.h>
#include <sys/eventfd.h>

#include "aside.h"
#include "contract.h"
#include "lib/source.h"
#include "linux_aio.h"
#include "util/clock.h"

#define BLOCK FICKLE_BLOCK_SIZE

static struct iocb aio_read_request(uint64_t tag, int fd, void *buf,
				    size_t length, off_t offset)
{
	return (struct iocb){ .aio_data = tag,
			      .aio_lio_opcode = IOCB_CMD_PREAD,
			      .aio_fildes = fd,
			      .aio_buf = (uintptr_t)buf,
			      .aio_nbytes = length,
			      .aio_offset = offset };
}

FIXTURE(disk)
{
	struct fickle_dev *dev;
	int fd;
	aio_context_t context;
	struct ring ring;
	struct iocb requests[2];
};

static char blocks[2][BLOCK] __attribute__((aligned(BLOCK)));

FIXTURE_SETUP(disk)
{
	int err = aio_open(&self->context);

	REQUIRE(err != -ENOSYS, "no Linux AIO");
	ASSERT_EQ(0, err);
	OPEN_RING(&self->ring, 0);
	ASSERT_EQ(0, fickle_create(&self->dev, FICKLE_DISK, NULL, NULL, 0));
	self->fd = fickle_open(self->dev, O_RDWR | O_DIRECT);
	ASSERT_LE(0, self->fd);
	for (int i = 0; i < 2; i++)
		self->requests[i] = aio_read_request(i, self->fd, blocks[i],
						     BLOCK, (off_t)i * BLOCK);
}

/* Exit would wait for a request that is still held. */
FIXTURE_TEARDOWN(disk)
{
	fickle_release_held(self->dev, 0, 0);
	ring_close(&self->ring);
}

static int hold_first_block(struct fickle_dev *dev)
{
	struct fickle_rule hold = { .ops = FICKLE_OP_BIT(FICKLE_OP_READ),
				    .length = BLOCK,
				    .action = FICKLE_ACTION_HOLD };

	return fickle_inject(dev, &hold);
}

TEST_F(disk, aio_direct_reads_complete_in_any_order)
{
	int timeout_ms = contract_timeout_ms();

	PROMISE("io_submit(2)");
	ASSERT_EQ(1, PREMISE(hold_first_block(self->dev), 1));
	ASSERT_EQ(1, aio_submit(self->context, &self->requests[0]));
	ASSERT_EQ(1, aio_submit(self->context, &self->requests[1]));
	EXPECT_EQ(1, aio_next(self->context, timeout_ms).data);
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	EXPECT_EQ(BLOCK, aio_next(self->context, timeout_ms).res);
}

TEST_F(disk, aio_and_io_uring_signal_one_eventfd)
{
	int signal_fd = eventfd(0, EFD_NONBLOCK | EFD_SEMAPHORE);
	struct pollfd signalled = { .fd = signal_fd, .events = POLLIN };
	uint64_t count;

	PROMISE("io_submit(2)");
	ASSERT_EQ(0, io_uring_register_eventfd(&self->ring.uring, signal_fd));
	ASSERT_EQ(1, hold_first_block(self->dev));
	self->requests[0].aio_flags = PREMISE(IOCB_FLAG_RESFD, 0);
	self->requests[0].aio_resfd = signal_fd;
	ASSERT_EQ(1, aio_submit(self->context, &self->requests[0]));
	ring_nop(&self->ring, 1);
	ASSERT_EQ(1, ring_submit(&self->ring));
	ASSERT_EQ(sizeof(count), read(signal_fd, &count, sizeof(count)));
	EXPECT_EQ(0, poll(&signalled, 1, 0));

	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	EXPECT_EQ(1, poll(&signalled, 1, contract_timeout_ms()));
	EXPECT_EQ(BLOCK, aio_next(self->context, 0).res);
}

TEST_F(disk, cancelling_reads_that_the_disk_has)
{
	struct io_event event;

	OBSERVATION();
	ASSERT_EQ(1, hold_first_block(self->dev));
	ASSERT_EQ(1, aio_submit(self->context, &self->requests[0]));
	ring_read(&self->ring, 1, self->fd, blocks[1], BLOCK, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	ASSERT_EQ(0, fickle_wait_for(self->dev, FICKLE_STAT_HELD, 2, 2,
				     contract_timeout_ms()));

	OBSERVE_RESULT("aio_cancel",
		       contract_errno(syscall(SYS_io_cancel, self->context,
					      &self->requests[0], &event)));
	ring_cancel(&self->ring, 2, 1);
	ASSERT_EQ(1, ring_submit(&self->ring));
	OBSERVE_RESULT("ring_cancel", ring_result(&self->ring, 2));

	ASSERT_EQ(2, fickle_release_held(self->dev, 0, PREMISE(0, EIO)));
	OBSERVE_RESULT("aio_read",
		       aio_next(self->context, contract_timeout_ms()).res);
	OBSERVE_RESULT("ring_read", ring_result(&self->ring, 1));
}

TEST_F(disk, iopoll_read_without_poll_queues)
{
	OBSERVATION();
	OPEN_RING(&self->ring, PREMISE(IORING_SETUP_IOPOLL, 0));
	ring_read(&self->ring, 1, self->fd, blocks[0], BLOCK, 0);
	ring_publish(&self->ring);
	ASSERT_EQ(1, io_uring_enter(self->ring.uring.ring_fd, 1, 0, 0, NULL));
	OBSERVE_BOOL("posted_before_polling",
		     io_uring_cq_ready(&self->ring.uring));
	OBSERVE_RESULT("read", ring_result(&self->ring, 1));
}

TEST_F(disk, aio_read_with_rwf_hipri)
{
	OBSERVATION();
	self->requests[0].aio_rw_flags = PREMISE(RWF_HIPRI, 1 << 30);
	OBSERVE_RESULT("read", aio_call(self->context, &self->requests[0]));
}

TEST_F(disk, a_slow_read_has_its_count_and_no_flags)
{
	struct ring_cqe cqe;

	PROMISE("io_uring_enter(2)");
	ASSERT_EQ(1, hold_first_block(self->dev));
	ring_read(&self->ring, 1, self->fd, blocks[0], BLOCK, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, PREMISE(0, EIO)));
	cqe = ring_await(&self->ring, 1);
	EXPECT_EQ(BLOCK, cqe.res);
	EXPECT_EQ(0, cqe.flags);
}

static int progress[2];

/* For a child: it writes to the pipe once io_submit() has returned. */
static int submit_and_tell(int fd)
{
	struct iocb request = aio_read_request(0, fd, blocks[0], BLOCK, 0);
	aio_context_t context;

	if (aio_open(&context) || aio_submit(context, &request) != 1)
		return -1;
	return write(progress[1], "", 1);
}

/* Waits until @child sleeps or has ended, which no event tells of. */
static bool comes_to_rest(pid_t child)
{
	uint64_t deadline = clock_now() + contract_timeout_ms() * NSEC_PER_MSEC;
	char path[32], state = 'R';

	snprintf(path, sizeof(path), "/proc/%d/stat", child);
	while (state == 'R' && clock_now() < deadline) {
		FILE *stat = fopen(path, "r");

		if (!stat || fscanf(stat, "%*d (%*[^)]) %c", &state) != 1)
			state = 'R';
		if (stat)
			fclose(stat);
		sched_yield();
	}
	return state != 'R';
}

TEST_F(disk, buffered_read_that_misses_the_cache)
{
	int fd = fickle_open(self->dev, O_RDONLY | PREMISE(0, O_DIRECT));
	struct pollfd told = { .events = POLLIN };
	pid_t child;

	OBSERVATION();
	ASSERT_EQ(0, pipe(progress));
	told.fd = progress[0];
	ASSERT_EQ(1, hold_first_block(self->dev));
	child = aside_start(submit_and_tell, fd);
	ASSERT_EQ(0, fickle_wait_for(self->dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	ASSERT_TRUE(comes_to_rest(child));
	OBSERVE("io_submit", "%s", poll(&told, 1, 0) ? "returns" : "blocks");

	ring_read(&self->ring, 1, fd, blocks[1], BLOCK, 0);
	ASSERT_EQ(1, ring_submit(&self->ring));
	OBSERVE("io_uring_enter", "%s",
		fickle_stat(self->dev, FICKLE_STAT_HELD) ? "returns" :
							   "blocks");
	ASSERT_LE(1, fickle_release_held(self->dev, 0, 0));
	ASSERT_EQ(BLOCK, ring_result(&self->ring, 1));
	ASSERT_EQ(1, aside_result(child));
}

SOURCE_FIXTURE(aio);

TEST_F(aio, poll_when_data_arrives)
{
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_POLL,
				.aio_fildes = self->source.fd,
				.aio_buf = POLLIN };
	aio_context_t context;
	int err = aio_open(&context);

	OBSERVATION();
	REQUIRE(err != -ENOSYS, "no Linux AIO");
	ASSERT_EQ(1, aio_submit(context, &request));
	ASSERT_EQ(RING_NO_CQE, aio_next(context, 0).res);
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("a", "")));
	err = aio_next(context, contract_timeout_ms()).res;
	ASSERT_LT(0, err);
	OBSERVE("events", "%#x", err);
}

TEST_HARNESS_MAIN
