// SPDX-License-Identifier: GPL-2.0-only
/* Past each limit comes an errno and its name, and nothing is lost or leaked. */
#include <poll.h>

#include "disk.h"
#include "module.h"
#include "util/clock.h"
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

TEST_F(disk, a_wait_and_a_transfer_stop_at_their_limits)
{
	struct fickle_wait wait = { .time_ns = FICKLE_MAX_TIME_NS + 1 };
	struct fickle_peek peek = { .length = FICKLE_MAX_TRANSFER + 1 };
	struct fickle_poke poke = { .length = FICKLE_MAX_TRANSFER + 512 };
	struct raw_disk big = {};

	EXPECT_EQ(-EINVAL, fickle_control(self->dev, FICKLE_CMD_WAIT, &wait,
					  sizeof(wait)));
	EXPECT_TRUE(NAMES("240 s"));
	ASSERT_EQ(0, raw_make(&big, 2ULL * FICKLE_MAX_TRANSFER, 512));
	EXPECT_EQ(-EINVAL, fickle_control(big.dev, FICKLE_CMD_PEEK, &peek,
					  sizeof(peek)));
	EXPECT_TRUE(NAMES("1 GiB"));
	EXPECT_EQ(-EINVAL, fickle_control(big.dev, FICKLE_CMD_POKE, &poke,
					  sizeof(poke)));
	EXPECT_TRUE(NAMES("1 GiB"));
	raw_free(&big);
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

static bool kernel_has_said(int log, const char *words)
{
	char line[1024];
	ssize_t size;

	while ((size = read(log, line, sizeof(line))) > 0)
		if (memmem(line, size, words, strlen(words)))
			return true;
	return false;
}

TEST_F(tight, the_kernel_log_names_the_limit_that_spoilt_a_write)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	uint64_t offset = 0, end;
	bool said;

	ASSERT_EQ(0, lseek(log, 0, SEEK_END));
	while (!raw_write(RAW, offset, BLOCK, 'A') && offset < 8 * MIB)
		offset += BLOCK;
	/* Earlier tests may have used up the message's rate for a while. */
	end = clock_now() + 30 * NSEC_PER_SEC;
	while (!(said = kernel_has_said(log, "max_memory_mb")) &&
	       clock_now() < end) {
		poll(&(struct pollfd){ log, POLLIN, 0 }, 1, 500);
		ASSERT_EQ(-ENOSPC, raw_write(RAW, offset, BLOCK, 'A'));
	}
	EXPECT_TRUE(said);
}

/* With its header, a mark of 4 KiB takes 8 from the kernel's allocator. */
TEST_F(tight, the_log_is_charged_for_what_it_really_takes)
{
	int marks = fickle_open_marks(self->dev, 0);
	static char text[4 * KIB];

	ASSERT_EQ(0, fickle_start_log(self->dev, 0, 0));
	for (int i = 0; i < 1024; i++)
		ASSERT_EQ(sizeof(text), write(marks, text, sizeof(text)));
	close(marks);
	EXPECT_EQ(-ENOSPC, fickle_stop_log(self->dev));
	EXPECT_GE(4 * MIB / (8 * KIB),
		  fickle_stat(self->dev, FICKLE_STAT_LOG_ENTRIES));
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
