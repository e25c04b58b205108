// SPDX-License-Identifier: GPL-2.0-only
/* What a commit does for the data of files that nobody has synced. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "aside.h"
#include "contract.h"
#include "subject.h"

/* Without delayed allocation, a commit has the new size, and so has to write the data. */
FIXTURE(ordered)
{
	struct subject subject;
	int other;
};

FIXTURE_VARIANT(ordered)
{
	const char *kind, *options;
};

FIXTURE_VARIANT_ADD(ordered, ext4){ "ext4", "nodelalloc" };
FIXTURE_VARIANT_ADD(ordered, ext4_strict){ "ext4",
					   "nodelalloc,data_err=abort" };
FIXTURE_VARIANT_ADD(ordered, ext4_fast_commit){ "ext4_fast_commit",
						"nodelalloc" };

FIXTURE_SETUP(ordered)
{
	struct subject *s = &self->subject;

	ASSERT_MADE(subject_make(s, variant->kind));
	s->fs.options = PREMISE(variant->options, NULL);
	ASSERT_EQ(0, subject_remount(s));
	self->other = fs_open(&s->fs, "other", O_RDWR | O_CREAT);
	/* ext4 makes no fast commit until it has counted a full one, which it does late. */
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, fchmod(self->other, 0600 + i) ?: syncfs(s->fd));
	ASSERT_EQ(0, put_block(s->fd, SUBJECT_BLOCKS, NEW));
}

FIXTURE_TEARDOWN(ordered)
{
	subject_free(&self->subject);
}

TEST_F(ordered, a_commit_waits_for_the_data_under_a_new_size)
{
	const struct fickle_rule slow = { .action = FICKLE_ACTION_DELAY,
					  .time_ns = 200000000,
					  .count = 1 };
	struct subject *s = &self->subject;

	PROMISE("ext4(5)");
	ASSERT_LT(0, subject_inject_write(s, SUBJECT_BLOCKS, slow));
	EXPECT_EQ(0, fchmod(self->other, 0644) ?: fsync(self->other));
	close(self->other);
	EXPECT_EQ(1, fickle_stat(s->dev, FICKLE_STAT_HITS));
	ASSERT_EQ(0, subject_crash(s));
	EXPECT_EQ(NEW, get_block(s->fd, SUBJECT_BLOCKS));
}

static void fail_in_the_commit(struct __test_metadata *_metadata,
			       struct subject *s, int error)
{
	int other = subject_open(s, 0);

	ASSERT_LT(0, subject_inject_write(s, SUBJECT_BLOCKS, FAIL_ONCE(error)));
	OBSERVE_RESULT("msync",
		       contract_errno(msync(mmap(NULL, BLOCK, PROT_READ,
						 MAP_SHARED, s->fd, 0),
					    BLOCK, MS_SYNC)));
	OBSERVE_BOOL("fired", fickle_stat(s->dev, FICKLE_STAT_HITS));
	OBSERVE_RESULT("other_opener", sync_result(other));
}

TEST_F(ordered, data_that_fails_in_the_commit_for_another_range)
{
	OBSERVATION();
	fail_in_the_commit(_metadata, &self->subject, EIO);
}

TEST_F(ordered, data_that_finds_no_room_in_the_commit_for_another_range)
{
	OBSERVATION();
	fail_in_the_commit(_metadata, &self->subject, ENOSPC);
}

TEST_HARNESS_MAIN
