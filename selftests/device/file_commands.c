// SPDX-License-Identifier: GPL-2.0-only
/* The file device under io_uring's requests and under data commands. */
#include "file.h"
#include "ring.h"

static char buf[2 * BLOCK] __attribute__((aligned(BLOCK)));

static int transfer(int fd, unsigned int op, uint64_t offset, uint32_t length)
{
	struct fickle_io io = { .buf = (uintptr_t)buf,
				.offset = offset,
				.length = length };

	return fickle_command(fd, op, &io, sizeof(io));
}

TEST_F(file, data_commands_obey_the_descriptor_and_leave_its_position)
{
	int direct = subject_open(&self->subject, O_DIRECT);
	int dsync = subject_open(&self->subject, O_DSYNC);

	memset(buf, NEW, BLOCK);
	EXPECT_EQ(BLOCK, transfer(self->fd, FICKLE_CMD_WRITE, 0, BLOCK));
	EXPECT_EQ(OLD, STORED(0));
	EXPECT_EQ(0, lseek(self->fd, 0, SEEK_CUR));
	EXPECT_EQ(BLOCK, transfer(dsync, FICKLE_CMD_WRITE, BLOCK, BLOCK));
	EXPECT_EQ(NEW, DURABLE(1));
	EXPECT_EQ(-EINVAL, transfer(direct, FICKLE_CMD_READ, 1, 512));
	EXPECT_EQ(BLOCK, transfer(direct, FICKLE_CMD_READ, 2 * BLOCK, BLOCK));
	EXPECT_EQ(OLD, buf[BLOCK - 1]);
	EXPECT_EQ(1, STAT(FILLS));
}

TEST_F(file, a_ranged_fsync_leaves_other_pages_dirty)
{
	struct ring ring = {};

	ASSERT_EQ(0, ring_open(&ring, 0));
	ASSERT_EQ(0, put_block(self->fd, 0, NEW));
	ASSERT_EQ(0, put_block(self->fd, 2, NEW));
	ring_prep(&ring, 1, IORING_OP_FSYNC, self->fd, NULL, 1, 2 * BLOCK);
	ring_prep(&ring, 2, IORING_OP_FSYNC, self->fd, NULL, 1, -2 * BLOCK);
	ASSERT_EQ(2, ring_submit(&ring));
	EXPECT_EQ(0, ring_result(&ring, 1));
	EXPECT_EQ(-EINVAL, ring_result(&ring, 2));
	EXPECT_EQ(OLD, DURABLE(0));
	EXPECT_EQ(NEW, DURABLE(2));
	ring_close(&ring);
}

TEST_F(file, a_ring_read_that_meets_a_held_fill_is_whole)
{
	struct fickle_io io = { .buf = (uintptr_t)buf, .length = sizeof(buf) };
	struct ring ring = {};

	ASSERT_EQ(0, ring_open(&ring, 0));
	for (int by_command = 0; by_command < 2; by_command++) {
		memset(buf, 0, sizeof(buf));
		ASSERT_EQ(0, subject_evict(&self->subject));
		ASSERT_LT(0, subject_inject_read(&self->subject, 1, HOLD_ONCE));
		if (by_command)
			ring_command(&ring, 1, self->fd, FICKLE_CMD_READ, &io,
				     sizeof(io));
		else
			ring_read(&ring, 1, self->fd, buf, sizeof(buf), 0);
		ASSERT_EQ(1, ring_submit(&ring));
		AWAIT(HELD, 1);
		EXPECT_EQ(0, ring_ready(&ring));
		ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
		EXPECT_EQ(sizeof(buf), ring_result(&ring, 1));
		EXPECT_EQ(NULL, memchr(buf, 0, sizeof(buf)));
	}
	ring_close(&ring);
}

/* EAGAIN would make the command try again, and find the error gone. */
TEST_F(file, a_flush_command_reports_a_held_writeback_that_fails)
{
	struct fickle_io io = {};
	struct ring ring = {};

	ASSERT_EQ(0, ring_open(&ring, 0));
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	ASSERT_LT(0, inject_on(self->dev, OP(WRITEBACK), HOLD_ONCE));
	ring_command(&ring, 1, self->fd, FICKLE_CMD_FLUSH, &io, sizeof(io));
	ASSERT_EQ(1, ring_submit(&ring));
	AWAIT(PAGE_WAITERS, 1);
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, EAGAIN));
	EXPECT_EQ(-EIO, ring_result(&ring, 1));
	ring_close(&ring);
}

TEST_HARNESS_MAIN
