// SPDX-License-Identifier: GPL-2.0-only
/* The file device's syncs, and what its settings make of a failed writeback. */
#include "file.h"
#include "nobody.h"

/* Dirties block 1, whose next writeback will fail. */
#define DOOM_A_WRITE(error)                                           \
	do {                                                          \
		ASSERT_EQ(0, put_block(self->fd, 1, NEW));            \
		ASSERT_LT(0, subject_inject_write(&self->subject, 1,  \
						  FAIL_ONCE(error))); \
	} while (0)

TEST_F(file, fsyncgate_the_retry_succeeds_and_the_data_is_gone)
{
	DOOM_A_WRITE(EIO);
	EXPECT_EQ(-EIO, sync_result(self->fd));
	EXPECT_EQ(1, STAT(WRITEBACK_ERRORS));
	EXPECT_EQ(0, sync_result(self->fd));
	EXPECT_EQ(NEW, get_block(self->fd, 1));
	ASSERT_EQ(0, subject_evict(&self->subject));
	EXPECT_EQ(OLD, get_block(self->fd, 1));
}

TEST_F(file, a_reverted_page_reads_old_at_once)
{
	SET(FAILED_PAGE, FICKLE_PAGE_REVERTED);
	DOOM_A_WRITE(ENOSPC);
	EXPECT_EQ(-ENOSPC, sync_result(self->fd));
	EXPECT_EQ(OLD, get_block(self->fd, 1));
}

TEST_F(file, reverting_spares_a_write_made_since)
{
	SET(FAILED_PAGE, FICKLE_PAGE_REVERTED);
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	ASSERT_LT(0, inject_on(self->dev, OP(WRITEBACK), HOLD_ONCE));
	ASSERT_EQ(1, fickle_writeback(self->dev, 0, 0));
	ASSERT_EQ(0, put_block(self->fd, 1, 'C'));
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, EIO));
	EXPECT_EQ('C', get_block(self->fd, 1));
}

TEST_F(file, a_page_that_stays_dirty_is_saved_by_the_retry)
{
	SET(FAILED_PAGE, FICKLE_PAGE_DIRTY);
	DOOM_A_WRITE(EIO);
	EXPECT_EQ(-EIO, sync_result(self->fd));
	EXPECT_EQ(1, STAT(DIRTY_PAGES));
	EXPECT_EQ(0, sync_result(self->fd));
	EXPECT_EQ(NEW, DURABLE(1));
}

TEST_F(file, each_description_is_told_once_and_a_later_one_only_while_unseen)
{
	int early = subject_open(&self->subject, 0);
	int unseen;

	DOOM_A_WRITE(EIO);
	ASSERT_EQ(1, fickle_writeback(self->dev, 0, 0));
	unseen = subject_open(&self->subject, 0);
	EXPECT_EQ(-EIO, sync_result(unseen));
	EXPECT_EQ(0, sync_result(subject_open(&self->subject, 0)));
	EXPECT_EQ(-EIO, contract_errno(fdatasync(early)));
	EXPECT_EQ(0, sync_result(dup(early)));
	EXPECT_EQ(-EIO, sync_result(self->fd));
}

TEST_F(file, only_the_first_caller_is_told)
{
	int other = subject_open(&self->subject, 0);

	SET(ERROR_REPORT, FICKLE_REPORT_FIRST);
	DOOM_A_WRITE(EIO);
	EXPECT_EQ(-EIO, sync_result(other));
	EXPECT_EQ(0, sync_result(self->fd));
	SET(ERROR_REPORT, FICKLE_REPORT_EACH);
	EXPECT_EQ(0, sync_result(self->fd));
}

TEST_F(file, only_the_next_sync_is_told)
{
	SET(ERROR_REPORT, FICKLE_REPORT_NEXT);
	DOOM_A_WRITE(EIO);
	EXPECT_EQ(0, sync_result(self->fd));
	EXPECT_EQ(1, STAT(WRITEBACK_ERRORS));
	EXPECT_EQ(-EIO, sync_result(self->fd));
	EXPECT_EQ(0, sync_result(self->fd));
}

TEST_F(file, evicting_the_inode_forgets_an_error_only_if_it_is_closed)
{
	DOOM_A_WRITE(EIO);
	ASSERT_EQ(1, fickle_writeback(self->dev, 0, 0));
	ASSERT_EQ(3, fickle_evict(self->dev, 0, 0, FICKLE_EVICT_INODE));
	EXPECT_EQ(-EIO, sync_result(self->fd));

	DOOM_A_WRITE(EIO);
	ASSERT_EQ(0, subject_remount(&self->subject));
	EXPECT_EQ(2, STAT(WRITEBACK_ERRORS));
	EXPECT_EQ(0, sync_result(self->subject.fd));
}

TEST(a_failed_writeback_can_store_its_first_units)
{
	struct fickle_rule torn = FAIL_ONCE(EIO);
	struct fickle_settings settings = {};
	struct fickle_dev *dev;
	int fd;

	fickle_settings_put(&settings, FICKLE_SET_UNIT, 512);
	ASSERT_EQ(0, fickle_create(&dev, FICKLE_FILE, NULL, &settings, 0));
	fd = fickle_open(dev, O_RDWR);
	torn.bytes = 1500;
	ASSERT_LT(0, inject_on(dev, OP(WRITEBACK), torn));
	ASSERT_EQ(0, put_block(fd, 0, NEW));
	EXPECT_EQ(-EIO, sync_result(fd));
	EXPECT_EQ(NEW, stored_byte(dev, FICKLE_VIEW_CURRENT, 1023));
	EXPECT_EQ(0, stored_byte(dev, FICKLE_VIEW_CURRENT, 1024));
	fickle_close(dev);
}

TEST_F(file, a_failed_flush_or_sync_loses_nothing_and_tells_only_its_caller)
{
	int other = subject_open(&self->subject, 0);

	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	ASSERT_LT(0, inject_on(self->dev, OP(SYNC), FAIL_ONCE(EDQUOT)));
	ASSERT_LT(0, inject_on(self->dev, OP(FLUSH), FAIL_ONCE(EIO)));
	EXPECT_EQ(-EDQUOT, sync_result(self->fd));
	EXPECT_EQ(1, STAT(DIRTY_PAGES));
	EXPECT_EQ(-EIO, sync_result(self->fd));
	EXPECT_EQ(OLD, DURABLE(1));
	EXPECT_EQ(0, sync_result(other));
	EXPECT_EQ(NEW, DURABLE(1));
}

TEST_F(file, synchronous_writes_sync_their_own_range)
{
	struct iovec iov = { "x", 1 };

	ASSERT_EQ(0, put_block(self->fd, 9, NEW));
	EXPECT_EQ(0, put_block(subject_open(&self->subject, O_SYNC), 0, NEW));
	EXPECT_EQ(NEW, DURABLE(0));
	EXPECT_EQ(0, put_block(subject_open(&self->subject, O_DSYNC | O_DIRECT),
			       1, NEW));
	EXPECT_EQ(NEW, DURABLE(1));
	EXPECT_EQ(1, pwritev2(self->fd, &iov, 1, 2L * BLOCK, RWF_DSYNC));
	EXPECT_EQ('x', DURABLE(2));
	EXPECT_EQ(1, STAT(DIRTY_PAGES));
}

TEST_F(file, a_synchronous_write_returns_the_error_and_keeps_its_position)
{
	int fd = subject_open(&self->subject, O_DSYNC);

	ASSERT_LT(0, inject_on(self->dev, OP(WRITEBACK), FAIL_ONCE(EIO)));
	EXPECT_EQ(-EIO, contract_errno(write(fd, "x", 1)));
	EXPECT_EQ(0, lseek(fd, 0, SEEK_CUR));
	EXPECT_EQ(0, sync_result(fd));
}

static int full_sync_as_nobody(int fd)
{
	return become_nobody() ? -errno : fickle_full_sync(fd);
}

TEST_F(file, without_flushing_syncs_only_a_full_one_is_durable)
{
	SET(SYNC_FLUSHES, 0);
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	ASSERT_EQ(0, sync_result(self->fd));
	EXPECT_EQ(NEW, STORED(1));
	EXPECT_EQ(OLD, DURABLE(1));
	EXPECT_EQ(0, aside_result(aside_start(full_sync_as_nobody, self->fd)));
	EXPECT_EQ(NEW, DURABLE(1));

	DOOM_A_WRITE(EIO);
	EXPECT_EQ(-EIO, fickle_full_sync(self->fd));
}

TEST_F(file, a_full_sync_waits_for_a_held_flush)
{
	pid_t syncer;

	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	ASSERT_LT(0, inject_on(self->dev, OP(FLUSH), HOLD_ONCE));
	syncer = aside_start(fickle_full_sync, self->fd);
	AWAIT(HELD, 1);
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	EXPECT_EQ(0, aside_result(syncer));
	EXPECT_EQ(NEW, DURABLE(1));
}

TEST_F(file, ignored_flushes_defeat_even_a_full_sync)
{
	struct fickle_info info;

	SET(IGNORE_FLUSH, 1);
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	EXPECT_EQ(0, fickle_full_sync(self->fd));
	EXPECT_EQ(OLD, DURABLE(1));
	ASSERT_EQ(0, fickle_get_info(self->dev, &info));
	EXPECT_TRUE(info.state & FICKLE_STATE_OFF_MODEL);
}

TEST_F(file, a_held_writeback_has_its_own_copy_and_the_next_waits_for_it)
{
	struct fickle_rule hold = { .action = FICKLE_ACTION_HOLD };
	pid_t syncer;

	ASSERT_LT(0, inject_on(self->dev, OP(WRITEBACK), hold));
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	ASSERT_EQ(1, fickle_writeback(self->dev, 0, 0));
	EXPECT_EQ(2, fickle_evict(self->dev, 0, 0, 0));
	ASSERT_EQ(0, put_block(self->fd, 1, 'C'));
	EXPECT_EQ(0, fickle_writeback(self->dev, 0, 0));
	syncer = aside_start(sync_result, self->fd);
	AWAIT(PAGE_WAITERS, 1);
	EXPECT_EQ(1, STAT(WRITEBACK_PAGES));

	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	AWAIT(HELD, 1);
	EXPECT_EQ(NEW, STORED(1));
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	EXPECT_EQ(0, aside_result(syncer));
	EXPECT_EQ('C', DURABLE(1));
}

TEST_F(file, a_held_flush_does_not_cover_later_writes)
{
	pid_t syncer;

	ASSERT_EQ(0, put_block(self->fd, 0, NEW));
	ASSERT_LT(0, inject_on(self->dev, OP(FLUSH), HOLD_ONCE));
	syncer = aside_start(sync_result, self->fd);
	AWAIT(HELD, 1);
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	ASSERT_EQ(1, fickle_writeback(self->dev, 0, 0));
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	EXPECT_EQ(0, aside_result(syncer));
	EXPECT_EQ(NEW, DURABLE(0));
	EXPECT_EQ(OLD, DURABLE(1));
}

TEST_F(file, a_delay_ends_in_success_and_a_forgotten_hold_in_an_error)
{
	struct fickle_rule rule = { .action = FICKLE_ACTION_DELAY,
				    .time_ns = 1000000,
				    .count = 2 };

	ASSERT_LT(0, inject_on(self->dev, OP(WRITEBACK) | OP(FLUSH), rule));
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	EXPECT_EQ(0, sync_result(self->fd));
	EXPECT_EQ(2, STAT(HITS));
	EXPECT_EQ(NEW, DURABLE(1));

	rule.action = FICKLE_ACTION_HOLD;
	ASSERT_LT(0, inject_on(self->dev, OP(WRITEBACK), rule));
	ASSERT_EQ(0, put_block(self->fd, 1, 'C'));
	EXPECT_EQ(-ETIMEDOUT, sync_result(self->fd));
}

TEST_F(file, the_trace_shows_each_layer)
{
	static const uint32_t expected[] = {
		FICKLE_OP_EVICT,     FICKLE_OP_FILL,  FICKLE_OP_WRITE,
		FICKLE_OP_WRITEBACK, FICKLE_OP_FLUSH, FICKLE_OP_SYNC,
	};
	struct fickle_event events[8];
	uint64_t cursor = 0;

	SET(TRACE_EVENTS, 8);
	ASSERT_EQ(0, subject_evict(&self->subject));
	ASSERT_EQ(1, pwrite(self->fd, "x", 1, BLOCK + 1));
	ASSERT_EQ(0, fdatasync(self->fd));
	ASSERT_EQ(6, fickle_trace(self->dev, &cursor, events, 8));
	for (int i = 0; i < 6; i++)
		EXPECT_EQ(expected[i], events[i].op);
	EXPECT_EQ(3, events[0].detail);
	EXPECT_EQ(BLOCK, events[3].offset);
	EXPECT_EQ(1, events[5].detail);
}

TEST_F(file, presets_are_found_by_name_and_accepted)
{
	struct fickle_settings settings = {};
	const struct fickle_preset *preset;

	for (int i = 0; (preset = fickle_preset_at(i)); i++)
		if (preset->type == FICKLE_FILE)
			EXPECT_EQ(0, fickle_configure(self->dev,
						      &preset->settings));
	EXPECT_EQ(-ENOENT, fickle_settings_preset(&settings, "ntfs"));
	EXPECT_NE(NULL, strstr(fickle_error(), "ntfs"));
	EXPECT_EQ(0, settings.given);

	ASSERT_EQ(0, fickle_settings_preset(&settings, "macOS"));
	ASSERT_EQ(0, fickle_configure(self->dev, &settings));
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	ASSERT_EQ(0, sync_result(self->fd));
	EXPECT_EQ(OLD, DURABLE(1));
}

TEST_HARNESS_MAIN
