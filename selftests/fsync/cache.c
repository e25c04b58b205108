// SPDX-License-Identifier: GPL-2.0-only
/* The page cache as the device under it sees it: hits, readahead and advice. */
#include <fcntl.h>
#include <sys/uio.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "subject.h"

#define LONG_BLOCKS 256

SUBJECT_FIXTURE(cache)
SUBJECT_VARIANT(cache, file);
FILESYSTEM_VARIANTS(cache);

static int64_t blocks_fetched(struct subject *s)
{
	if (!subject_is_real(s))
		return fickle_stat(s->dev, FICKLE_STAT_FILLS);
	return fickle_stat(s->dev, FICKLE_STAT_READ_BYTES) / BLOCK;
}

/* How many blocks the device is asked for when @block is read. */
static int64_t cost_of_reading(struct subject *s, int fd, unsigned int block)
{
	int64_t before = blocks_fetched(s);

	return get_block(fd, block) == OLD ? blocks_fetched(s) - before : -EIO;
}

/* Makes the file longer than any readahead, and leaves none of it cached. */
static int make_long_and_cold(struct subject *s)
{
	static char data[LONG_BLOCKS * BLOCK];

	memset(data, OLD, sizeof(data));
	if (pwrite(s->fd, data, sizeof(data), 0) != sizeof(data) ||
	    fsync(s->fd))
		return -EIO;
	return subject_evict(s);
}

TEST_F(cache, a_hit_does_not_reach_the_device_but_o_direct_does)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, PREMISE(0, subject_evict(s)));
	OBSERVE_RESULT("hit_blocks", cost_of_reading(s, s->fd, 1));
	OBSERVE_RESULT("direct_blocks",
		       cost_of_reading(s, subject_open(s, O_DIRECT), 1));
}

TEST_F(cache, a_read_error_is_returned_and_not_cached)
{
	struct subject *s = &self->subject;
	int rule = subject_inject_read(s, 1, FAIL_ALWAYS(EIO));

	PROMISE("read(2)");
	ASSERT_EQ(0, PREMISE(subject_evict(s), 0));
	EXPECT_EQ(-EIO, get_block(s->fd, 1));
	ASSERT_LT(0, fickle_hits(s->dev, rule));
	ASSERT_EQ(1, fickle_remove(s->dev, rule));
	EXPECT_EQ(OLD, get_block(s->fd, 1));
}

TEST_F(cache, readahead_of_a_cold_file)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, PREMISE(make_long_and_cold(s), 0));
	OBSERVE_RESULT("blocks_at_start", cost_of_reading(s, s->fd, 0));
	OBSERVE_RESULT("blocks_in_middle",
		       cost_of_reading(s, s->fd, LONG_BLOCKS / 2));
}

/* The file device has no readahead to turn off. */
SUBJECT_FIXTURE(fs_cache)
FILESYSTEM_VARIANTS(fs_cache);

TEST_F(fs_cache, fadv_random_turns_readahead_off)
{
	int advice = PREMISE(POSIX_FADV_RANDOM, POSIX_FADV_NORMAL);
	struct subject *s = &self->subject;

	PROMISE("posix_fadvise(2)");
	ASSERT_EQ(0, subject_evict(s));
	ASSERT_EQ(0, posix_fadvise(s->fd, 0, 0, advice));
	EXPECT_EQ(1, cost_of_reading(s, s->fd, 0));
}

TEST_F(fs_cache, readahead_after_a_read_error)
{
	struct subject *s = &self->subject;
	int rule = subject_inject_read(s, 0, FAIL_ALWAYS(EIO));

	OBSERVATION();
	ASSERT_EQ(0, make_long_and_cold(s));
	ASSERT_EQ(-EIO, get_block(s->fd, 0));
	ASSERT_EQ(1, fickle_remove(s->dev, rule));
	ASSERT_EQ(0, PREMISE(subject_evict(s), 0));
	OBSERVE_RESULT("blocks_at_start", cost_of_reading(s, s->fd, 0));
}

TEST_F(cache, fadv_willneed_reads_the_range_in)
{
	int advice = PREMISE(POSIX_FADV_WILLNEED, POSIX_FADV_NORMAL);
	struct subject *s = &self->subject;
	struct fickle_rule watch = { .action = FICKLE_ACTION_DELAY,
				     .time_ns = 1 };
	int rule = subject_inject_read(s, 2, watch);
	int64_t before = blocks_fetched(s);

	PROMISE("posix_fadvise(2)");
	ASSERT_EQ(0, subject_evict(s));
	ASSERT_EQ(0, posix_fadvise(s->fd, BLOCK, 2L * BLOCK, advice));
	ASSERT_EQ(0, fickle_wait_hits(s->dev, rule, 1, contract_timeout_ms()));
	EXPECT_EQ(OLD, get_block(s->fd, 1));
	EXPECT_EQ(OLD, get_block(s->fd, 2));
	EXPECT_EQ(2, blocks_fetched(s) - before);
}

TEST_F(cache, fadv_dontneed_spares_partial_pages)
{
	struct subject *s = &self->subject;
	off_t spared = PREMISE(1, 0);

	PROMISE("posix_fadvise(2)");
	ASSERT_EQ(0, posix_fadvise(s->fd, spared, 2L * BLOCK,
				   POSIX_FADV_DONTNEED));
	ASSERT_EQ(0, posix_fadvise(s->fd, 0, 0, POSIX_FADV_RANDOM));
	EXPECT_EQ(0, cost_of_reading(s, s->fd, 0));
	EXPECT_EQ(0, cost_of_reading(s, s->fd, 2));
	OBSERVE_RESULT("whole_page_blocks", cost_of_reading(s, s->fd, 1));
}

TEST_F(cache, fadv_dontneed_starts_writeback_but_no_flush)
{
	int advice = PREMISE(POSIX_FADV_DONTNEED, POSIX_FADV_NORMAL);
	struct subject *s = &self->subject;
	int64_t flushes = fickle_stat(s->dev, FICKLE_STAT_FLUSHES);
	int64_t cached = fickle_stat(s->dev, FICKLE_STAT_CACHED_BYTES);

	OBSERVATION();
	ASSERT_EQ(0, put_block(s->fd, 1, NEW));
	ASSERT_EQ(0, posix_fadvise(s->fd, 0, 0, advice));
	OBSERVE_BOOL("written",
		     !fickle_wait_for(s->dev, FICKLE_STAT_CACHED_BYTES,
				      cached + BLOCK, UINT64_MAX,
				      contract_timeout_ms()));
	OBSERVE_RESULT("flushes",
		       fickle_stat(s->dev, FICKLE_STAT_FLUSHES) - flushes);
}

static int first_block(int fd)
{
	return get_block(fd, 0);
}

TEST_F(fs_cache, a_direct_read_waits_for_a_dirty_page)
{
	struct subject *s = &self->subject;
	int direct = subject_open(s, PREMISE(O_DIRECT, 0));
	char block[BLOCK] __attribute__((aligned(BLOCK)));
	pid_t reader;

	OBSERVATION();
	ASSERT_LT(0, subject_inject_write(s, 0, HOLD_ONCE));
	ASSERT_EQ(0, put_block(s->fd, 0, NEW));
	OBSERVE_RESULT("with_nowait",
		       contract_errno(preadv2(direct,
					      &(struct iovec){ block, BLOCK },
					      1, 0, RWF_NOWAIT)));
	reader = aside_start(first_block, direct);
	OBSERVE_BOOL("writes_it_back",
		     !fickle_wait_for(s->dev, FICKLE_STAT_HELD, 1, 1,
				      contract_timeout_ms()));
	OBSERVE_BOOL("waits", await_disk_sleep(reader));
	fickle_release_held(s->dev, 0, 0);
	OBSERVE_BOOL("reads_the_new_data", aside_result(reader) == NEW);
}

TEST_HARNESS_MAIN
