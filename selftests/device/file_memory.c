// SPDX-License-Identifier: GPL-2.0-only
/* The file device at the memory limit, which these tests lower. */
#include "file.h"
#include "module.h"

/* More than fit: the limit leaves between one and two MiB. */
#define MANY_BLOCKS 1024

FIXTURE(tight)
{
	struct subject subject;
	struct fickle_dev *dev;
};

FIXTURE_SETUP(tight)
{
	ASSERT_EQ(0, subject_make(&self->subject, "file"));
	self->dev = self->subject.dev;
	ASSERT_EQ(0, module_limit_memory((module_memory_used() >> 20) + 2));
}

FIXTURE_TEARDOWN(tight)
{
	EXPECT_EQ(0, module_limit_memory(0));
	subject_free(&self->subject);
}

TEST_F(tight, clean_pages_give_way_and_dirty_ones_do_not)
{
	ASSERT_EQ(0, put_block(self->subject.fd, 0, NEW));
	for (int block = SUBJECT_BLOCKS; block < MANY_BLOCKS; block++)
		ASSERT_EQ(ZEROES, get_block(self->subject.fd, block));
	EXPECT_GT(MANY_BLOCKS / 2, STAT(PAGES));
	EXPECT_EQ(0, sync_result(self->subject.fd));
	EXPECT_EQ(NEW, DURABLE(0));
	EXPECT_EQ(0, STAT(STARVED));
}

TEST_F(tight, writes_are_refused_and_no_sync_hides_a_loss)
{
	int blocks = 0, err;

	while (!(err = put_block(self->subject.fd, blocks, NEW)))
		ASSERT_GT(MANY_BLOCKS, ++blocks);
	EXPECT_EQ(-ENOSPC, err);
	EXPECT_EQ(1, STAT(STARVED));

	err = sync_result(self->subject.fd);
	EXPECT_EQ(STAT(WRITEBACK_ERRORS) ? -ENOSPC : 0, err);
	for (int block = 0; !err && block < blocks; block++)
		ASSERT_EQ(NEW, DURABLE(block));
}

TEST_F(file, pages_are_counted_until_they_go)
{
	uint64_t before = module_memory_used();

	for (int block = 10; block < 20; block++)
		ASSERT_EQ(0, put_block(self->fd, block, NEW));
	EXPECT_LE(before + 10L * BLOCK, module_memory_used());
	ASSERT_EQ(0, subject_crash(&self->subject));
	EXPECT_GT(before, module_memory_used());
}

TEST_F(file, a_held_writeback_costs_its_page_and_its_parking)
{
	uint64_t before;
	pid_t syncer;

	ASSERT_EQ(0, put_block(self->fd, 0, NEW));
	ASSERT_LT(0, subject_inject_write(&self->subject, 0, HOLD_ONCE));
	before = module_memory_used();
	syncer = aside_start(sync_result, self->fd);
	ASSERT_EQ(0, fickle_wait_for(self->dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	EXPECT_EQ(before + BLOCK + 1024, module_memory_used());
	EXPECT_EQ(1, fickle_release_held(self->dev, 0, 0));
	EXPECT_EQ(0, aside_result(syncer));
}

TEST_HARNESS_MAIN
