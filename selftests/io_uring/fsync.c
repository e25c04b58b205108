// SPDX-License-Identifier: GPL-2.0-only
/* IORING_OP_FSYNC beside a write in flight, and failing in a link. */
#include <fcntl.h>

#include "contract.h"
#include "lib/source.h"
#include "subject.h"

SUBJECT_FIXTURE(write_and_fsync);
SUBJECT_VARIANT(write_and_fsync, file);
SUBJECT_VARIANT(write_and_fsync, ext4);
SUBJECT_VARIANT(write_and_fsync, xfs);

/* Submits a direct write that the device holds, tagged 1, and an fsync, 2. */
static void start_both(struct __test_metadata *_metadata,
		       struct subject *subject, struct ring *ring,
		       unsigned int link)
{
	static char data[BLOCK] __attribute__((aligned(BLOCK)));
	struct fickle_rule hold = HOLD_ONCE;
	int direct = subject_open(subject, O_DIRECT);

	hold.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE);
	hold.io_set = FICKLE_IO_DIRECT;
	ASSERT_EQ(1, fickle_inject(subject->dev, &hold));
	memset(data, NEW, BLOCK);
	ring_write(ring, 1, direct, data, BLOCK, 0)->flags = link;
	ring_fsync(ring, 2, subject->fd);
	ASSERT_EQ(2, ring_submit(ring));
	ASSERT_EQ(0, fickle_wait_for(subject->dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	close(direct);
}

/* Whether the media has a block of NEW: no mount, which a ring could hold up. */
static bool write_is_durable(struct fickle_dev *dev)
{
	uint64_t offset = 0, length = 0;
	char block[BLOCK], wanted[BLOCK];

	memset(wanted, NEW, BLOCK);
	while (fickle_next_extent(dev, FICKLE_VIEW_DURABLE, &offset, &length) >
	       0)
		for (; length; offset += BLOCK, length -= BLOCK)
			if (!fickle_read_store(dev, FICKLE_VIEW_DURABLE, offset,
					       block, BLOCK) &&
			    !memcmp(block, wanted, BLOCK))
				return true;
	return false;
}

TEST_F(write_and_fsync, unlinked_fsync_and_a_write_in_flight)
{
	struct subject *subject = &self->subject;
	struct ring ring = {};

	OBSERVATION();
	OPEN_RING(&ring, 0);
	start_both(_metadata, subject, &ring, PREMISE(0, IOSQE_IO_LINK));
	OBSERVE_BOOL("fsync_finishes_first", !ring_result(&ring, 2));
	ASSERT_EQ(1, fickle_release_held(subject->dev, 0, 0));
	ASSERT_EQ(BLOCK, ring_result(&ring, 1));
	OBSERVE_BOOL("write_durable", write_is_durable(subject->dev));
}

TEST_F(write_and_fsync, linked_fsync_covers_the_write)
{
	struct subject *subject = &self->subject;
	struct ring ring = {};

	PROMISE("io_uring_enter(2)");
	OPEN_RING(&ring, 0);
	start_both(_metadata, subject, &ring, PREMISE(IOSQE_IO_LINK, 0));
	EXPECT_EQ(0, PREMISE(0, ring_result(&ring, 2)));
	EXPECT_EQ(0, ring_ready(&ring));
	ASSERT_EQ(1, fickle_release_held(subject->dev, 0, 0));
	EXPECT_EQ(BLOCK, ring_result(&ring, 1));
	EXPECT_EQ(0, PREMISE(ring_result(&ring, 2), 0));
	EXPECT_TRUE(write_is_durable(subject->dev));
}

FIXTURE(failed_fsync)
{
	struct subject subject;
	struct ring ring;
	int fd;
	int error;
};

FIXTURE_VARIANT(failed_fsync)
{
	const char *kind;
};

/* It has no fsync, so this variant needs no fault. */
FIXTURE_VARIANT_ADD(failed_fsync, dev_null){ NULL };
SUBJECT_VARIANT(failed_fsync, file);
SUBJECT_VARIANT(failed_fsync, ext4);

FIXTURE_SETUP(failed_fsync)
{
	OPEN_RING(&self->ring, 0);
	if (!variant->kind) {
		self->fd = open("/dev/null", O_WRONLY);
		self->error = EINVAL;
		return;
	}
	ASSERT_MADE(subject_make(&self->subject, variant->kind));
	ASSERT_EQ(1, subject_inject_write(&self->subject, 0, FAIL_ONCE(EIO)));
	ASSERT_EQ(0, put_block(self->subject.fd, 0, NEW));
	self->fd = self->subject.fd;
	self->error = EIO;
}

FIXTURE_TEARDOWN(failed_fsync)
{
	ring_close(&self->ring);
	if (variant->kind)
		subject_free(&self->subject);
}

TEST_F(failed_fsync, cuts_a_soft_link)
{
	int next;

	PROMISE("io_uring_enter(2)");
	ring_fsync(&self->ring, 1, self->fd)->flags =
		PREMISE(IOSQE_IO_LINK, IOSQE_IO_HARDLINK);
	ring_nop(&self->ring, 2);
	ASSERT_EQ(2, ring_submit(&self->ring));
	EXPECT_EQ(-self->error, ring_result(&self->ring, 1));
	next = ring_result(&self->ring, 2);
	OBSERVE("linked_request", "%s", next ? contract_result(next) : "runs");
	EXPECT_EQ(-ECANCELED, next);
}

/* With a hard link, the no-op's CQE shows when the fsync is over. */
TEST_F(failed_fsync, is_posted_despite_skip_success)
{
	bool posted;

	PROMISE("io_uring_enter(2)");
	ring_prep(&self->ring, 1, PREMISE(IORING_OP_FSYNC, IORING_OP_NOP),
		  self->fd, NULL, 0, 0)
		->flags = IOSQE_IO_HARDLINK | IOSQE_CQE_SKIP_SUCCESS;
	ring_nop(&self->ring, 2);
	ASSERT_EQ(2, ring_submit(&self->ring));
	EXPECT_EQ(0, ring_result(&self->ring, 2));
	posted = ring_ready(&self->ring);
	OBSERVE("error", "%s", posted ? "posted" : "lost");
	EXPECT_TRUE(posted);
	EXPECT_EQ(-self->error, ring_result(&self->ring, 1));
}

/* The file device shows what it was asked for. */
TEST(fsync_passes_on_its_range_and_its_flag)
{
	struct fickle_event event = {};
	struct subject file;
	struct ring ring = {};
	uint64_t cursor = 0;

	PROMISE("io_uring_enter(2)");
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, subject_make(&file, "file"));
	ASSERT_EQ(0, fickle_set(file.dev, FICKLE_SET_TRACE_EVENTS, 1));
	ring_prep(&ring, 1, IORING_OP_FSYNC, file.fd, NULL, BLOCK, BLOCK)
		->fsync_flags = PREMISE(IORING_FSYNC_DATASYNC, 0);
	ring_fsync(&ring, 2, file.fd)->fsync_flags = 1 << 20;
	ring_submit(&ring);
	EXPECT_EQ(0, ring_result(&ring, 1));
	EXPECT_EQ(-EINVAL, ring_result(&ring, 2));
	ASSERT_EQ(1, fickle_trace(file.dev, &cursor, &event, 1));
	EXPECT_EQ(BLOCK, event.offset);
	EXPECT_EQ(1, event.detail);
}

SUBJECT_FIXTURE(sync_file_range)
SUBJECT_VARIANT(sync_file_range, ext4);

TEST_F(sync_file_range, waits_in_a_worker_and_gives_the_error)
{
	struct subject *subject = &self->subject;
	struct ring ring = {};

	PROMISE("io_uring_enter(2)");
	OPEN_RING(&ring, 0);
	ASSERT_LT(0, subject_inject_write(subject, 0, HOLD_ONCE));
	ASSERT_EQ(0, put_block(subject->fd, 0, NEW));
	ring_prep(&ring, 1, IORING_OP_SYNC_FILE_RANGE, subject->fd, NULL, 0, 0)
		->sync_range_flags = SYNC_FILE_RANGE_WRITE |
				     SYNC_FILE_RANGE_WAIT_AFTER;
	ASSERT_EQ(1, ring_submit(&ring));
	EXPECT_EQ(0, fickle_wait_for(subject->dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	fickle_release_held(subject->dev, 0, PREMISE(EIO, 0));
	EXPECT_EQ(-EIO, ring_result(&ring, 1));
}

TEST_HARNESS_MAIN
