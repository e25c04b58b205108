// SPDX-License-Identifier: GPL-2.0-only
/* Past each limit comes an errno and its name, and nothing is lost or leaked. */
#include "disk.h"
#include "module.h"
#include "util/macros.h"

TEST_F(disk, rules_stop_at_their_limit)
{
	for (int i = 0; i < FICKLE_MAX_RULES; i++)
		ASSERT_LT(0, TRY_RULE(.ops = READS, FAIL_WITH(EIO)));
	EXPECT_EQ(-ENOSPC, TRY_RULE(.ops = READS, FAIL_WITH(EIO)));
	EXPECT_TRUE(NAMES("1024 rules"));
	ASSERT_EQ(1, fickle_remove(self->dev, 1));
	EXPECT_LT(0, TRY_RULE(.ops = READS, FAIL_WITH(EIO)));
}

TEST_F(disk, the_trace_stops_at_its_limit)
{
	EXPECT_EQ(-EINVAL, fickle_set(self->dev, FICKLE_SET_TRACE_EVENTS,
				      FICKLE_MAX_TRACE_EVENTS + 1));
	EXPECT_TRUE(NAMES("1048576 events"));
}

TEST_F(disk, a_full_log_stops_recording_and_says_so_while_io_goes_on)
{
	struct fickle_info info;

	ASSERT_EQ(0, fickle_start_log(self->dev, 0, 5 * BLOCK));
	for (int i = 0; i < 8; i++)
		ASSERT_EQ(0, raw_write(RAW, i * BLOCK, BLOCK, 'A'));
	EXPECT_EQ(-ENOSPC, fickle_stop_log(self->dev));
	EXPECT_TRUE(NAMES("log reached its limit"));
	ASSERT_EQ(0, fickle_get_info(self->dev, &info));
	EXPECT_TRUE(info.state & FICKLE_STATE_LOG_OVERFLOW);
	EXPECT_EQ(4, info.stats[FICKLE_STAT_LOG_ENTRIES]);
	EXPECT_EQ('A', raw_read(RAW, 0, 8 * BLOCK));
}

FIXTURE(tight)
{
	struct raw_disk raw;
	struct fickle_dev *dev;
	uint64_t used;
};

FIXTURE_SETUP(tight)
{
	self->used = module_memory_used();
	ASSERT_EQ(0, module_limit_memory(self->used / MIB + 4));
	ASSERT_EQ(0, raw_make(RAW, DISK_SIZE, BLOCK));
	self->dev = self->raw.dev;
}

FIXTURE_TEARDOWN(tight)
{
	module_limit_memory(0);
	raw_free(RAW);
	EXPECT_TRUE(module_memory_returns_to(self->used));
}

TEST_F(tight, at_the_memory_limit_writes_fail_and_stored_data_stays)
{
	struct fickle_dev *another;
	uint64_t end = 0;
	int err;

	while (!(err = raw_write(RAW, end, BLOCK, 'A')) && end < 8 * MIB)
		end += BLOCK;
	EXPECT_EQ(-ENOSPC, err);
	EXPECT_LT(2 * MIB, end);
	EXPECT_EQ(1, fickle_stat(self->dev, FICKLE_STAT_STARVED));
	EXPECT_EQ(-ENOSPC, fickle_create(&another, FICKLE_DISK, NULL, NULL, 0));
	EXPECT_TRUE(NAMES("max_memory_mb"));
	EXPECT_EQ(-ENOSPC,
		  fickle_set(self->dev, FICKLE_SET_TRACE_EVENTS, 100000));
	EXPECT_TRUE(NAMES("max_memory_mb"));

	EXPECT_EQ(0, raw_flush(RAW));
	for (uint64_t offset = 0; offset < end; offset += BLOCK)
		ASSERT_EQ('A', DURABLE(offset, BLOCK));
}

TEST_F(tight, a_full_disk_can_be_emptied_by_a_discard)
{
	uint64_t end = 0;

	while (!raw_write_fua(RAW, end, BLOCK, 'A') && end < 8 * MIB)
		end += BLOCK;
	ASSERT_EQ(1, fickle_stat(self->dev, FICKLE_STAT_STARVED));
	EXPECT_EQ(0, raw_zero(RAW, BLKDISCARD, 0, DISK_SIZE));
	EXPECT_EQ(0, raw_flush(RAW));
	EXPECT_EQ(0, raw_write(RAW, 0, RAW_MAX_LENGTH, 'B'));
}

TEST_F(tight, a_discard_gives_back_the_tree_with_the_data)
{
	uint64_t empty = module_memory_used();

	for (uint64_t offset = 0; offset < DISK_SIZE; offset += MIB)
		ASSERT_EQ(0, raw_write(RAW, offset, BLOCK, 'A'));
	ASSERT_EQ(0, raw_flush(RAW));
	ASSERT_EQ(0, raw_zero(RAW, BLKDISCARD, 0, DISK_SIZE));
	ASSERT_EQ(0, raw_flush(RAW));
	EXPECT_GE(empty, module_memory_used());
}

TEST_HARNESS_MAIN
