// SPDX-License-Identifier: GPL-2.0-only
/* The disk obeys the fault model: cache, flush, FUA, failures and cuts. */
#include "disk.h"

static int queue_value(struct fickle_dev *dev, const char *name, char value[32])
{
	char path[128];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/block/fickle!%s/queue/%s",
		 fickle_name(dev), name);
	file = fopen(path, "r");
	if (!file)
		return -errno;
	if (fscanf(file, "%31[^\n]", value) != 1)
		value[0] = 0;
	return fclose(file);
}

TEST_F(disk, advertises_its_cache_fua_and_unit)
{
	unsigned int physical = 0, logical = 0;
	struct raw_disk small;
	uint64_t size = 0;
	char value[32];

	ASSERT_EQ(0, queue_value(self->dev, "write_cache", value));
	EXPECT_STREQ("write back", value);
	ASSERT_EQ(0, queue_value(self->dev, "fua", value));
	EXPECT_STREQ("1", value);
	ioctl(RAW->fd, BLKGETSIZE64, &size);
	ioctl(RAW->fd, BLKSSZGET, &logical);
	ioctl(RAW->fd, BLKPBSZGET, &physical);
	EXPECT_EQ(DISK_SIZE, size);
	EXPECT_EQ(SECTOR, logical);
	EXPECT_EQ(BLOCK, physical);

	ASSERT_EQ(0, raw_make(&small, DISK_SIZE, 1024));
	ioctl(small.fd, BLKPBSZGET, &physical);
	EXPECT_EQ(1024, physical);
	raw_free(&small);
}

TEST_F(disk, new_storage_reads_as_zeroes_even_in_memory_used_before)
{
	struct raw_disk old;

	ASSERT_EQ(0, raw_make(&old, DISK_SIZE, BLOCK));
	ASSERT_EQ(0, raw_write(&old, 0, RAW_MAX_LENGTH, 'S'));
	raw_free(&old);

	EXPECT_EQ(0, raw_read(RAW, DISK_SIZE - RAW_MAX_LENGTH, RAW_MAX_LENGTH));
	ASSERT_EQ(0, raw_write(RAW, 0, SECTOR, 'A'));
	EXPECT_EQ(0, raw_read(RAW, SECTOR, RAW_MAX_LENGTH));
}

TEST(the_largest_disk_keeps_its_ends_apart)
{
	const uint64_t last = FICKLE_MAX_SIZE - BLOCK;
	struct raw_disk raw;

	ASSERT_EQ(0, raw_make(&raw, FICKLE_MAX_SIZE, BLOCK));
	ASSERT_EQ(0, raw_write(&raw, last, BLOCK, 'Z'));
	ASSERT_EQ(0, raw_write(&raw, 0, BLOCK, 'A'));
	ASSERT_EQ(0, raw_flush(&raw));
	EXPECT_EQ('Z', raw_read(&raw, last, BLOCK));
	EXPECT_EQ(0, raw_read(&raw, last - FICKLE_MAX_SIZE / 2, BLOCK));
	EXPECT_EQ('A', raw_read(&raw, 0, BLOCK));
	raw_free(&raw);
}

TEST_F(disk, a_write_is_visible_at_once_and_lost_at_a_cut)
{
	ASSERT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
	EXPECT_EQ('A', raw_read(RAW, 0, BLOCK));
	EXPECT_EQ(BLOCK, fickle_stat(self->dev, FICKLE_STAT_CACHED_BYTES));
	ASSERT_EQ(0, raw_crash(RAW, FICKLE_KEEP_NONE, 0));
	EXPECT_EQ(0, raw_read(RAW, 0, BLOCK));
}

TEST_F(disk, a_flush_makes_earlier_writes_durable)
{
	ASSERT_EQ(0, raw_write(RAW, 0, 2 * BLOCK, 'A'));
	ASSERT_EQ(0, raw_flush(RAW));
	EXPECT_EQ(0, fickle_stat(self->dev, FICKLE_STAT_CACHED_BYTES));
	ASSERT_EQ(0, raw_write(RAW, BLOCK, BLOCK, 'B'));
	ASSERT_EQ(0, raw_crash(RAW, FICKLE_KEEP_NONE, 0));
	EXPECT_EQ('A', raw_read(RAW, 0, 2 * BLOCK));
}

TEST_F(disk, a_flush_does_not_cover_a_write_that_came_after_it)
{
	ASSERT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
	ASSERT_LT(0, TRY_RULE(.ops = FLUSHES, HOLD));
	ASSERT_EQ(0, raw_start_flush(RAW));
	ASSERT_EQ(0, AWAIT(FICKLE_STAT_HELD, 1));
	EXPECT_EQ(0, DURABLE(0, BLOCK));
	ASSERT_EQ(0, raw_write(RAW, BLOCK, BLOCK, 'B'));
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	ASSERT_EQ(0, raw_reap(RAW));
	EXPECT_EQ('A', DURABLE(0, BLOCK));
	EXPECT_EQ(0, DURABLE(BLOCK, BLOCK));
}

TEST_F(disk, a_flush_does_not_cover_a_write_in_flight)
{
	ASSERT_LT(0, TRY_RULE(.ops = WRITES, HOLD));
	ASSERT_EQ(0, raw_start_write(RAW, 0, BLOCK, 'A', 0));
	ASSERT_EQ(0, AWAIT(FICKLE_STAT_HELD, 1));
	ASSERT_EQ(0, raw_flush(RAW));
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	ASSERT_EQ(0, raw_reap(RAW));
	EXPECT_EQ('A', raw_read(RAW, 0, BLOCK));
	EXPECT_EQ(0, DURABLE(0, BLOCK));
}

TEST_F(disk, fua_makes_only_its_own_write_durable)
{
	ASSERT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
	ASSERT_EQ(0, raw_write_fua(RAW, BLOCK, BLOCK, 'B'));
	EXPECT_EQ(0, fickle_stat(self->dev, FICKLE_STAT_FLUSHES));
	ASSERT_EQ(0, raw_crash(RAW, FICKLE_KEEP_NONE, 0));
	EXPECT_EQ(0, raw_read(RAW, 0, BLOCK));
	EXPECT_EQ('B', raw_read(RAW, BLOCK, BLOCK));
}

TEST_F(disk, an_older_cached_write_never_overwrites_a_durable_one)
{
	ASSERT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
	ASSERT_EQ(0, raw_write_fua(RAW, 0, BLOCK, 'B'));
	ASSERT_EQ(0, raw_crash(RAW, FICKLE_KEEP_ALL, 0));
	EXPECT_EQ('B', raw_read(RAW, 0, BLOCK));
}

TEST_F(disk, a_small_write_rewrites_its_whole_unit)
{
	ASSERT_EQ(0, raw_write(RAW, 0, SECTOR, 'A'));
	ASSERT_EQ(0, raw_write_fua(RAW, SECTOR, SECTOR, 'B'));
	EXPECT_EQ('A', DURABLE(0, SECTOR));
}

TEST_F(disk, discard_and_zeroing_are_writes)
{
	ASSERT_EQ(0, raw_write(RAW, 0, 3 * BLOCK, 'A'));
	ASSERT_EQ(0, raw_flush(RAW));
	ASSERT_EQ(0, raw_zero(RAW, BLKDISCARD, 0, BLOCK));
	ASSERT_EQ(0, raw_zero(RAW, BLKZEROOUT, BLOCK, BLOCK));
	EXPECT_EQ(0, raw_read(RAW, 0, 2 * BLOCK));
	ASSERT_EQ(0, raw_crash(RAW, FICKLE_KEEP_NONE, 0));
	EXPECT_EQ('A', raw_read(RAW, 0, 3 * BLOCK));

	ASSERT_EQ(0, raw_zero(RAW, BLKDISCARD, 0, DISK_SIZE));
	/* Zeroes over zeroes take no room. */
	EXPECT_EQ(3 * BLOCK, fickle_stat(self->dev, FICKLE_STAT_CACHED_BYTES));
	ASSERT_EQ(0, raw_flush(RAW));
	EXPECT_EQ(0, DURABLE(0, 3 * BLOCK));
}

TEST_F(disk, a_failed_write_leaves_the_old_content)
{
	ASSERT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
	ASSERT_LT(0, TRY_RULE(.ops = WRITES, FAIL_WITH(ENOSPC)));
	EXPECT_EQ(-ENOSPC, raw_write(RAW, 0, BLOCK, 'B'));
	ASSERT_EQ(0, raw_crash(RAW, FICKLE_KEEP_ALL, 0));
	EXPECT_EQ('A', raw_read(RAW, 0, BLOCK));
}

TEST_F(disk, a_failed_flush_can_drop_the_cached_data_and_nothing_else)
{
	char path[64], own[BLOCK];
	int fd;

	ASSERT_EQ(0, raw_write(RAW, 0, 3 * BLOCK, 'A'));
	ASSERT_EQ(0, raw_flush(RAW));
	ASSERT_EQ(0, raw_write(RAW, 0, BLOCK, 'B'));
	ASSERT_EQ(0, raw_zero(RAW, BLKZEROOUT, BLOCK, BLOCK));
	/* Filesystems keep metadata in the device's own page cache. */
	snprintf(path, sizeof(path), "/proc/self/fd/%d", RAW->fd);
	fd = open(path, O_WRONLY);
	memset(own, 'M', BLOCK);
	ASSERT_EQ(BLOCK, pwrite(fd, own, BLOCK, 2L * BLOCK));
	ASSERT_EQ(0, sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE_AND_WAIT));
	close(fd);

	ASSERT_LT(0, TRY_RULE(.ops = FLUSHES, .count = 1, FAIL_WITH(EIO),
			      .drop = FICKLE_DROP_DATA));
	EXPECT_EQ(-EIO, raw_flush(RAW));
	EXPECT_EQ(1, fickle_stat(self->dev, FICKLE_STAT_HITS));
	EXPECT_EQ('A', raw_read(RAW, 0, BLOCK));
	EXPECT_EQ('A', DURABLE(0, 3 * BLOCK));
	ASSERT_EQ(0, raw_flush(RAW));
	EXPECT_EQ('A', DURABLE(0, BLOCK));
	EXPECT_EQ(0, DURABLE(BLOCK, BLOCK));
	EXPECT_EQ('M', DURABLE(2 * BLOCK, BLOCK));
	EXPECT_EQ(-EOPNOTSUPP, TRY_RULE(.ops = WRITES, FAIL_WITH(EIO),
					.drop = FICKLE_DROP_DATA));
}

TEST_F(disk, a_failed_write_can_leave_whole_units_of_the_new)
{
	ASSERT_LT(0, TRY_RULE(.ops = WRITES, FAIL_WITH(EIO),
			      .bytes = BLOCK + SECTOR));
	EXPECT_EQ(-EIO, raw_write_fua(RAW, 0, 3 * BLOCK, 'B'));
	EXPECT_EQ('B', raw_read(RAW, 0, BLOCK));
	EXPECT_EQ(0, raw_read(RAW, BLOCK, 2 * BLOCK));
	EXPECT_EQ(0, DURABLE(0, 3 * BLOCK));
}

TEST_F(disk, only_a_nowait_request_can_get_eagain)
{
	EXPECT_EQ(-EOPNOTSUPP, TRY_RULE(.ops = WRITES, FAIL_WITH(EAGAIN)));
	EXPECT_EQ(-EOPNOTSUPP, fickle_release_held(self->dev, 0, EAGAIN));
	ASSERT_LT(0, TRY_RULE(.ops = WRITES, .io_set = FICKLE_IO_NOWAIT,
			      FAIL_WITH(EAGAIN)));
	ASSERT_EQ(0, raw_start_write(RAW, 0, BLOCK, 'A', RWF_NOWAIT));
	EXPECT_EQ(-EAGAIN, raw_reap(RAW));
	EXPECT_EQ(1, fickle_stat(self->dev, FICKLE_STAT_HITS));
	EXPECT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
}

TEST_F(disk, a_failed_flush_is_no_barrier)
{
	ASSERT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
	ASSERT_LT(0, TRY_RULE(.ops = FLUSHES, FAIL_WITH(EIO), .count = 1));
	EXPECT_EQ(-EIO, raw_flush(RAW));
	EXPECT_EQ(0, DURABLE(0, BLOCK));
	EXPECT_EQ(0, raw_flush(RAW));
	EXPECT_EQ('A', DURABLE(0, BLOCK));
}

TEST_F(disk, all_io_fails_until_power_returns_to_a_closed_disk)
{
	EXPECT_EQ(-EALREADY, fickle_restore_power(self->dev));
	ASSERT_EQ(0, fickle_cut_power(self->dev, FICKLE_KEEP_NONE, 0));
	EXPECT_EQ(-EALREADY, fickle_cut_power(self->dev, FICKLE_KEEP_NONE, 0));
	EXPECT_EQ(-EIO, raw_read(RAW, 0, BLOCK));
	EXPECT_EQ(-EIO, raw_write(RAW, 0, BLOCK, 'A'));
	EXPECT_EQ(-EIO, raw_flush(RAW));
	EXPECT_EQ(-EBUSY, fickle_restore_power(self->dev));
	ASSERT_EQ(0, raw_recover(RAW));
	EXPECT_EQ(0, raw_read(RAW, 0, BLOCK));
}

static uint64_t survivors_with(uint64_t seed, unsigned int unit)
{
	struct raw_disk raw;
	uint64_t kept = 0;
	int i;

	if (raw_make(&raw, DISK_SIZE, unit) ||
	    raw_write(&raw, 0, 64 * unit, 'A') ||
	    raw_crash(&raw, FICKLE_KEEP_RANDOM, seed))
		return 0;
	for (i = 0; i < 64; i++)
		if (raw_read(&raw, i * unit, unit) == 'A')
			kept |= 1ULL << i;
	raw_free(&raw);
	return kept;
}

TEST(a_seed_decides_unit_by_unit_what_survives)
{
	uint64_t kept = survivors_with(1, SECTOR);

	EXPECT_EQ(kept, survivors_with(1, SECTOR));
	EXPECT_NE(kept, survivors_with(2, SECTOR));
	EXPECT_LT(16, __builtin_popcountll(kept));
	EXPECT_GT(48, __builtin_popcountll(kept));
	/* The first block is torn. */
	EXPECT_NE(0, kept & 0xff);
	EXPECT_NE(0xff, kept & 0xff);
}

TEST_F(disk, a_write_in_flight_at_a_cut_fails_and_may_survive)
{
	ASSERT_LT(0, TRY_RULE(.ops = WRITES, HOLD));
	for (int keep = FICKLE_KEEP_NONE; keep <= FICKLE_KEEP_ALL; keep++) {
		ASSERT_EQ(0, raw_start_write(RAW, 0, BLOCK, 'A', RWF_DSYNC));
		ASSERT_EQ(0, AWAIT(FICKLE_STAT_HELD, 1));
		ASSERT_EQ(0, fickle_cut_power(self->dev, keep, 0));
		EXPECT_EQ(-EIO, raw_reap(RAW));
		ASSERT_EQ(0, raw_recover(RAW));
		EXPECT_EQ(keep ? 'A' : 0, raw_read(RAW, 0, BLOCK));
	}
}

TEST_F(disk, a_rule_cuts_the_power_at_a_chosen_write)
{
	int rule = TRY_RULE(.ops = WRITES, .nth = 2, .count = 1,
			    .action = FICKLE_ACTION_CUT,
			    .keep = FICKLE_KEEP_ALL);

	EXPECT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
	EXPECT_EQ(-EIO, raw_write(RAW, BLOCK, BLOCK, 'A'));
	EXPECT_EQ(-EIO, raw_write(RAW, 2 * BLOCK, BLOCK, 'A'));
	EXPECT_EQ(1, fickle_hits(self->dev, rule));
	EXPECT_EQ('A', DURABLE(0, 2 * BLOCK));
	EXPECT_EQ(0, DURABLE(2 * BLOCK, BLOCK));
}

TEST_F(disk, a_drive_that_ignores_flushes_loses_data_and_is_marked)
{
	struct fickle_info info;

	ASSERT_EQ(0, fickle_get_info(self->dev, &info));
	EXPECT_FALSE(info.state & FICKLE_STATE_OFF_MODEL);
	ASSERT_EQ(0, fickle_set(self->dev, FICKLE_SET_IGNORE_FLUSH, 1));
	ASSERT_EQ(0, raw_write_fua(RAW, 0, BLOCK, 'A'));
	ASSERT_EQ(0, raw_flush(RAW));
	EXPECT_EQ(0, DURABLE(0, BLOCK));
	ASSERT_EQ(0, fickle_set(self->dev, FICKLE_SET_IGNORE_FLUSH, 0));
	ASSERT_EQ(0, fickle_get_info(self->dev, &info));
	EXPECT_TRUE(info.state & FICKLE_STATE_OFF_MODEL);
}

TEST_F(disk, a_request_that_must_not_sleep_can_be_held)
{
	ASSERT_LT(0, TRY_RULE(.ops = WRITES, .io_set = FICKLE_IO_NOWAIT, HOLD));
	ASSERT_EQ(0, raw_start_write(RAW, 0, BLOCK, 'A', RWF_NOWAIT));
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	EXPECT_EQ(0, raw_reap(RAW));
}

TEST_F(disk, destroying_fails_held_and_later_io)
{
	ASSERT_LT(0, TRY_RULE(.ops = WRITES, HOLD));
	ASSERT_EQ(0, raw_start_write(RAW, 0, BLOCK, 'A', 0));
	ASSERT_EQ(0, AWAIT(FICKLE_STAT_HELD, 1));
	ASSERT_EQ(0, fickle_destroy(self->dev));
	EXPECT_EQ(-EIO, raw_reap(RAW));
	/* Which errno is up to the block layer. */
	EXPECT_GT(0, raw_write(RAW, 0, BLOCK, 'A'));
	EXPECT_EQ(-ENOENT, fickle_open(self->dev, O_RDONLY));
	EXPECT_EQ(-ENOENT, fickle_open_marks(self->dev, 0));
}

TEST_HARNESS_MAIN
