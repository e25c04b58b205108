// SPDX-License-Identifier: GPL-2.0-only
/* Who hears of a write that failed, and what is left of its data. */
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "aside.h"
#include "contract.h"
#include "subject.h"

SUBJECT_FIXTURE(error)
SUBJECT_VARIANT(error, file);
FILESYSTEM_VARIANTS(error);

/* For what only a filesystem has: sizes, metadata, mappings. */
SUBJECT_FIXTURE(fs_error)
FILESYSTEM_VARIANTS(fs_error);

/* Writes NEW to a block, whose next write to the device will fail. */
#define FAIL_WRITEBACK(block)                                            \
	do {                                                             \
		ASSERT_LT(0, subject_inject_write(&self->subject, block, \
						  FAIL_ONCE(EIO)));      \
		ASSERT_EQ(0, put_block(self->subject.fd, block, NEW));   \
	} while (0)

/* The fault has fired, and the filesystem has finished dealing with it. */
#define AFTER_FAULT()                                                        \
	do {                                                                 \
		ASSERT_LT(0,                                                 \
			  fickle_stat(self->subject.dev, FICKLE_STAT_HITS)); \
		ASSERT_EQ(0, subject_write_back(&self->subject));            \
	} while (0)

TEST_F(error, every_open_description_is_told)
{
	struct subject *s = &self->subject;
	int other = PREMISE(subject_open(s, 0), dup(s->fd));
	int third = subject_open(s, 0);

	PROMISE("fsync(2)");
	FAIL_WRITEBACK(1);
	EXPECT_EQ(-EIO, sync_result(s->fd));
	AFTER_FAULT();
	EXPECT_EQ(-EIO, sync_result(other));
	EXPECT_EQ(-EIO, contract_errno(fdatasync(third)));
}

TEST_F(error, a_description_is_told_once)
{
	struct subject *s = &self->subject;
	int copy = PREMISE(dup(s->fd), subject_open(s, 0));

	OBSERVATION();
	FAIL_WRITEBACK(1);
	OBSERVE_RESULT("first", sync_result(s->fd));
	AFTER_FAULT();
	OBSERVE_RESULT("through_dup", sync_result(copy));
	OBSERVE_RESULT("second", sync_result(s->fd));
}

TEST_F(error, a_later_opener_is_told_only_while_it_is_unseen)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	FAIL_WRITEBACK(1);
	ASSERT_EQ(0, subject_write_back(s));
	AFTER_FAULT();
	if (PREMISE(false, true))
		sync_result(s->fd);
	OBSERVE_RESULT("opened_while_unseen", sync_result(subject_open(s, 0)));
	OBSERVE_RESULT("opened_once_seen", sync_result(subject_open(s, 0)));
}

TEST_F(error, fsyncgate_a_retry_does_not_write_again)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	FAIL_WRITEBACK(1);
	OBSERVE_RESULT("first", sync_result(s->fd));
	AFTER_FAULT();
	ASSERT_EQ(0, PREMISE(0, put_block(s->fd, 1, NEW)));
	OBSERVE_RESULT("retry", sync_result(s->fd));
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("after_cut", "%s", block_content(s->fd, 1));
}

static void observe_failed_block(struct __test_metadata *_metadata,
				 struct subject *s, unsigned int block)
{
	OBSERVE_RESULT("fsync", sync_result(s->fd));
	ASSERT_EQ(1, fickle_stat(s->dev, FICKLE_STAT_HITS));
	OBSERVE("cached", "%s", block_content(s->fd, block));
	ASSERT_EQ(0, subject_evict(s));
	OBSERVE("after_eviction", "%s", block_content(s->fd, block));
	ASSERT_EQ(0, subject_remount(s));
	OBSERVE("after_remount", "%s", block_content(s->fd, block));
}

TEST_F(error, page_content_after_a_failed_overwrite)
{
	OBSERVATION();
	FAIL_WRITEBACK(1);
	ASSERT_LE(0, PREMISE(0, fickle_remove(self->subject.dev, 0)));
	observe_failed_block(_metadata, &self->subject, 1);
}

TEST_F(fs_error, page_content_after_a_failed_append)
{
	OBSERVATION();
	FAIL_WRITEBACK(PREMISE(SUBJECT_BLOCKS, 0));
	observe_failed_block(_metadata, &self->subject, SUBJECT_BLOCKS);
}

TEST_F(error, a_synchronous_write_returns_it)
{
	struct subject *s = &self->subject;

	PROMISE("open(2)");
	ASSERT_LT(0, subject_inject_write(s, 1, FAIL_ONCE(EIO)));
	EXPECT_EQ(-EIO,
		  put_block(subject_open(s, PREMISE(O_DSYNC, 0)), 1, NEW));
	AFTER_FAULT();
}

/* Fails all that @rule matches during one fsync, and records the aftermath. */
static void fail_during_fsync(struct __test_metadata *_metadata,
			      struct subject *s, struct fickle_rule rule)
{
	struct fiemap wait = { .fm_length = FIEMAP_MAX_OFFSET,
			       .fm_flags = FIEMAP_FLAG_SYNC };
	static const struct timespec long_ago[2];
	bool btrfs = fs_is(&s->fs, "btrfs");

	/* Btrfs may take its first log for saved, though that has failed. */
	if (btrfs)
		ASSERT_EQ(0, put_block(s->fd, 0, OLD) ?: sync_result(s->fd));
	ASSERT_EQ(0, put_block(s->fd, SUBJECT_BLOCKS, NEW));
	/* Or it would record the new extent in the background, in a race with the failure. */
	if (btrfs)
		ASSERT_EQ(0, ioctl(s->fd, FS_IOC_FIEMAP, &wait));
	/* Or the clock would decide whether the later write changes the inode. */
	ASSERT_EQ(0, futimens(s->fd, long_ago));
	ASSERT_LT(0, PREMISE(fickle_inject(s->dev, &rule), 1));
	EXPECT_EQ(-EIO, sync_result(s->fd));
	ASSERT_LT(0, fickle_stat(s->dev, FICKLE_STAT_HITS));
	ASSERT_EQ(1, fickle_remove(s->dev, 0));
	OBSERVE_RESULT("later_write", put_block(s->fd, 0, NEW));
	OBSERVE_RESULT("later_fsync", sync_result(s->fd));
}

TEST_F(error, fsync_fails_if_the_flush_does)
{
	struct fickle_rule rule = FAIL_ALWAYS(EIO);

	PROMISE("fsync(2)");
	rule.ops = FICKLE_OP_BIT(FICKLE_OP_FLUSH);
	fail_during_fsync(_metadata, &self->subject, rule);
}

/* Nothing but the data has changed, so no commit would notice the failure. */
TEST_F(error, fdatasync_of_an_overwrite_fails_if_the_flush_does)
{
	struct fickle_rule rule = FAIL_ALWAYS(EIO);
	struct subject *s = &self->subject;

	PROMISE("fsync(2)");
	rule.ops = FICKLE_OP_BIT(PREMISE(FICKLE_OP_FLUSH, FICKLE_OP_READ));
	ASSERT_EQ(0, put_block(s->fd, 0, NEW) ?: fdatasync(s->fd));
	ASSERT_EQ(0, put_block(s->fd, 0, OLD));
	ASSERT_LT(0, fickle_inject(s->dev, &rule));
	EXPECT_EQ(-EIO, contract_errno(fdatasync(s->fd)));
}

TEST_F(fs_error, fsync_fails_if_metadata_cannot_be_written)
{
	struct fickle_rule rule = FAIL_ALWAYS(EIO);

	PROMISE("fsync(2)");
	rule.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE);
	rule.io_set = FICKLE_IO_META;
	fail_during_fsync(_metadata, &self->subject, rule);
}

TEST_F(fs_error, syncfs_reports_a_failure_in_any_file)
{
	struct subject *s = &self->subject;
	int dir = fs_open(&s->fs, ".", O_RDONLY | O_DIRECTORY);

	PROMISE("sync(2)");
	FAIL_WRITEBACK(1);
	EXPECT_EQ(-EIO, contract_errno(PREMISE(syncfs(dir), fsync(dir))));
	OBSERVE_RESULT("second", contract_errno(syncfs(dir)));
	AFTER_FAULT();
	OBSERVE_RESULT("later_fsync", sync_result(s->fd));
}

TEST_F(fs_error, msync_takes_the_error_from_fsync)
{
	struct subject *s = &self->subject;
	char *map = mmap(NULL, BLOCK, PROT_WRITE, MAP_SHARED, s->fd, 0);
	int flags = PREMISE(MS_SYNC, MS_ASYNC);

	OBSERVATION();
	ASSERT_NE(MAP_FAILED, map);
	ASSERT_LT(0, subject_inject_write(s, 0, FAIL_ONCE(EIO)));
	memset(map, NEW, BLOCK);
	OBSERVE_RESULT("msync", contract_errno(msync(map, BLOCK, flags)));
	AFTER_FAULT();
	OBSERVE_RESULT("later_fsync", sync_result(s->fd));
}

TEST_F(fs_error, sync_file_range_takes_the_error_from_fsync)
{
	unsigned int flags = SYNC_FILE_RANGE_WRITE |
			     PREMISE(SYNC_FILE_RANGE_WAIT_AFTER, 0);
	struct subject *s = &self->subject;

	OBSERVATION();
	FAIL_WRITEBACK(1);
	OBSERVE_RESULT("sync_file_range",
		       contract_errno(sync_file_range(s->fd, 0, 0, flags)));
	AFTER_FAULT();
	OBSERVE_RESULT("later_fsync", sync_result(s->fd));
}

TEST_F(error, a_failure_from_before_the_open_is_reported)
{
	struct subject *s = &self->subject;

	PROMISE("the kernel's errseq_sample()");
	FAIL_WRITEBACK(1);
	if (PREMISE(false, true))
		sync_result(s->fd);
	close(s->fd);
	ASSERT_EQ(0, subject_write_back(s));
	AFTER_FAULT();
	s->fd = subject_open(s, 0);
	EXPECT_EQ(-EIO, sync_result(s->fd));
}

TEST_F(error, each_new_failure_is_reported_with_its_own_errno)
{
	static const int errors[] = { ENOSPC, EIO, EIO, ENOSPC };
	struct subject *s = &self->subject;

	OBSERVATION();
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		const char key[] = { '1' + i, '\0' };
		int other = subject_open(s, 0);

		ASSERT_LT(0, subject_inject_write(
				     s, 1, FAIL_ONCE(PREMISE(errors[i], EIO))));
		ASSERT_EQ(0, PREMISE(put_block(s->fd, 1, NEW),
				     i ? 0 : put_block(s->fd, 1, NEW)));
		sync_result(other);
		AFTER_FAULT();
		OBSERVE_RESULT(key, sync_result(s->fd));
	}
}

/* Direct I/O first writes the cached page back, and has to say if it could not. */
TEST_F(fs_error, a_direct_read_behind_a_failed_write)
{
	static const int errors[] = { EIO, ENOSPC };
	struct subject *s = &self->subject;
	int direct = subject_open(s, PREMISE(O_DIRECT, 0));

	OBSERVATION();
	for (size_t i = 0; i < 2 * ARRAY_SIZE(errors); i++) {
		bool told = i >= ARRAY_SIZE(errors);
		char key[32];

		snprintf(key, sizeof(key), "%s%s",
			 contract_result(-errors[i % 2]), told ? "_told" : "");
		ASSERT_LT(0,
			  subject_inject_write(s, 1, FAIL_ONCE(errors[i % 2])));
		ASSERT_EQ(0, put_block(s->fd, 1, NEW));
		/* Until Btrfs has tidied up, it serves a direct read from the cache. */
		if (told) {
			sync_result(s->fd);
			AFTER_FAULT();
		}
		OBSERVE(key, "%s", block_content(direct, 1));
		ASSERT_EQ(0, subject_write_back(s));
		ASSERT_EQ(i + 1, fickle_stat(s->dev, FICKLE_STAT_HITS));
		sync_result(s->fd);
	}
}

TEST_F(error, a_later_opener_is_told_of_each_new_failure)
{
	struct subject *s = &self->subject;

	PROMISE("the kernel's errseq_sample()");
	for (int round = 0; round < 3; round++) {
		FAIL_WRITEBACK(1);
		ASSERT_EQ(0, subject_write_back(s));
		if (PREMISE(false, true))
			sync_result(s->fd);
		EXPECT_EQ(-EIO, sync_result(subject_open(s, 0)));
		AFTER_FAULT();
		EXPECT_EQ(-EIO, sync_result(s->fd));
	}
}

TEST_HARNESS_MAIN
