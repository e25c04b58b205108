// SPDX-License-Identifier: GPL-2.0-only
/* Matches, triggers, holds, waits and the trace, which all devices share. */
#include <pthread.h>

#include "disk.h"
#include "util/clock.h"
#include "util/macros.h"

/* Bit N is set if write N, counting from 0, failed. */
static uint64_t failures(struct raw_disk *raw, int writes)
{
	uint64_t failed = 0;

	for (int i = 0; i < writes; i++)
		if (raw_write(raw, 0, BLOCK, 'A'))
			failed |= 1ULL << i;
	return failed;
}

TEST_F(disk, nth_every_and_count_choose_the_operations)
{
	int id = TRY_RULE(.ops = WRITES, .nth = 3, .every = 2, .count = 3,
			  FAIL_WITH(EIO));
	struct fickle_rule rule;
	uint64_t cursor = 0;

	EXPECT_EQ(0x54, failures(RAW, 10));
	ASSERT_EQ(1, fickle_rules(self->dev, &cursor, &rule, 1));
	EXPECT_EQ(id, rule.id);
	EXPECT_EQ(10, rule.matches);
	EXPECT_EQ(3, rule.hits);
	EXPECT_EQ(3, fickle_stat(self->dev, FICKLE_STAT_HITS));
	EXPECT_EQ(3, fickle_stat(self->dev, FICKLE_STAT_ERRORS));
	EXPECT_EQ(10, fickle_stat(self->dev, FICKLE_STAT_WRITES));
	EXPECT_EQ(7 * BLOCK, fickle_stat(self->dev, FICKLE_STAT_WRITE_BYTES));
}

TEST_F(disk, a_probability_depends_on_its_seed_alone)
{
	static const uint64_t seeds[] = { 7, 7, 8 };
	uint64_t failed[ARRAY_SIZE(seeds)];

	for (int i = 0; i < ARRAY_SIZE(seeds); i++) {
		ASSERT_LT(0, TRY_RULE(.ops = WRITES, .seed = seeds[i],
				      .probability = FICKLE_PROBABILITY_ONE / 4,
				      FAIL_WITH(EIO)));
		failed[i] = failures(RAW, 64);
		ASSERT_EQ(1, fickle_remove(self->dev, 0));
	}
	EXPECT_EQ(failed[0], failed[1]);
	EXPECT_NE(failed[0], failed[2]);
	EXPECT_LT(6, __builtin_popcountll(failed[0]));
	EXPECT_GT(28, __builtin_popcountll(failed[0]));
}

TEST_F(disk, all_rules_count_and_the_oldest_fires)
{
	int first = TRY_RULE(.ops = WRITES, .count = 1, FAIL_WITH(EIO));
	int second = TRY_RULE(.ops = WRITES, .every = 2, FAIL_WITH(ENOSPC));

	EXPECT_EQ(-EIO, raw_write(RAW, 0, BLOCK, 'A'));
	EXPECT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
	EXPECT_EQ(-ENOSPC, raw_write(RAW, 0, BLOCK, 'A'));
	EXPECT_EQ(1, fickle_hits(self->dev, first));
	EXPECT_EQ(1, fickle_hits(self->dev, second));

	EXPECT_EQ(1, fickle_remove(self->dev, second));
	EXPECT_EQ(-ENOENT, fickle_remove(self->dev, second));
	EXPECT_EQ(-ENOENT, fickle_hits(self->dev, second));
	EXPECT_EQ(0, failures(RAW, 4));
}

TEST_F(disk, a_range_matches_what_overlaps_it_by_one_byte)
{
	ASSERT_LT(0, TRY_RULE(.ops = READS | FLUSHES, .offset = 2 * BLOCK - 1,
			      .length = 2, FAIL_WITH(EIO)));
	ASSERT_LT(0,
		  TRY_RULE(.ops = READS, .offset = 9 * BLOCK, FAIL_WITH(EIO)));
	EXPECT_EQ(0, raw_read(RAW, 0, BLOCK));
	EXPECT_EQ(-EIO, raw_read(RAW, BLOCK, BLOCK));
	EXPECT_EQ(-EIO, raw_read(RAW, 2 * BLOCK, BLOCK));
	EXPECT_EQ(0, raw_read(RAW, 3 * BLOCK, 6 * BLOCK));
	EXPECT_EQ(-EIO, raw_read(RAW, DISK_SIZE - BLOCK, BLOCK));
	EXPECT_EQ(0, raw_write(RAW, BLOCK, BLOCK, 'A'));
	EXPECT_EQ(0, raw_flush(RAW));
}

TEST_F(disk, a_kind_of_io_can_be_demanded_or_excluded)
{
	ASSERT_LT(0, TRY_RULE(.ops = WRITES, .io_set = FICKLE_IO_DIRECT,
			      .io_clear = FICKLE_IO_FUA, FAIL_WITH(EIO)));
	EXPECT_EQ(-EIO, raw_write(RAW, 0, BLOCK, 'A'));
	EXPECT_EQ(0, raw_write_fua(RAW, 0, BLOCK, 'A'));
	EXPECT_EQ(0, raw_zero(RAW, BLKZEROOUT, 0, BLOCK));
}

TEST_F(disk, a_span_of_marked_lines_limits_a_rule)
{
	int marks = fickle_open_marks(self->dev, 0);

	ASSERT_LT(0, TRY_RULE(.ops = WRITES, .from_line = 1, .until_line = 3,
			      FAIL_WITH(EIO)));
	ASSERT_EQ(3, write(marks, "one", 3));
	EXPECT_EQ(0, failures(RAW, 1));
	ASSERT_EQ(5, write(marks, "\ntwo\n", 5));
	EXPECT_EQ(1, failures(RAW, 1));
	ASSERT_EQ(1, write(marks, "\n", 1));
	EXPECT_EQ(0, failures(RAW, 1));
}

TEST_F(disk, each_errno_that_it_accepts_reaches_the_caller)
{
	int accepted = 0;

	for (int error = 1; error < 134; error++) {
		int id = TRY_RULE(.ops = WRITES, .count = 1, FAIL_WITH(error));

		if (id == -EOPNOTSUPP)
			continue;
		EXPECT_EQ(-error, raw_write(RAW, 0, BLOCK, 'A'));
		accepted++;
	}
	EXPECT_EQ(7, accepted);
}

TEST_F(disk, a_bad_rule_is_refused_with_a_reason_and_not_added)
{
	static const struct {
		int error;
		const char *reason;
		struct fickle_rule rule;
	} cases[] = {
		{ EINVAL, "operation", { FAIL_WITH(EIO) } },
		{ EINVAL, "operation", { .ops = 1U << 31, HOLD } },
		{ EINVAL, "action", { .ops = WRITES } },
		{ EINVAL, "action", { .ops = WRITES, .action = 99 } },
		{ EINVAL, "errno", { .ops = WRITES, FAIL_WITH(0) } },
		{ EINVAL, "errno", { .ops = WRITES, FAIL_WITH(512) } },
		{ EINVAL, "not use", { .ops = WRITES, HOLD, .error = EIO } },
		{ EINVAL, "hits", { .ops = WRITES, HOLD, .hits = 1 } },
		{ EINVAL, "kind", { .ops = WRITES, HOLD, .io_set = 1U << 31 } },
		{ EINVAL, "inode", { .ops = WRITES, HOLD, .generation = 1 } },
		{ EINVAL, "240 s", { .ops = WRITES, HOLD, .time_ns = -1 } },
		{ EINVAL, "above", { .ops = WRITES, HOLD, .probability = -1 } },
		{ EINVAL,
		  "overflows",
		  { .ops = WRITES, HOLD, .offset = 2, .length = -1 } },
		{ EOPNOTSUPP,
		  "short count",
		  { .ops = WRITES, .action = FICKLE_ACTION_SHORT } },
		{ EOPNOTSUPP,
		  "no such operation",
		  { .ops = FICKLE_OP_BIT(FICKLE_OP_WRITEBACK), HOLD } },
		{ EOPNOTSUPP, "range", { .ops = FLUSHES, HOLD, .length = 1 } },
		{ EOPNOTSUPP,
		  "past the end",
		  { .ops = WRITES, HOLD, .offset = DISK_SIZE } },
		{ EOPNOTSUPP,
		  "direct",
		  { .ops = WRITES,
		    HOLD,
		    .ino = 12,
		    .io_set = FICKLE_IO_DIRECT } },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(-cases[i].error,
			  fickle_inject(self->dev, &cases[i].rule));
		EXPECT_NE(NULL, strstr(fickle_error(), cases[i].reason))
		{
			TH_LOG("case %d: %s", i, fickle_error());
		}
	}
	EXPECT_EQ(0, fickle_stat(self->dev, FICKLE_STAT_RULES));
}

TEST_F(disk, held_writes_are_listed_and_resume_in_the_order_of_release)
{
	int rule = TRY_RULE(.ops = WRITES, HOLD);
	struct fickle_held held[4];
	uint64_t cursor = 0;

	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, raw_start_write(RAW, BLOCK, BLOCK, 'A' + i, 0));
	ASSERT_EQ(0, fickle_wait_hits(self->dev, rule, 3, 0));
	ASSERT_EQ(1, fickle_remove(self->dev, rule));
	ASSERT_EQ(3, fickle_held_ops(self->dev, &cursor, held, 4));
	EXPECT_EQ(BLOCK, held[2].offset);
	EXPECT_EQ(rule, held[2].rule);

	ASSERT_EQ(1, fickle_release_held(self->dev, held[2].id, 0));
	EXPECT_EQ(0, raw_reap(RAW));
	EXPECT_EQ(-ENOENT, fickle_release_held(self->dev, held[2].id, 0));
	ASSERT_EQ(1, fickle_release_held(self->dev, held[0].id, 0));
	EXPECT_EQ(0, raw_reap(RAW));
	EXPECT_EQ(-EOPNOTSUPP, fickle_release_held(self->dev, 0, EAGAIN));
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, ENOSPC));
	EXPECT_EQ(-ENOSPC, raw_reap(RAW));
	EXPECT_EQ('A', raw_read(RAW, BLOCK, BLOCK));
}

TEST_F(disk, a_hold_gives_up_at_its_deadline_behind_a_longer_one)
{
	ASSERT_LT(0, TRY_RULE(.ops = WRITES, .count = 1, HOLD,
			      .time_ns = FICKLE_MAX_TIME_NS));
	ASSERT_LT(0, TRY_RULE(.ops = WRITES, HOLD, .time_ns = 1000000));
	ASSERT_EQ(0, raw_start_write(RAW, 0, BLOCK, 'A', 0));
	EXPECT_EQ(-ETIMEDOUT, raw_write(RAW, 0, BLOCK, 'B'));
	EXPECT_EQ(1, fickle_stat(self->dev, FICKLE_STAT_HELD));
	EXPECT_EQ(0, raw_read(RAW, 0, BLOCK));
}

TEST_F(disk, a_delay_is_never_shorter_than_asked)
{
	const uint64_t delay = 20000000;
	uint64_t start = clock_now();

	ASSERT_LT(0, TRY_RULE(.ops = WRITES, .action = FICKLE_ACTION_DELAY,
			      .time_ns = delay));
	EXPECT_EQ(0, raw_write(RAW, 0, BLOCK, 'A'));
	EXPECT_LE(delay, clock_now() - start);
	EXPECT_EQ('A', raw_read(RAW, 0, BLOCK));
}

struct waiter {
	pthread_t thread;
	struct fickle_dev *dev;
	struct fickle_wait args;
	int result;
};

static void *run_waiter(void *data)
{
	struct waiter *waiter = data;

	waiter->result = fickle_control(waiter->dev, FICKLE_CMD_WAIT,
					&waiter->args, sizeof(waiter->args));
	return NULL;
}

static int start_waiter(struct waiter *waiter, struct fickle_dev *dev, int rule)
{
	*waiter = (struct waiter){
		.dev = dev,
		.args = { .stat = FICKLE_STAT_HITS,
			  .rule = rule,
			  .min = 1,
			  .max = 1,
			  .cancel_id = 5 },
	};
	pthread_create(&waiter->thread, NULL, run_waiter, waiter);
	return fickle_wait_for(dev, FICKLE_STAT_WAITING, 1, 1,
			       contract_timeout_ms());
}

static int join_waiter(struct waiter *waiter)
{
	pthread_join(waiter->thread, NULL);
	return waiter->result;
}

TEST_F(disk, a_wait_ends_for_each_of_its_reasons)
{
	struct fickle_cancel cancel = { .cancel_id = 5 };
	struct waiter waiter;
	int rule;

	EXPECT_EQ(-ETIMEDOUT,
		  fickle_wait_for(self->dev, FICKLE_STAT_HITS, 1, 1, 1));

	rule = TRY_RULE(.ops = WRITES, FAIL_WITH(EIO));
	ASSERT_EQ(0, start_waiter(&waiter, self->dev, rule));
	ASSERT_EQ(-EIO, raw_write(RAW, 0, BLOCK, 'A'));
	EXPECT_EQ(0, join_waiter(&waiter));

	rule = TRY_RULE(.ops = READS, FAIL_WITH(EIO));
	ASSERT_EQ(0, start_waiter(&waiter, self->dev, rule));
	EXPECT_EQ(1, fickle_control(self->dev, FICKLE_CMD_CANCEL, &cancel,
				    sizeof(cancel)));
	EXPECT_EQ(-ECANCELED, join_waiter(&waiter));

	ASSERT_EQ(0, start_waiter(&waiter, self->dev, rule));
	ASSERT_EQ(1, fickle_remove(self->dev, rule));
	EXPECT_EQ(-ENOENT, join_waiter(&waiter));

	rule = TRY_RULE(.ops = READS, FAIL_WITH(EIO));
	ASSERT_EQ(0, start_waiter(&waiter, self->dev, rule));
	ASSERT_EQ(0, fickle_destroy(self->dev));
	EXPECT_EQ(-ENODEV, join_waiter(&waiter));
}

TEST_F(disk, a_wait_for_waits_does_not_count_itself)
{
	EXPECT_EQ(-ETIMEDOUT,
		  fickle_wait_for(self->dev, FICKLE_STAT_WAITING, 1, 1, 1));
}

TEST_F(disk, the_trace_tells_what_happened_in_order)
{
	int rule = TRY_RULE(.ops = FLUSHES, FAIL_WITH(EIO));
	struct fickle_event events[8];
	uint64_t cursor = 0;

	ASSERT_EQ(0, raw_write(RAW, BLOCK, SECTOR, 'A'));
	ASSERT_EQ(-EIO, raw_flush(RAW));
	ASSERT_EQ(0, fickle_cut_power(self->dev, FICKLE_KEEP_ALL, 0));
	ASSERT_EQ(3, fickle_trace(self->dev, &cursor, events, 8));
	EXPECT_EQ(FICKLE_OP_WRITE, events[0].op);
	EXPECT_EQ(BLOCK, events[0].offset);
	EXPECT_EQ(SECTOR, events[0].result);
	EXPECT_EQ(getpid(), events[0].pid);
	EXPECT_EQ(FICKLE_OP_FLUSH, events[1].op);
	EXPECT_EQ(-EIO, events[1].result);
	EXPECT_EQ(rule, events[1].rule);
	EXPECT_EQ(FICKLE_OP_CUT, events[2].op);
	EXPECT_EQ(FICKLE_KEEP_ALL, events[2].detail);
	EXPECT_EQ(0, fickle_trace(self->dev, &cursor, events, 8));
}

TEST_F(disk, a_full_trace_keeps_the_newest_and_counts_the_rest)
{
	struct fickle_event events[8];
	uint64_t cursor = 0;

	ASSERT_EQ(0, fickle_set(self->dev, FICKLE_SET_TRACE_EVENTS, 3));
	for (int i = 0; i < 10; i++)
		ASSERT_EQ(0, raw_read(RAW, i * BLOCK, BLOCK));
	ASSERT_EQ(3, fickle_trace(self->dev, &cursor, events, 8));
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(8 + i, events[i].seq);
		EXPECT_EQ((7 + i) * BLOCK, events[i].offset);
	}
	EXPECT_EQ(7, fickle_stat(self->dev, FICKLE_STAT_TRACE_DROPPED));
}

TEST(eagain_injected_into_a_command_is_followed_by_a_wake_up)
{
	struct fickle_rule again = { .ops = READS, FAIL_WITH(EAGAIN) };
	char byte;
	struct fickle_io io = { .buf = (uintptr_t)&byte, .length = 1 };
	struct fickle_dev *stream;
	struct fickle_info info;
	int64_t wakes;

	ASSERT_EQ(0, fickle_create(&stream, FICKLE_STREAM, NULL, NULL, 0));
	ASSERT_LE(0, fickle_feed(stream, "x", 1, 0));
	ASSERT_LT(0, fickle_inject(stream, &again));
	wakes = fickle_stat(stream, FICKLE_STAT_WAKES);
	EXPECT_EQ(-EAGAIN, fickle_command(fickle_open(stream, O_RDONLY),
					  FICKLE_CMD_READ, &io, sizeof(io)));
	ASSERT_EQ(0, fickle_get_info(stream, &info));
	EXPECT_EQ(wakes + 1, info.stats[FICKLE_STAT_WAKES]);
	EXPECT_FALSE(info.state & FICKLE_STATE_OFF_MODEL);
	fickle_close(stream);
}

TEST_HARNESS_MAIN
