// SPDX-License-Identifier: GPL-2.0-only
/* The file device under power cuts, destruction and fatal signals. */
#include "file.h"

TEST_F(file, a_cut_loses_pages_and_keeps_of_the_cache_what_it_is_told)
{
	ASSERT_EQ(0, put_block(self->fd, 0, NEW));
	ASSERT_EQ(1, fickle_writeback(self->dev, 0, 0));
	ASSERT_EQ(0, subject_crash(&self->subject));
	EXPECT_EQ(OLD, get_block(self->subject.fd, 0));

	ASSERT_EQ(0, put_block(self->subject.fd, 0, NEW));
	ASSERT_EQ(1, fickle_writeback(self->dev, 0, 0));
	ASSERT_EQ(0, put_block(self->subject.fd, 1, NEW));
	ASSERT_EQ(0, fickle_cut_power(self->dev, FICKLE_KEEP_ALL, 0));
	EXPECT_EQ(-EALREADY, fickle_cut_power(self->dev, FICKLE_KEEP_ALL, 0));
	EXPECT_EQ(NEW, DURABLE(0));
	EXPECT_EQ(OLD, DURABLE(1));
	EXPECT_EQ(0, STAT(PAGES) + STAT(DIRTY_PAGES) + STAT(CACHED_BYTES));
	EXPECT_EQ(2, STAT(CUTS));
}

/* Returns a bit for each of 32 cached blocks that survives, or 0. */
static uint32_t survivors(uint64_t seed)
{
	struct fickle_dev *dev;
	uint32_t kept = 0;
	int fd, err = 0;

	if (fickle_create(&dev, FICKLE_FILE, NULL, NULL, 0))
		return 0;
	fd = fickle_open(dev, O_RDWR | O_DIRECT);
	for (int block = 0; !err && block < 32; block++)
		err = put_block(fd, block, NEW);
	err = err ?: fickle_cut_power(dev, FICKLE_KEEP_RANDOM, seed);
	for (uint64_t block = 0; !err && block < 32; block++)
		if (stored_byte(dev, FICKLE_VIEW_DURABLE, block * BLOCK) == NEW)
			kept |= 1U << block;
	close(fd);
	fickle_close(dev);
	return kept;
}

TEST(a_random_cut_follows_its_seed)
{
	uint32_t kept = survivors(1);

	EXPECT_NE(0, kept);
	EXPECT_NE(UINT32_MAX, kept);
	EXPECT_EQ(kept, survivors(1));
	EXPECT_NE(kept, survivors(2));
}

TEST_F(file, descriptions_and_errors_do_not_outlive_a_cut)
{
	int during;

	ASSERT_LT(0, inject_on(self->dev, OP(WRITEBACK), FAIL_ONCE(ENOSPC)));
	ASSERT_EQ(0, put_block(self->fd, 0, NEW));
	ASSERT_EQ(1, fickle_writeback(self->dev, 0, 0));
	ASSERT_EQ(0, fickle_cut_power(self->dev, FICKLE_KEEP_NONE, 0));
	during = subject_open(&self->subject, 0);
	EXPECT_EQ(-EIO, get_block(during, 0));

	ASSERT_EQ(0, fickle_restore_power(self->dev));
	EXPECT_EQ(-EIO, get_block(self->fd, 0));
	EXPECT_EQ(-EIO, put_block(self->fd, 0, NEW));
	EXPECT_EQ(-EIO, sync_result(self->fd));
	EXPECT_EQ(-EIO, fickle_full_sync(self->fd));
	EXPECT_EQ(OLD, get_block(during, 0));
	EXPECT_EQ(0, sync_result(during));
}

TEST_F(file, a_rule_cuts_with_its_writeback_in_flight)
{
	struct fickle_rule cut = { .action = FICKLE_ACTION_CUT,
				   .keep = FICKLE_KEEP_ALL,
				   .nth = 2 };

	for (int block = 0; block < 3; block++)
		ASSERT_EQ(0, put_block(self->fd, block, NEW));
	ASSERT_LT(0, inject_on(self->dev, OP(WRITEBACK), cut));
	EXPECT_EQ(-EIO, sync_result(self->fd));
	EXPECT_EQ(NEW, DURABLE(0));
	EXPECT_EQ(NEW, DURABLE(1));
	EXPECT_EQ(OLD, DURABLE(2));
}

TEST_F(file, a_rule_cuts_before_its_flush_takes_effect)
{
	struct fickle_rule cut = { .action = FICKLE_ACTION_CUT };

	ASSERT_EQ(0, put_block(self->fd, 0, NEW));
	ASSERT_LT(0, inject_on(self->dev, OP(FLUSH), cut));
	EXPECT_EQ(-EIO, sync_result(self->fd));
	EXPECT_EQ(1, STAT(CUTS));
	EXPECT_EQ(OLD, DURABLE(0));
}

TEST_F(file, a_cut_can_keep_held_writes)
{
	struct fickle_rule hold = { .action = FICKLE_ACTION_HOLD };
	pid_t writer;

	ASSERT_LT(0, inject_on(self->dev, OP(WRITEBACK), hold));
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	ASSERT_EQ(1, fickle_writeback(self->dev, 0, 0));
	writer = aside_start(write_first_block,
			     subject_open(&self->subject, O_DIRECT));
	AWAIT(HELD, 2);
	ASSERT_EQ(0, fickle_cut_power(self->dev, FICKLE_KEEP_ALL, 0));
	EXPECT_EQ(-EIO, aside_result(writer));
	EXPECT_EQ(NEW, DURABLE(0));
	EXPECT_EQ(NEW, DURABLE(1));
}

/* Every place where a call can sleep. */
FIXTURE(asleep)
{
	struct subject subject;
	struct fickle_dev *dev;
	pid_t sleeper;
};

FIXTURE_VARIANT(asleep)
{
	uint32_t ops;
	int flags;
	int (*call)(int fd);
	/* The call waits for something held, and is not held itself. */
	int waiters;
};

#define ASLEEP_IN(name, ...)              \
	FIXTURE_VARIANT_ADD(asleep, name) \
	{                                 \
		__VA_ARGS__               \
	}

ASLEEP_IN(read, OP(READ), 0, read_first_block, 0);
ASLEEP_IN(fill, OP(FILL), 0, read_first_block, 0);
ASLEEP_IN(direct_write, OP(WRITEBACK), O_DIRECT, write_first_block, 0);
ASLEEP_IN(writeback, OP(WRITEBACK), 0, sync_result, 1);
ASLEEP_IN(flush, OP(FLUSH), 0, sync_result, 0);

FIXTURE_SETUP(asleep)
{
	ASSERT_EQ(0, subject_make(&self->subject, "file"));
	self->dev = self->subject.dev;
	ASSERT_EQ(0, subject_evict(&self->subject));
	ASSERT_EQ(0, put_block(self->subject.fd, 1, NEW));
	ASSERT_LT(0, inject_on(self->dev, variant->ops, HOLD_ONCE));
	self->sleeper = aside_start(
		variant->call, subject_open(&self->subject, variant->flags));
	AWAIT(HELD, 1);
	AWAIT(PAGE_WAITERS, variant->waiters);
}

FIXTURE_TEARDOWN(asleep)
{
	subject_free(&self->subject);
}

TEST_F(asleep, a_release_can_fail_it)
{
	ASSERT_EQ(1, fickle_release_held(self->dev, 0, ENOSPC));
	EXPECT_EQ(-ENOSPC, aside_result(self->sleeper));
}

TEST_F(asleep, a_cut_fails_it_though_the_power_is_back_at_once)
{
	ASSERT_EQ(0, subject_crash(&self->subject));
	EXPECT_EQ(-EIO, aside_result(self->sleeper));
	EXPECT_EQ(0, STAT(HELD) + STAT(WRITEBACK_PAGES) + STAT(PAGE_WAITERS));
	EXPECT_EQ(0, sync_result(self->subject.fd));
	EXPECT_EQ(OLD, get_block(self->subject.fd, 0));
	EXPECT_EQ(OLD, get_block(self->subject.fd, 1));
}

TEST_F(asleep, destruction_fails_it)
{
	ASSERT_EQ(0, fickle_destroy(self->dev));
	EXPECT_EQ(-ENODEV, aside_result(self->sleeper));
	EXPECT_EQ(-ENODEV, put_block(self->subject.fd, 0, NEW));
}

TEST_F(asleep, a_fatal_signal_ends_it_and_loses_nothing)
{
	ASSERT_EQ(0, kill(self->sleeper, SIGKILL));
	EXPECT_EQ(ASIDE_KILLED, aside_result(self->sleeper));
	EXPECT_EQ(variant->waiters, fickle_release_held(self->dev, 0, 0));
	EXPECT_EQ(0, sync_result(self->subject.fd));
	EXPECT_EQ(NEW, DURABLE(1));
}

/* Ends with the error that stops it. */
static int write_and_sync_for_ever(int fd)
{
	int err = 0;

	for (unsigned int i = 0; !err; i++)
		err = put_block(fd, i % 4, NEW) ?: sync_result(fd);
	return err;
}

TEST_F(file, cuts_and_destruction_race_with_delayed_io)
{
	struct fickle_rule delay = { .action = FICKLE_ACTION_DELAY,
				     .time_ns = 50000,
				     .every = 3 };
	pid_t workers[3];

	ASSERT_LT(0, inject_on(self->dev, OP(WRITEBACK) | OP(FLUSH), delay));
	for (int round = 8; round >= 0; round--) {
		for (int i = 0; i < 3; i++) {
			int fd = subject_open(&self->subject, i ? 0 : O_DIRECT);

			workers[i] = aside_start(write_and_sync_for_ever, fd);
			close(fd);
		}
		ASSERT_EQ(0,
			  fickle_wait_for(self->dev, FICKLE_STAT_HITS,
					  STAT(HITS) + 10 + round, UINT64_MAX,
					  contract_timeout_ms()));
		ASSERT_EQ(0, round ? subject_crash(&self->subject) :
				     fickle_destroy(self->dev));
		for (int i = 0; i < 3; i++)
			EXPECT_EQ(round ? -EIO : -ENODEV,
				  aside_result(workers[i]));
	}
}

TEST_F(file, a_command_on_a_descriptor_from_before_a_cut_meets_no_rule)
{
	struct fickle_rule cut = { .action = FICKLE_ACTION_CUT };
	int old = subject_open(&self->subject, 0), rule;

	ASSERT_EQ(0, subject_crash(&self->subject));
	rule = inject_on(self->dev, OP(SYNC), cut);
	EXPECT_EQ(-EIO, fickle_full_sync(old));
	EXPECT_EQ(0, fickle_hits(self->dev, rule));
	close(old);
}

TEST_HARNESS_MAIN
