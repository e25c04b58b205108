// SPDX-License-Identifier: GPL-2.0-only
/* Btrfs's log tree and ext4's fast commit, when something fails or comes between. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "lib/story.h"
#include "module.h"

SUBJECT_FIXTURE(log_fault)
SUBJECT_VARIANT(log_fault, btrfs);
SUBJECT_VARIANT(log_fault, ext4_fast_commit);

SUBJECT_FIXTURE(commit_fault)
SUBJECT_VARIANT(commit_fault, btrfs);

#define TELL(steps, outcome) ASSERT_EQ(0, story_tell(s, steps, outcome))

/* Each attempt has the fault one request later, until it no longer fires. */
TEST_F(log_fault, an_fsync_that_outlives_a_failed_request_is_durable)
{
	struct subject *s = &self->subject;
	int nth = 0;

	PROMISE("fsync(2)");
	while (fickle_stat(s->dev, FICKLE_STAT_HITS) == nth++) {
		struct outcome outcome = {};
		char steps[64];

		ASSERT_EQ(0, story_enter(s, "%d", nth));
		TELL(STORY_START "; commit", &(struct outcome){});
		snprintf(steps, sizeof(steps),
			 "write a 8 1; link a b; fail any %d; fsync b", nth);
		TELL(steps, &outcome);
		fickle_remove(s->dev, 0);
		story_describe(&outcome);
		ASSERT_EQ(0, chdir("/")		      ?:
				     subject_crash(s) ?:
				     story_enter(s, "%d", nth));
		EXPECT_FALSE(!outcome.sync_error &&
			     story_sync_is_undone(&outcome))
		TH_LOG("%s", steps);
	}
	EXPECT_LT(3, nth);
}

/* A change that cannot be noted for the log has to force a full commit. */
TEST_F(log_fault, a_rename_that_is_short_of_memory_is_durable_or_fails)
{
	struct subject *s = &self->subject;
	bool fired = true;
	int nth = 0;

	PROMISE("fsync(2)");
	REQUIRE(!allocations_fail(0), "the kernel cannot fail allocations");
	while (fired) {
		struct outcome outcome = {};
		int err;

		ASSERT_EQ(0, story_enter(s, "%d", ++nth));
		TELL(STORY_START "; commit; write b 0 1; fsync b; fsync .",
		     &(struct outcome){});
		allocation_fail(nth);
		err = rename("b", LONG);
		fired = allocation_failed();
		/* The filesystem may have turned read-only. */
		err = err   ?:
			      story_tell(s, "write b 0 2; fsync b; fsync " LONG,
					 &outcome);
		story_describe(&outcome);
		ASSERT_EQ(0, chdir("/")		      ?:
				     subject_crash(s) ?:
				     story_enter(s, "%d", nth));
		EXPECT_FALSE(!err && !outcome.sync_error &&
			     story_sync_is_undone(&outcome))
		TH_LOG("at allocation %d", nth);
	}
	EXPECT_LT(3, nth);
}

/* The truncation has all of the file logged anew, with its attributes and its holes. */
TEST_F(log_fault, an_fsync_that_is_short_of_memory_is_durable_or_fails)
{
	struct subject *s = &self->subject;
	bool fired = true;
	int nth = 0;

	PROMISE("fsync(2)");
	REQUIRE(!allocations_fail(0), "the kernel cannot fail allocations");
	while (fired) {
		int64_t errors = fickle_stat(s->dev, FICKLE_STAT_ERRORS);
		struct outcome outcome = { .last_synced = "a" };
		int fd, err;

		ASSERT_EQ(0, story_enter(s, "%d", ++nth));
		TELL("write a 0 4; xattr a 1; commit; punch a 3 1; size a 5",
		     NULL);
		fd = open("a", O_RDWR);
		logged_begin(s);
		allocation_fail(nth);
		err = PREMISE(fsync(fd), 0);
		fired = allocation_failed();
		close(fd);
		/* A commit has it all, unless the disk was the one that lacked memory. */
		if (!err && fickle_stat(s->dev, FICKLE_STAT_ERRORS) == errors &&
		    strstr(logged_end(s, (uint64_t[NR_PATHS]){}), "commit"))
			continue;
		story_describe(&outcome);
		ASSERT_EQ(0, chdir("/")		      ?:
				     subject_crash(s) ?:
				     story_enter(s, "%d", nth));
		EXPECT_FALSE(!err && story_sync_is_undone(&outcome))
		TH_LOG("at allocation %d", nth);
	}
	EXPECT_LT(2, nth);
}

/* Puts @image back on the disk, and mounts that with the fault. */
static int replay(struct subject *s, struct fickle_dev *image,
		  const struct fickle_rule *fault)
{
	int err = chdir("/") ?: s->fs.mounted ? fs_unmount(&s->fs) : 0;

	err = err   ?:
		      fickle_wait_for(s->dev, FICKLE_STAT_OPEN, 0, 0,
				      contract_timeout_ms());
	fickle_restore_power(s->dev);
	err = err ?: fickle_copy_from(s->dev, image, FICKLE_VIEW_DURABLE);
	err = err ?: fickle_inject(s->dev, fault);
	if (err < 0)
		return err;
	fs_try_mount(&s->fs);
	fickle_cut_power(s->dev, FICKLE_KEEP_NONE, 0);
	return fs_recover(&s->fs) ?: story_enter(s, "0");
}

TEST_F(log_fault, a_replay_that_loses_power_can_be_repeated)
{
	struct fickle_rule cut = { .ops = FICKLE_OP_BIT(FICKLE_OP_FLUSH),
				   .action = FICKLE_ACTION_CUT,
				   .count = 1 };
	struct subject *s = &self->subject;
	struct outcome outcome = {};
	struct fickle_dev *image;

	PROMISE("fsync(2)");
	ASSERT_EQ(0, story_enter(s, "0"));
	TELL(STORY_START "; commit", &(struct outcome){});
	TELL("punch a 1 2; write a 8 1; rename a b; fsync b", &outcome);
	story_describe(&outcome);
	ASSERT_EQ(0,
		  fickle_clone(&image, s->dev, FICKLE_VIEW_DURABLE, NULL, 0));
	close(s->fd);
	s->fd = -1;
	while ((uint64_t)fickle_stat(s->dev, FICKLE_STAT_HITS) == cut.nth++) {
		ASSERT_EQ(0, replay(s, image, &cut));
		EXPECT_FALSE(story_sync_is_undone(&outcome))
		TH_LOG("cut at flush %llu", cut.nth);
	}
	OBSERVE("flushes", "%llu", cut.nth - 2);
}

/* Returns the process that commits @committed, once its flush is held. */
static pid_t hold_a_commit(struct __test_metadata *_metadata, struct subject *s,
			   const char *committed)
{
	struct fickle_rule hold = HOLD_ONCE;
	int folder = fs_open(&s->fs, ".", O_RDONLY);
	pid_t committer;

	hold.ops = FICKLE_OP_BIT(FICKLE_OP_FLUSH);
	ASSERT_EQ(0, story_enter(s, "0"));
	TELL(STORY_START "; commit", &(struct outcome){});
	TELL(committed, &(struct outcome){});
	ASSERT_LT(0, fickle_inject(s->dev, &hold));
	/* On ext4 a syncfs may go on to commit the later changes, but a folder's fsync not. */
	committer = aside_start(
		fs_is(&s->fs, "ext4") ? sync_result : syncfs_result, folder);
	close(folder);
	ASSERT_EQ(0, fickle_wait_for(s->dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	return committer;
}

/* Syncs the new file b while a commit is held, which then ends with @error. */
static int sync_behind_a_commit(struct __test_metadata *_metadata,
				struct subject *s, int error)
{
	pid_t committer = hold_a_commit(_metadata, s, "own a"), syncer;
	int fd = open("b", O_RDWR | O_CREAT, 0600), committed;

	syncer = aside_start(PREMISE(sync_result, close), fd);
	close(fd);
	await_disk_sleep(syncer);
	ASSERT_EQ(1, fickle_release_held(s->dev, 0, error));
	committed = aside_result(committer);
	ASSERT_TRUE(error || !committed);
	return aside_result(syncer);
}

static bool b_survives(struct __test_metadata *_metadata, struct subject *s)
{
	ASSERT_EQ(0, chdir("/") ?: subject_crash(s) ?: story_enter(s, "0"));
	return !access("b", F_OK);
}

TEST_F(log_fault, an_fsync_that_waits_for_an_earlier_commit_is_durable)
{
	PROMISE("fsync(2)");
	ASSERT_EQ(0, sync_behind_a_commit(_metadata, &self->subject, 0));
	EXPECT_TRUE(b_survives(_metadata, &self->subject));
}

/* On ext4 the answer is a race, which found_in_fsync settles. */
TEST_F(commit_fault, an_fsync_that_waits_for_a_commit_that_fails)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	OBSERVE_RESULT("fsync", sync_behind_a_commit(_metadata, s, EIO));
	OBSERVE_RESULT("remount", contract_errno(mount(NULL, s->fs.dir, NULL,
						       MS_REMOUNT, NULL)));
	OBSERVE_BOOL("survives", b_survives(_metadata, s));
}

static int sync_when_idle(int fd)
{
	return contract_errno(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){})) ?:
		       PREMISE(sync_result(fd), 0);
}

/* Both wait for one write. The first then gets no CPU until the second has done its work, too. */
TEST_F(log_fault, an_fsync_that_another_overtakes_is_durable)
{
	struct subject *s = &self->subject;

	PROMISE("fsync(2)");
	for (int byte = NEW; byte < NEW + 4; byte++) {
		pid_t first, second;

		ASSERT_LT(0, subject_inject_write(s, 0, HOLD_ONCE));
		ASSERT_EQ(0, put_block(s->fd, 0, byte));
		first = aside_start(sync_when_idle, s->fd);
		EXPECT_EQ(0, fickle_wait_for(s->dev, FICKLE_STAT_HELD, 1, 1,
					     contract_timeout_ms()));
		await_disk_sleep(first);
		second = aside_start(PREMISE(sync_result, close), s->fd);
		await_disk_sleep(second);
		fickle_release_held(s->dev, 0, 0);
		EXPECT_EQ(0, aside_result(second) ?: aside_result(first));
	}
	ASSERT_EQ(0, subject_crash(s));
	EXPECT_EQ(NEW + 3, get_block(s->fd, 0));
}

static void change_during_a_commit(struct __test_metadata *_metadata,
				   struct subject *s, const char *committed,
				   const char *meanwhile)
{
	pid_t committer = hold_a_commit(_metadata, s, committed);
	struct outcome outcome = {};

	TELL("allocate a 8 1; create b; link a c; allocate b 0 1", &outcome);
	TELL(meanwhile, &outcome);
	ASSERT_EQ(1, fickle_release_held(s->dev, 0, 0));
	ASSERT_EQ(0, aside_result(committer));
	TELL("fsync b; fsync c", &outcome);
	story_describe(&outcome);
	ASSERT_EQ(0, chdir("/") ?: subject_crash(s) ?: story_enter(s, "0"));
	OBSERVE("syncs", "%s", story_ending(&outcome));
}

TEST_F(log_fault, changes_during_a_full_commit)
{
	OBSERVATION();
	change_during_a_commit(_metadata, &self->subject, "own a", "own b");
}

/* A fast commit cannot hold an extended attribute. */
TEST_F(log_fault, changes_during_a_commit_that_had_to_be_full)
{
	OBSERVATION();
	change_during_a_commit(_metadata, &self->subject, "xattr d/a 1",
			       "own b");
}

TEST_F(log_fault, changes_between_two_commits_that_have_to_be_full)
{
	OBSERVATION();
	change_during_a_commit(_metadata, &self->subject, "xattr d/a 1",
			       "xattr b 1");
}

TEST_HARNESS_MAIN
