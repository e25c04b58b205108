// SPDX-License-Identifier: GPL-2.0-only
/* What io_uring does for a driver's own commands. */
#include <fcntl.h>
#include <pthread.h>

#include "contract.h"
#include "lib/source.h"

#define SOCKET_INPUT_SIZE 0
#define BLOCK_DISCARD _IO(0x12, 0)

FIXTURE(command)
{
	struct ring ring;
	struct source source;
};

FIXTURE_VARIANT(command)
{
	unsigned int flags;
};

#define BIG (IORING_SETUP_SQE128 | IORING_SETUP_CQE32)

FIXTURE_VARIANT_ADD(command, plain){ BIG };
FIXTURE_VARIANT_ADD(command, iopoll){ BIG | IORING_SETUP_IOPOLL };

FIXTURE_SETUP(command)
{
	OPEN_RING(&self->ring, variant->flags);
	ASSERT_EQ(0, source_open(&self->source, SOURCE_STREAM));
}

FIXTURE_TEARDOWN(command)
{
	ring_close(&self->ring);
}

static int hold_nops(struct source *source)
{
	return fickle_inject(
		source->dev,
		&(struct fickle_rule){ .ops = FICKLE_OP_BIT(FICKLE_OP_NOP),
				       .action = FICKLE_ACTION_HOLD });
}

static struct io_uring_sqe *nop(FIXTURE_DATA(command) * self, uint64_t tag)
{
	return ring_command(&self->ring, tag, self->source.fd, FICKLE_CMD_NOP,
			    NULL, 0);
}

TEST_F(command, late_failure_has_both_results_and_cuts_its_link)
{
	int rule = hold_nops(&self->source);
	struct ring_cqe cqe;

	PROMISE("io_uring_setup(2)");
	nop(self, 1)->flags = IOSQE_IO_LINK;
	nop(self, 2)->flags = IOSQE_IO_LINK;
	nop(self, 3);
	ASSERT_EQ(3, ring_submit(&self->ring));
	EXPECT_EQ(0, ring_ready(&self->ring));
	ASSERT_EQ(1, fickle_release_held(self->source.dev, 0, 0));
	EXPECT_EQ(0, ring_result(&self->ring, 1));
	EXPECT_EQ(0, fickle_wait_for(self->source.dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	fickle_release_held(self->source.dev, 0, PREMISE(EIO, 0));
	cqe = ring_await(&self->ring, 2);
	EXPECT_EQ(-EIO, cqe.res);
	EXPECT_EQ(rule, cqe.extra[0]);
	EXPECT_EQ(-ECANCELED, ring_result(&self->ring, 3));
}

TEST_F(command, reaches_a_long_payload_and_a_registered_buffer)
{
	char buffer[8] = "";
	struct iovec all = { buffer, sizeof(buffer) };
	struct fickle_io io = { .buf = (uintptr_t)buffer, .length = 2 };

	PROMISE("io_uring_setup(2)");
	ASSERT_EQ(0, io_uring_register_buffers(&self->ring.uring, &all, 1));
	ASSERT_EQ(0, source_feed(&self->source, PREMISE("ab", "ba")));
	for (int index = 1; index >= 0; index--) {
		struct io_uring_sqe *sqe = nop(self, 0);

		ASSERT_EQ(0,
			  fickle_prep_sqe128(sqe, self->source.fd,
					     FICKLE_CMD_READ, &io, sizeof(io)));
		fickle_sqe_use_buffer(sqe, index);
		ASSERT_EQ(1, ring_submit(&self->ring));
		EXPECT_EQ(index ? -EFAULT : 2, ring_result(&self->ring, 0));
	}
	EXPECT_STREQ("ab", buffer);
}

/* One has ended by then, and the ring must have forgotten it. */
TEST_F(command, ends_when_its_ring_is_closed)
{
	OBSERVATION();
	ASSERT_LT(0, hold_nops(&self->source));
	for (int tag = 1; tag <= 3; tag++)
		nop(self, tag);
	ASSERT_EQ(3, ring_submit(&self->ring));
	ASSERT_EQ(1, fickle_release_held(self->source.dev, 2, 0));
	ASSERT_EQ(0, ring_result(&self->ring, 2));
	ASSERT_EQ(0, close(self->source.fd));
	if (PREMISE(true, false))
		ring_close(&self->ring);
	OBSERVE_BOOL("file_released", !source_wait_closed(&self->source));
}

TEST_F(command, reaches_the_second_of_two_registered_buffers)
{
	char buffers[2][8] = {};
	struct iovec both[] = { { buffers[0], 8 }, { buffers[1], 8 } };
	struct fickle_io io = { .buf = (uintptr_t)buffers[1], .length = 2 };
	struct io_uring_sqe *sqe = nop(self, 1);

	PROMISE("io_uring_setup(2)");
	ASSERT_EQ(0, io_uring_register_buffers(&self->ring.uring, both, 2));
	ASSERT_EQ(0, source_feed(&self->source, "ab"));
	ASSERT_EQ(0, fickle_prep_sqe128(sqe, self->source.fd, FICKLE_CMD_READ,
					&io, sizeof(io)));
	fickle_sqe_use_buffer(sqe, PREMISE(1, 0));
	sqe->user_data = 1;
	sqe->flags = IOSQE_ASYNC;
	ASSERT_EQ(1, ring_submit(&self->ring));
	EXPECT_EQ(2, ring_result(&self->ring, 1));
	EXPECT_STREQ("ab", buffers[1]);
}

TEST(a_command_that_succeeds_at_once_keeps_its_link)
{
	int null = open("/dev/null", O_RDWR);
	struct ring ring = {};

	PROMISE("io_uring_enter(2)");
	OPEN_RING(&ring, 0);
	ring_command(&ring, 1, PREMISE(null, -1), 0, NULL, 0)->flags =
		IOSQE_IO_LINK;
	ring_nop(&ring, 2);
	ASSERT_EQ(2, ring_submit(&ring));
	REQUIRE(ring_result(&ring, 1) != -EOPNOTSUPP,
		"/dev/null takes no commands");
	EXPECT_EQ(0, ring_result(&ring, 2));
}

/* The tag's CQE says that the kernel has let go of the memory. */
TEST(a_command_keeps_its_registered_buffer_until_it_ends)
{
	struct fickle_rule hold = { .ops = FICKLE_OP_BIT(FICKLE_OP_READ),
				    .action = FICKLE_ACTION_HOLD };
	char buffer[8] = "";
	struct fickle_io io = { .buf = (uintptr_t)buffer, .length = 2 };
	struct iovec all = { buffer, sizeof(buffer) };
	struct io_uring_sqe *sqe;
	struct source source;
	struct ring ring = {};

	PROMISE("io_uring_register(2)");
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, source_open(&source, SOURCE_STREAM));
	ASSERT_EQ(0, io_uring_register_buffers_tags(&ring.uring, &all,
						    &(__u64){ 9 }, 1));
	sqe = ring_command(&ring, 1, source.fd, FICKLE_CMD_READ, &io,
			   sizeof(io));
	fickle_sqe_use_buffer(sqe, 0);
	ASSERT_EQ(0, source_feed(&source, "ab"));
	ASSERT_LT(0, PREMISE(fickle_inject(source.dev, &hold), 1));
	ASSERT_EQ(1, ring_submit(&ring));
	ASSERT_EQ(1, io_uring_register_buffers_update_tag(&ring.uring, 0,
							  &(struct iovec){},
							  &(__u64){ 0 }, 1));
	EXPECT_EQ(0, ring_ready(&ring));
	fickle_release_held(source.dev, 0, 0);
	EXPECT_EQ(2, ring_result(&ring, 1));
	EXPECT_EQ(0, ring_result(&ring, 9));
	EXPECT_STREQ("ab", buffer);
}

/* The range is in the SQE, whose slot has another use by the time that a worker comes. */
TEST(a_command_that_is_made_again_by_a_worker)
{
	struct fickle_rule hold = { .ops = FICKLE_OP_BIT(FICKLE_OP_FLUSH),
				    .action = FICKLE_ACTION_HOLD,
				    .count = 1 };
	struct io_uring_sqe *sqe;
	struct fickle_dev *disk;
	struct ring ring = {};
	char byte = 0;
	int fd;

	OBSERVATION();
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, fickle_create(&disk, FICKLE_DISK, NULL, NULL, 0));
	fd = fickle_open(disk, O_RDWR);
	ASSERT_EQ(1, pwrite(fd, "x", 1, 4096));
	/* An fsync keeps the only worker busy. */
	ASSERT_LT(0, fickle_inject(disk, &hold));
	ASSERT_EQ(0, io_uring_register_iowq_max_workers(
			     &ring.uring, (unsigned int[]){ 1, 1 }));
	ring_fsync(&ring, 2, fd);
	ASSERT_EQ(1, ring_submit(&ring));
	ASSERT_EQ(0, fickle_wait_for(disk, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	sqe = ring_prep(&ring, 1, IORING_OP_URING_CMD, PREMISE(fd, -1),
			(void *)4096, 0, 0);
	sqe->cmd_op = BLOCK_DISCARD;
	sqe->addr3 = 4096;
	ring_submit(&ring);
	memset(sqe, 0, sizeof(*sqe));
	fickle_release_held(disk, 0, 0);
	OBSERVE_RESULT("discard", ring_result(&ring, 1));
	ASSERT_EQ(1, pread(fd, &byte, 1, 4096));
	OBSERVE_BOOL("discarded", !byte);
}

TEST_F(command, without_a_driver_or_with_an_unknown_flag)
{
	OBSERVATION();
	nop(self, 1)->fd = PREMISE(fileno(tmpfile()), self->source.fd);
	nop(self, 2)->uring_cmd_flags = 1 << 20;
	ring_submit(&self->ring);
	OBSERVE_RESULT("regular_file", ring_result(&self->ring, 1));
	OBSERVE_RESULT("unknown_flag", ring_result(&self->ring, 2));
}

static void *hold_one_and_leave(void *self)
{
	nop(self, 2);
	ring_submit(&((FIXTURE_DATA(command) *)self)->ring);
	return NULL;
}

TEST(commands_of_a_thread_that_ends_and_of_one_that_stays)
{
	FIXTURE_DATA(command) data = {}, *self = &data;
	pthread_t thread;

	OBSERVATION();
	OPEN_RING(&self->ring, BIG);
	ASSERT_EQ(0, source_open(&self->source, SOURCE_STREAM));
	ASSERT_LT(0, hold_nops(&self->source));
	nop(self, 1)->flags = IOSQE_ASYNC;
	ASSERT_EQ(1, ring_submit(&self->ring));
	ASSERT_EQ(0, fickle_wait_for(self->source.dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	ASSERT_EQ(0, pthread_create(&thread, NULL, hold_one_and_leave, self));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	fickle_release_held(self->source.dev, 0, PREMISE(0, EIO));
	OBSERVE_RESULT("stays", ring_result(&self->ring, 1));
	OBSERVE_BOOL("ends", ring_result(&self->ring, 2) != RING_NO_CQE);
}

/* These drivers give their result at once, or ask to be called again by a worker. */
TEST_F(command, of_the_kernels_own_drivers)
{
	struct io_uring_sqe *sqe;
	struct fickle_dev *disk;
	struct source socket;
	int fd;

	OBSERVATION();
	ASSERT_EQ(0, source_open(&socket, SOURCE_SOCKET));
	ring_command(&self->ring, 1, socket.fd, SOCKET_INPUT_SIZE, NULL, 0)
		->flags = IOSQE_IO_LINK;
	ring_command(&self->ring, 2, open("/dev/null", O_RDWR), 0, NULL, 0);
	ring_command(&self->ring, 3, open("/dev/null", O_RDWR), 0, NULL, 0);
	ring_submit(&self->ring);
	OBSERVE_RESULT("socket", ring_result(&self->ring, 1));
	OBSERVE_RESULT("linked", ring_result(&self->ring, 2));
	OBSERVE_RESULT("null", ring_result(&self->ring, 3));

	ASSERT_EQ(0, fickle_create(&disk, FICKLE_DISK, NULL, NULL, 0));
	fd = fickle_open(disk, O_RDWR);
	ASSERT_EQ(1, pwrite(fd, "x", 1, 4096));
	sqe = ring_prep(&self->ring, 4, IORING_OP_URING_CMD, PREMISE(fd, -1),
			(void *)4096, 0, 0);
	sqe->cmd_op = BLOCK_DISCARD;
	sqe->addr3 = 4096;
	ring_submit(&self->ring);
	OBSERVE_RESULT("discard", ring_result(&self->ring, 4));
}

TEST_HARNESS_MAIN
