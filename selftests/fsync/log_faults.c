// SPDX-License-Identifier: GPL-2.0-only
/* Btrfs's log tree and ext4's fast commit, when something fails or comes between. */
#include <fcntl.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "lib/story.h"
#include "module.h"

SUBJECT_FIXTURE(log_fault)
SUBJECT_VARIANT(log_fault, btrfs);
SUBJECT_VARIANT(log_fault, ext4_fast_commit);

#define TO_THE_DISK \
	(FICKLE_OP_BIT(FICKLE_OP_WRITE) | FICKLE_OP_BIT(FICKLE_OP_FLUSH))

#define TELL(steps, outcome) ASSERT_EQ(0, story_tell(s, steps, outcome))

/* Each attempt has the fault one step later, until it no longer fires. */
static unsigned int nth;
static bool fired;

static int enter(struct subject *s, int number)
{
	char name[16];

	snprintf(name, sizeof(name), "%d", number);
	mkdir(fs_path(&s->fs, name), 0755);
	return chdir(fs_path(&s->fs, name));
}

static void fail_a_request(struct subject *s, bool begins)
{
	struct fickle_rule rule = FAIL_ONCE(EIO);
	static int id;

	rule.ops = TO_THE_DISK;
	rule.nth = nth;
	if (begins) {
		id = fickle_inject(s->dev, &rule);
		return;
	}
	fired = fickle_hits(s->dev, id);
	fickle_remove(s->dev, id);
}

static void fail_an_allocation(struct subject *s, bool begins)
{
	if (begins)
		allocation_fail(nth);
	else
		fired = allocation_failed();
}

static void sweep(struct __test_metadata *_metadata, struct subject *s,
		  const char *steps, void (*fault)(struct subject *, bool))
{
	static int number;

	fired = true;
	for (nth = 1; fired; nth++) {
		struct outcome outcome = { .endanger = fault };
		bool succeeded;

		ASSERT_EQ(0, enter(s, ++number));
		TELL(STORY_START "; commit", &(struct outcome){});
		succeeded = !story_tell(s, steps, &outcome) &&
			    !outcome.sync_error;
		/* A full commit is not what is tested, and a mount takes time. */
		if (succeeded && outcome.committed)
			continue;
		story_describe(&outcome);
		ASSERT_EQ(0, chdir("/") ?: subject_crash(s));
		ASSERT_EQ(0, enter(s, number));
		EXPECT_FALSE(succeeded && story_sync_is_undone(&outcome))
		TH_LOG("fault %u in: %s", nth, steps);
	}
	EXPECT_LT(2, nth);
}

TEST_F(log_fault, an_fsync_that_outlives_a_failed_request_is_durable)
{
	PROMISE("fsync(2)");
	sweep(_metadata, &self->subject, "write a 8 1; link a b; !fsync b",
	      fail_a_request);
}

TEST_F(log_fault, an_fsync_that_outlives_a_failed_allocation_is_durable)
{
	static const char *const stories[] = {
		"write a 8 1; !fsync a",
		"write b 1 1; xattr b 1; !fsync b",
		"create b; fsync .; !rename b " LONG
		"; own d/a; fsync d/a; fsync .",
		"!create " LONG "; fsync " LONG,
	};

	PROMISE("fsync(2)");
	REQUIRE(!allocations_fail(0), "the kernel cannot fail allocations");
	for (size_t i = 0; i < ARRAY_SIZE(stories); i++)
		sweep(_metadata, &self->subject, stories[i],
		      fail_an_allocation);
}

/* Puts @image back on the disk, and mounts that with the fault. */
static int replay(struct subject *s, struct fickle_dev *image,
		  struct fickle_rule fault)
{
	int err = chdir("/") ?: s->fs.mounted ? fs_unmount(&s->fs) : 0, id;

	err = err   ?:
		      fickle_wait_for(s->dev, FICKLE_STAT_OPEN, 0, 0,
				      contract_timeout_ms());
	fickle_restore_power(s->dev);
	err = err ?: fickle_copy_from(s->dev, image, FICKLE_VIEW_DURABLE);
	fault.nth = nth;
	id = fickle_inject(s->dev, &fault);
	if (err || id < 0)
		return err ?: id;
	fs_try_mount(&s->fs);
	fired = fickle_hits(s->dev, id);
	fickle_cut_power(s->dev, FICKLE_KEEP_NONE, 0);
	return fs_recover(&s->fs) ?: enter(s, 0);
}

TEST_F(log_fault, a_replay_that_loses_power_can_be_repeated)
{
	const struct fickle_rule cut = { .ops = FICKLE_OP_BIT(FICKLE_OP_FLUSH),
					 .action = FICKLE_ACTION_CUT,
					 .count = 1 };
	struct subject *s = &self->subject;
	struct outcome outcome = {};
	struct fickle_dev *image;

	PROMISE("fsync(2)");
	ASSERT_EQ(0, enter(s, 0));
	TELL(STORY_START "; commit", &(struct outcome){});
	TELL("punch a 1 2; write a 8 1; rename a b; fsync b", &outcome);
	story_describe(&outcome);
	ASSERT_EQ(0,
		  fickle_clone(&image, s->dev, FICKLE_VIEW_DURABLE, NULL, 0));
	close(s->fd);
	s->fd = -1;
	for (nth = 1, fired = true; fired; nth++) {
		ASSERT_EQ(0, replay(s, image, cut));
		EXPECT_FALSE(story_sync_is_undone(&outcome))
		TH_LOG("cut at flush %u", nth);
	}
	OBSERVE("flushes", "%u", nth - 2);
}

static int append_and_sync(int fd)
{
	return put_block(fd, 0, NEW) ?: PREMISE(sync_result(fd), 0);
}

/*
 * The first fsync is held at a request, and the others come in behind it. On Btrfs each
 * subvolume has a log. A file whose fsync succeeds must be durable, even if that request fails.
 */
static void overlap(struct __test_metadata *_metadata, struct subject *s,
		    int number, struct fickle_rule hold, int error)
{
	static const char *const files[] = {
		"a", "b", "c", "d/a", "e/a", "e/b"
	};
	pid_t syncers[ARRAY_SIZE(files)];
	int results[ARRAY_SIZE(files)];

	ASSERT_EQ(0, enter(s, number));
	TELL(fs_is(&s->fs, "btrfs") ? "subvolume d; subvolume e" :
				      "mkdir d; mkdir e",
	     &(struct outcome){});
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		ASSERT_EQ(0, mknod(files[i], S_IFREG | 0600, 0));
	TELL("commit", &(struct outcome){});
	ASSERT_LT(0, fickle_inject(s->dev, &hold));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		int fd = open(files[i], O_RDWR);

		syncers[i] = aside_start(append_and_sync, fd);
		close(fd);
		EXPECT_EQ(0, fickle_wait_for(s->dev, FICKLE_STAT_HELD, 1, 1,
					     contract_timeout_ms()));
		await_disk_sleep(syncers[i]);
	}
	fickle_release_held(s->dev, 0, error);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		results[i] = aside_result(syncers[i]);
	ASSERT_EQ(0, chdir("/") ?: subject_crash(s) ?: enter(s, number));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		int fd = open(files[i], O_RDONLY);

		EXPECT_TRUE(results[i] ? error && results[i] != ASIDE_STUCK :
					 get_block(fd, 0) == NEW)
		TH_LOG("round %d: %s gave %d", number, files[i], results[i]);
		close(fd);
	}
}

TEST_F(log_fault, fsyncs_that_overlap_are_durable_or_fail)
{
	PROMISE("fsync(2)");
	for (int round = 0; round < 4; round++) {
		struct fickle_rule hold = HOLD_ONCE;

		hold.ops = FICKLE_OP_BIT(round % 2 ? FICKLE_OP_WRITE :
						     FICKLE_OP_FLUSH);
		hold.io_clear = FICKLE_IO_FILE;
		overlap(_metadata, &self->subject, round, hold,
			round / 2 ? EIO : 0);
	}
}

TEST_HARNESS_MAIN
