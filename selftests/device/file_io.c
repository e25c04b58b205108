// SPDX-License-Identifier: GPL-2.0-only
/* The file device's reads and writes: through its pages, direct, and faulty. */
#include <sys/mman.h>

#include "file.h"
#include "util/prng.h"

#define SIZE (1LL << 30)

static char buf[4 * BLOCK] __attribute__((aligned(BLOCK)));

TEST_F(file, has_a_fixed_size_and_starts_as_zeroes)
{
	EXPECT_EQ(ZEROES, get_block(self->fd, 100));
	EXPECT_EQ(SIZE, lseek(self->fd, 0, SEEK_END));
	EXPECT_EQ(10, pread(self->fd, buf, BLOCK, SIZE - 10));
	EXPECT_EQ(0, pread(self->fd, buf, BLOCK, SIZE));
	EXPECT_EQ(10, pwrite(self->fd, buf, BLOCK, SIZE - 10));
	EXPECT_EQ(-ENOSPC, contract_errno(pwrite(self->fd, buf, 1, SIZE)));
	EXPECT_EQ(-ENOSPC,
		  put_block(subject_open(&self->subject, O_APPEND), 0, NEW));
}

TEST_F(file, read_and_write_move_the_position)
{
	ASSERT_EQ(5, write(self->fd, "hello", 5));
	ASSERT_EQ(1, lseek(self->fd, -4, SEEK_CUR));
	ASSERT_EQ(5, read(self->fd, buf, 5));
	EXPECT_EQ(0, memcmp(buf, "elloA", 5));
	EXPECT_EQ(6, lseek(self->fd, 0, SEEK_CUR));
}

TEST_F(file, data_moves_one_layer_at_a_time)
{
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	EXPECT_EQ(NEW, get_block(subject_open(&self->subject, 0), 1));
	EXPECT_EQ(1, STAT(DIRTY_PAGES));
	EXPECT_EQ(OLD, STORED(1));

	EXPECT_EQ(1, fickle_writeback(self->dev, 0, 0));
	EXPECT_EQ(0, STAT(DIRTY_PAGES));
	EXPECT_EQ(BLOCK, STAT(CACHED_BYTES));
	EXPECT_EQ(NEW, STORED(1));
	EXPECT_EQ(OLD, DURABLE(1));

	ASSERT_EQ(0, fsync(self->fd));
	EXPECT_EQ(0, STAT(CACHED_BYTES));
	EXPECT_EQ(NEW, DURABLE(1));
}

TEST_F(file, commands_take_ranges_and_eviction_spares_dirty_pages)
{
	for (int block = 0; block < 3; block++)
		ASSERT_EQ(0, put_block(self->fd, block, NEW));
	EXPECT_EQ(0, fickle_evict(self->dev, 0, 0, 0));
	EXPECT_EQ(2, fickle_writeback(self->dev, BLOCK - 1, 2));
	EXPECT_EQ(OLD, STORED(2));
	EXPECT_EQ(1, fickle_evict(self->dev, BLOCK, UINT64_MAX, 0));
	EXPECT_EQ(2, STAT(PAGES));
	EXPECT_EQ(NEW, get_block(self->fd, 1));
	EXPECT_EQ(1, STAT(FILLS));
}

TEST_F(file, bad_commands_settings_and_rules_are_refused)
{
	struct fickle_rule part = FAIL_ONCE(EIO);
	struct fickle_rule cut_short = { .action = FICKLE_ACTION_SHORT };
	struct fickle_pages pages = { .flags = FICKLE_EVICT_INODE };
	struct fickle_dev *disk;

	EXPECT_EQ(-ERANGE, fickle_writeback(self->dev, SIZE, 0));
	EXPECT_EQ(-EINVAL, fickle_evict(self->dev, 0, 0, 2));
	EXPECT_EQ(-EINVAL, fickle_control(self->dev, FICKLE_CMD_WRITEBACK,
					  &pages, sizeof(pages)));
	EXPECT_EQ(-EINVAL, fickle_set(self->dev, FICKLE_SET_FAILED_PAGE, 3));
	EXPECT_EQ(-EINVAL, fickle_set(self->dev, FICKLE_SET_ERROR_REPORT, 3));
	EXPECT_EQ(-EINVAL, fickle_set(self->dev, FICKLE_SET_DIRECT_ALIGN, 768));

	part.bytes = 512;
	EXPECT_EQ(-EOPNOTSUPP, inject_on(self->dev, OP(WRITE), part));
	EXPECT_EQ(-EOPNOTSUPP, inject_on(self->dev, OP(SYNC), cut_short));
	EXPECT_EQ(-EOPNOTSUPP,
		  inject_on(self->dev, OP(FILL), FAIL_ONCE(EAGAIN)));
	EXPECT_EQ(0, STAT(RULES));

	ASSERT_EQ(0, fickle_create(&disk, FICKLE_DISK, NULL, NULL, 0));
	EXPECT_EQ(-EOPNOTSUPP, fickle_evict(disk, 0, 0, 0));
	fickle_close(disk);
}

TEST_F(file, calls_can_be_short_or_fail)
{
	struct fickle_rule cut_short = { .action = FICKLE_ACTION_SHORT,
					 .bytes = 3,
					 .count = 2 };

	ASSERT_LT(0, inject_on(self->dev, OP(READ) | OP(WRITE), cut_short));
	ASSERT_LT(0, inject_on(self->dev, OP(READ) | OP(WRITE),
			       FAIL_ONCE(EDQUOT)));
	EXPECT_EQ(3, pwrite(self->fd, "hello", 5, 0));
	EXPECT_EQ(3, pread(self->fd, buf, 5, 0));
	EXPECT_EQ(-EDQUOT, put_block(self->fd, 0, NEW));
	EXPECT_EQ(5, pread(self->fd, buf, 5, 0));
	EXPECT_EQ(0, memcmp(buf, "helAA", 5));
	EXPECT_EQ(3, STAT(HITS));
}

TEST_F(file, a_read_error_hits_only_what_must_be_read)
{
	int rule = subject_inject_read(&self->subject, 1, FAIL_ALWAYS(EIO));

	EXPECT_EQ(OLD, get_block(self->fd, 1));
	ASSERT_EQ(0, subject_evict(&self->subject));
	EXPECT_EQ(BLOCK, pread(self->fd, buf, sizeof(buf), 0));
	EXPECT_EQ(-EIO, get_block(self->fd, 1));
	EXPECT_EQ(-EIO, contract_errno(pwrite(self->fd, "x", 1, BLOCK)));
	EXPECT_EQ(0, put_block(self->fd, 1, NEW));
	EXPECT_EQ(3, fickle_hits(self->dev, rule));
	EXPECT_EQ(0, fsync(self->fd));
}

TEST_F(file, a_bad_buffer_changes_nothing_past_its_good_part)
{
	char *map = mmap(NULL, 2L * BLOCK, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(MAP_FAILED, map);
	memset(map, NEW, BLOCK);
	ASSERT_EQ(0, mprotect(map + BLOCK, BLOCK, PROT_NONE));
	EXPECT_EQ(-EFAULT, contract_errno(pwrite(self->fd, map + BLOCK, 9, 0)));
	EXPECT_EQ(0, STAT(DIRTY_PAGES));
	EXPECT_EQ(BLOCK, pwrite(self->fd, map, 2L * BLOCK, 0));
	EXPECT_EQ(OLD, get_block(self->fd, 1));
	EXPECT_EQ(BLOCK, pread(self->fd, map, 2L * BLOCK, 0));
}

TEST_F(file, direct_io_must_be_aligned)
{
	int fd = subject_open(&self->subject, O_DIRECT);

	EXPECT_EQ(512, pwrite(fd, buf + 512, 512, 512));
	EXPECT_EQ(-EINVAL, contract_errno(pwrite(fd, buf + 1, 512, 0)));
	EXPECT_EQ(-EINVAL, contract_errno(pwrite(fd, buf, 511, 0)));
	EXPECT_EQ(-EINVAL, contract_errno(pread(fd, buf, 512, 1)));
	SET(DIRECT_ALIGN, 4096);
	EXPECT_EQ(-EINVAL, contract_errno(pread(fd, buf, 512, 0)));
	SET(DIRECT_ALIGN, 1);
	EXPECT_EQ(7, pread(fd, buf + 1, 7, 3));
}

TEST_F(file, direct_io_passes_the_pages_but_not_the_volatile_cache)
{
	int fd = subject_open(&self->subject, O_DIRECT);

	ASSERT_EQ(0, put_block(fd, 0, NEW));
	EXPECT_EQ(NEW, STORED(0));
	EXPECT_EQ(OLD, DURABLE(0));
	EXPECT_EQ(2, STAT(PAGES));
	EXPECT_EQ(NEW, get_block(self->fd, 0));

	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	EXPECT_EQ(NEW, get_block(fd, 1));
	EXPECT_EQ(0, STAT(DIRTY_PAGES));
}

TEST_F(file, a_direct_error_goes_to_the_caller_alone)
{
	int fd = subject_open(&self->subject, O_DIRECT);

	ASSERT_LT(0, subject_inject_write(&self->subject, 1, FAIL_ONCE(EIO)));
	ASSERT_LT(0, subject_inject_read(&self->subject, 1, FAIL_ONCE(EIO)));
	EXPECT_EQ(-EIO, contract_errno(pwrite(fd, buf, sizeof(buf), 0)));
	EXPECT_EQ(-EIO, contract_errno(pread(fd, buf, sizeof(buf), 0)));
	EXPECT_EQ(2, STAT(HITS));
	EXPECT_EQ(0, fsync(fd));
	EXPECT_EQ(OLD, get_block(fd, 1));
}

TEST_F(file, nowait_refuses_only_what_a_rule_would_hold)
{
	struct iovec iov = { buf, 2L * BLOCK };
	int rule = subject_inject_read(&self->subject, 1, HOLD_ONCE);

	EXPECT_EQ(2 * BLOCK, preadv2(self->fd, &iov, 1, 0, RWF_NOWAIT));
	ASSERT_EQ(0, subject_evict(&self->subject));
	EXPECT_EQ(-EAGAIN,
		  contract_errno(preadv2(self->fd, &iov, 1, 0, RWF_NOWAIT)));
	EXPECT_EQ(-EAGAIN, contract_errno(pwritev2(self->fd, &iov, 1, 0,
						   RWF_NOWAIT | RWF_DSYNC)));
	EXPECT_EQ(0, STAT(DIRTY_PAGES));
	EXPECT_EQ(0, fickle_hits(self->dev, rule));

	SET(NOWAIT, 0);
	EXPECT_EQ(-EOPNOTSUPP,
		  contract_errno(preadv2(subject_open(&self->subject, 0), &iov,
					 1, 0, RWF_NOWAIT)));
}

TEST_F(file, a_held_fill_does_not_undo_a_later_write)
{
	pid_t reader;

	ASSERT_EQ(0, subject_evict(&self->subject));
	ASSERT_LT(0, inject_on(self->dev, OP(FILL), HOLD_ONCE));
	reader = aside_start(read_first_block, self->fd);
	AWAIT(HELD, 1);
	ASSERT_EQ(0, put_block(self->fd, 0, NEW));
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, 0));
	EXPECT_EQ(NEW, aside_result(reader));
	EXPECT_EQ(NEW, get_block(self->fd, 0));
}

TEST_F(file, advice_writes_back_drops_whole_pages_and_reads_ahead)
{
	ASSERT_EQ(0, put_block(self->fd, 0, NEW));
	ASSERT_EQ(0,
		  posix_fadvise(self->fd, 1, 2L * BLOCK, POSIX_FADV_DONTNEED));
	EXPECT_EQ(NEW, STORED(0));
	EXPECT_EQ(2, STAT(PAGES));
	ASSERT_EQ(0,
		  posix_fadvise(self->fd, 0, 5L * BLOCK, POSIX_FADV_WILLNEED));
	EXPECT_EQ(3, STAT(FILLS));
	EXPECT_EQ(EINVAL, posix_fadvise(self->fd, 0, 0, 99));
}

TEST_F(file, any_mix_of_calls_reads_back_as_an_array_would)
{
	static char expected[8 * BLOCK];
	int fds[] = { self->fd, subject_open(&self->subject, O_DIRECT),
		      subject_open(&self->subject, O_DSYNC) };
	struct prng prng = { 1 };

	SET(DIRECT_ALIGN, 1);
	memset(expected, OLD, (size_t)SUBJECT_BLOCKS * BLOCK);
	for (int step = 0; step < 1000; step++) {
		size_t length = 1 + prng_below(&prng, sizeof(buf));
		size_t at = prng_below(&prng, sizeof(expected) - length + 1);
		int fd = fds[prng_below(&prng, 3)];

		switch (prng_below(&prng, 6)) {
		case 0:
			ASSERT_LE(0, fickle_writeback(self->dev, at, length));
			break;
		case 1:
			ASSERT_LE(0, fickle_evict(self->dev, at, length, 0));
			break;
		case 2:
		case 3:
			memset(expected + at, step, length);
			ASSERT_EQ(length,
				  pwrite(fd, expected + at, length, at));
			break;
		default:
			ASSERT_EQ(length, pread(fd, buf, length, at));
			ASSERT_EQ(0, memcmp(buf, expected + at, length));
		}
	}
}

TEST_F(file, a_write_that_gets_eagain_has_changed_no_page)
{
	struct fickle_rule hold = { .action = FICKLE_ACTION_HOLD };
	static char data[FICKLE_BLOCK_SIZE + 100];
	struct iovec vector = { data, sizeof(data) };

	ASSERT_LE(0, fickle_evict(self->dev, 0, 0, 0));
	ASSERT_LT(0, inject_on(self->dev, OP(FILL), hold));
	EXPECT_EQ(-EAGAIN, contract_errno(pwritev2(self->fd, &vector, 1, 0,
						   RWF_NOWAIT)));
	EXPECT_EQ(0, STAT(DIRTY_PAGES));
}

TEST_HARNESS_MAIN
