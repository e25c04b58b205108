// SPDX-License-Identifier: GPL-2.0-only
/* The disk's log, its marks, its export, and clones. */
#include "disk.h"

static int read_log(struct fickle_dev *dev, struct fickle_log_entry log[16])
{
	uint64_t cursor = 0;

	return fickle_log_entries(dev, &cursor, log, 16);
}

/* The byte that fills all of a write's data. */
static int logged_fill(struct fickle_dev *dev,
		       const struct fickle_log_entry *entry)
{
	struct fickle_log_range range = fickle_entry_range(entry, BLOCK);
	static char buf[RAW_MAX_LENGTH];

	return fickle_read_log(dev, &range, buf) ?:
						   raw_fill_of(buf, range.length);
}

TEST_F(disk, the_log_has_writes_flushes_marks_and_cuts_in_order)
{
	static const unsigned int ops[] = { FICKLE_OP_WRITE, FICKLE_OP_MARK,
					    FICKLE_OP_FLUSH, FICKLE_OP_WRITE,
					    FICKLE_OP_CUT };
	int marks = fickle_open_marks(self->dev, 0);
	struct fickle_log_entry log[16];
	struct fickle_log_range range;
	char text[8] = "";

	ASSERT_EQ(0, fickle_start_log(self->dev, 0, 0));
	ASSERT_EQ(0, raw_write(RAW, BLOCK, 2 * BLOCK, 'A'));
	ASSERT_EQ(4, write(marks, "ack\n", 4));
	ASSERT_EQ('A', raw_read(RAW, BLOCK, BLOCK));
	ASSERT_EQ(0, raw_flush(RAW));
	ASSERT_EQ(0, raw_write_fua(RAW, BLOCK, BLOCK, 'B'));
	ASSERT_EQ(0, fickle_cut_power(self->dev, FICKLE_KEEP_NONE, 0));
	ASSERT_EQ(0, fickle_stop_log(self->dev));
	ASSERT_EQ(5, write(marks, "late\n", 5));

	ASSERT_EQ(5, read_log(self->dev, log));
	for (int i = 0; i < 5; i++) {
		EXPECT_EQ(ops[i], log[i].op);
		EXPECT_EQ(i, log[i].index);
		EXPECT_LE(log[i].submitted, log[i].completed);
		EXPECT_LT(i ? log[i - 1].completed : 0, log[i].submitted);
	}
	EXPECT_EQ(BLOCK, log[0].offset);
	EXPECT_EQ(2 * BLOCK, log[0].stored);
	EXPECT_EQ(FICKLE_IO_DIRECT, log[0].io);
	EXPECT_EQ(FICKLE_IO_DIRECT | FICKLE_IO_FUA, log[3].io);
	EXPECT_EQ('A', logged_fill(self->dev, &log[0]));
	EXPECT_EQ('B', logged_fill(self->dev, &log[3]));
	range = fickle_entry_range(&log[1], BLOCK);
	ASSERT_EQ(0, fickle_read_log(self->dev, &range, text));
	EXPECT_STREQ("ack\n", text);
}

TEST_F(disk, the_log_shows_overlap_failure_and_what_never_ended)
{
	struct fickle_log_entry log[16];
	int rule;

	ASSERT_EQ(0, fickle_start_log(self->dev, 0, 0));
	ASSERT_LT(0, TRY_RULE(.ops = WRITES, .every = 2, HOLD));
	rule = TRY_RULE(.ops = WRITES, FAIL_WITH(ENOSPC), .bytes = BLOCK);
	ASSERT_EQ(0, raw_start_write(RAW, 0, BLOCK, 'A', 0));
	ASSERT_EQ(-ENOSPC, raw_write(RAW, 0, 2 * BLOCK, 'B'));
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	ASSERT_EQ(0, raw_start_write(RAW, 0, BLOCK, 'C', 0));
	ASSERT_EQ(0, fickle_stop_log(self->dev));
	EXPECT_EQ(-EBUSY, fickle_start_log(self->dev, 0, 0));
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));

	ASSERT_EQ(3, read_log(self->dev, log));
	EXPECT_LT(log[1].completed, log[0].completed);
	EXPECT_EQ(ENOSPC, log[1].error);
	EXPECT_EQ(rule, log[1].rule);
	EXPECT_EQ(BLOCK, log[1].stored);
	EXPECT_EQ('B', logged_fill(self->dev, &log[1]));
	EXPECT_EQ(0, log[2].completed);
	EXPECT_EQ(0, log[2].stored);
}

TEST_F(disk, starting_the_log_makes_its_base_durable)
{
	EXPECT_EQ(-ENODATA,
		  raw_peek(self->dev, FICKLE_VIEW_LOG_BASE, 0, BLOCK));
	ASSERT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
	ASSERT_EQ(0, fickle_start_log(self->dev, 0, 0));
	EXPECT_EQ(-EBUSY, fickle_start_log(self->dev, 0, 0));
	EXPECT_EQ('A', DURABLE(0, BLOCK));
	ASSERT_EQ(0, raw_write_fua(RAW, 0, BLOCK, 'B'));
	EXPECT_EQ('A', raw_peek(self->dev, FICKLE_VIEW_LOG_BASE, 0, BLOCK));
	ASSERT_EQ(0, fickle_clear_log(self->dev));
	EXPECT_EQ(0, fickle_stat(self->dev, FICKLE_STAT_LOG_ENTRIES));
	EXPECT_EQ(-ENODATA, fickle_stop_log(self->dev));
}

TEST_F(disk, a_log_without_data_refuses_to_make_any_up)
{
	struct fickle_log_entry log[16];

	ASSERT_EQ(0, fickle_start_log(self->dev, FICKLE_LOG_NO_DATA, BLOCK));
	ASSERT_EQ(0, raw_write(RAW, 0, RAW_MAX_LENGTH, 'A'));
	ASSERT_EQ(0, fickle_stop_log(self->dev));
	ASSERT_EQ(1, read_log(self->dev, log));
	EXPECT_EQ(-ENODATA, logged_fill(self->dev, &log[0]));
}

TEST_F(disk, the_marks_node_opens_again_and_takes_long_writes_whole)
{
	static char text[FICKLE_MAX_MARK + 10];
	struct fickle_log_entry log[16];
	char path[32];
	int marks;

	snprintf(path, sizeof(path), "/proc/self/fd/%d",
		 fickle_open_marks(self->dev, 0));
	marks = open(path, O_WRONLY | O_TRUNC);
	memset(text, '\n', sizeof(text));
	ASSERT_EQ(0, fickle_start_log(self->dev, 0, 0));
	EXPECT_EQ(sizeof(text), write(marks, text, sizeof(text)));
	EXPECT_EQ(sizeof(text), fickle_stat(self->dev, FICKLE_STAT_MARK_LINES));
	ASSERT_EQ(2, read_log(self->dev, log));
	EXPECT_EQ(10, log[1].length);
	ASSERT_EQ(0, fickle_destroy(self->dev));
	EXPECT_EQ(-ENODEV, contract_errno(write(marks, text, 1)));
}

TEST_F(disk, a_clone_and_its_source_do_not_see_each_others_writes)
{
	struct fickle_dev *durable;
	struct raw_disk clone = {};

	ASSERT_EQ(0, raw_write_fua(RAW, 0, 2 * BLOCK, 'A'));
	ASSERT_EQ(0, raw_write(RAW, 0, 2 * BLOCK, 'B'));
	ASSERT_EQ(0, fickle_clone(&durable, self->dev, FICKLE_VIEW_DURABLE,
				  NULL, 0));
	ASSERT_EQ(0, fickle_clone(&clone.dev, self->dev, FICKLE_VIEW_CURRENT,
				  NULL, 0));
	ASSERT_EQ(0, raw_open(&clone));
	ASSERT_EQ(0, raw_write(RAW, 0, SECTOR, 'C'));
	ASSERT_EQ(0, raw_write_fua(&clone, BLOCK, BLOCK, 'D'));

	EXPECT_EQ('B', raw_read(RAW, BLOCK, BLOCK));
	ASSERT_EQ(0, fickle_destroy(self->dev));
	EXPECT_EQ('B', raw_read(&clone, 0, BLOCK));
	EXPECT_EQ('A', raw_peek(durable, FICKLE_VIEW_CURRENT, 0, 2 * BLOCK));
	raw_free(&clone);
	fickle_close(durable);
}

TEST_F(disk, the_media_is_not_changed_behind_an_open_or_a_log)
{
	struct fickle_log_range first = {};
	struct fickle_dev *other;

	ASSERT_EQ(0, fickle_start_log(self->dev, 0, 0));
	ASSERT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
	ASSERT_EQ(0, raw_close(RAW));
	for (int pass = 0; pass < 2; pass++) {
		EXPECT_EQ(-EBUSY, fickle_copy_from(self->dev, self->dev,
						   FICKLE_VIEW_LOG_BASE));
		EXPECT_EQ(-EBUSY,
			  fickle_write_store(self->dev, 0, NULL, BLOCK));
		EXPECT_EQ(-EBUSY,
			  fickle_apply_log(self->dev, self->dev, &first, 1));
		ASSERT_EQ(0, fickle_stop_log(self->dev));
		if (!pass)
			ASSERT_EQ(0, raw_open(RAW));
	}
	ASSERT_EQ(0, raw_close(RAW));
	ASSERT_EQ(0, fickle_create(&other, FICKLE_DISK, NULL, NULL, 0));
	EXPECT_EQ(-EINVAL,
		  fickle_copy_from(self->dev, other, FICKLE_VIEW_DURABLE));
	fickle_close(other);

	ASSERT_EQ(0, fickle_cut_power(self->dev, FICKLE_KEEP_ALL, 0));
	ASSERT_EQ(0,
		  fickle_copy_from(self->dev, self->dev, FICKLE_VIEW_LOG_BASE));
	ASSERT_EQ(0, raw_open(RAW));
	EXPECT_EQ(0, raw_read(RAW, 0, BLOCK));
}

TEST_F(disk, applying_takes_only_whole_units_of_what_a_write_stored)
{
	const struct fickle_log_range good = { 0, 2 * BLOCK, BLOCK };
	const struct fickle_log_range before = { 0, 0, 2 * BLOCK };
	const struct fickle_log_range after = { 0, 2 * BLOCK, -BLOCK };
	const struct fickle_log_range part = { 0, BLOCK, SECTOR };
	const struct fickle_log_range flush = { .index = 1 },
				      missing = { .index = 2 };
	struct fickle_dev *state;

	ASSERT_EQ(0, fickle_start_log(self->dev, 0, 0));
	ASSERT_EQ(0, raw_write(RAW, BLOCK, 2 * BLOCK, 'A'));
	ASSERT_EQ(0, raw_flush(RAW));
	ASSERT_EQ(0, fickle_clone(&state, self->dev, FICKLE_VIEW_LOG_BASE, NULL,
				  0));
	EXPECT_EQ(-ERANGE, fickle_apply_log(state, self->dev, &before, 1));
	EXPECT_EQ(-ERANGE, fickle_apply_log(state, self->dev, &after, 1));
	EXPECT_EQ(-EINVAL, fickle_apply_log(state, self->dev, &part, 1));
	EXPECT_EQ(-EINVAL, fickle_apply_log(state, self->dev, &flush, 1));
	EXPECT_EQ(-ENOENT, fickle_apply_log(state, self->dev, &missing, 1));
	EXPECT_EQ(0, fickle_apply_log(state, self->dev, &good, 1));
	EXPECT_EQ(0, raw_peek(state, FICKLE_VIEW_DURABLE, 0, 2 * BLOCK));
	EXPECT_EQ('A', raw_peek(state, FICKLE_VIEW_DURABLE, 2 * BLOCK, BLOCK));
	fickle_close(state);
}

TEST_F(disk, extents_lead_from_data_to_data)
{
	static const char sector[SECTOR] = { 1 };
	uint64_t offset = 0, length;

	ASSERT_EQ(0, raw_write_fua(RAW, 63 * BLOCK, 2 * BLOCK, 'A'));
	ASSERT_EQ(0, raw_write(RAW, 65 * BLOCK, BLOCK, 'B'));
	ASSERT_EQ(0, raw_close(RAW));
	ASSERT_EQ(0, fickle_write_store(self->dev, DISK_SIZE - SECTOR, sector,
					SECTOR));

	ASSERT_EQ(1, fickle_next_extent(self->dev, FICKLE_VIEW_CURRENT, &offset,
					&length));
	EXPECT_EQ(63 * BLOCK, offset);
	EXPECT_EQ(3 * BLOCK, length);
	ASSERT_EQ(1, fickle_next_extent(self->dev, FICKLE_VIEW_DURABLE, &offset,
					&length));
	EXPECT_EQ(2 * BLOCK, length);
	offset += length;
	ASSERT_EQ(1, fickle_next_extent(self->dev, FICKLE_VIEW_DURABLE, &offset,
					&length));
	EXPECT_EQ(DISK_SIZE - BLOCK, offset);
	offset += length;
	EXPECT_EQ(0, fickle_next_extent(self->dev, FICKLE_VIEW_DURABLE, &offset,
					&length));
	EXPECT_EQ(-ERANGE, DURABLE(DISK_SIZE - 1, 2));
}

TEST_HARNESS_MAIN
