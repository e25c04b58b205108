// SPDX-License-Identifier: GPL-2.0-only
/*
 * Btrfs's log tree and ext4's fast commit save one file without a full commit.
 * When do they do so, and does all that was synced come back after a power cut?
 */
#include <fcntl.h>
#include <limits.h>
#include <linux/btrfs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "aside.h"
#include "contract.h"
#include "lib/story.h"
#include "util/clock.h"

SUBJECT_FIXTURE(log)
SUBJECT_VARIANT(log, btrfs);
SUBJECT_VARIANT(log, ext4_fast_commit);

/*
 * Each story has a folder of its own. A table has one power cut, so the stories that
 * force a full commit come first: they would cover for others.
 */
struct story {
	const char *key, *steps;
};

static const struct story data[] = {
	{ "after_a_commit", "write a 8 1; fsync a; commit; write a 9 1; fsync a" },
	{ "old_fragments", "stripes a 9; commit; punch a 0 12; write a 3 1; fsync a" },
	{ "unsynced_commit", "write a 8 1; commit; write a 10 1; fsync a" },
	{ "overwrite", "write a 1 2; fdatasync a; write a 2 3; fsync a" },
	{ "append", "write a 8 1; fdatasync a; write a 9 2; fsync a" },
	{ "both_ends", "write a 12 1; write a 9 1; write a 15 1; fsync a" },
	{ "split_extent", "write a 8 5; flush a; write a 10 1; fsync a" },
	{ "punch", "punch a 2 2; fsync a; punch a 5 1; fsync a" },
	{ "holes", "punch a 1 1; punch a 6 2; size a 12; fsync a" },
	{ "shrink", "write a 8 2; fsync a; size a 3; fsync a" },
	{ "regrown", "size a 5; punch a 1 2; size a 8; fsync a" },
	{ "empty", "size a 0; fsync a" },
	{ "allocate", "allocate a 9 3; fsync a; write a 10 1; fsync a" },
	{ "reserve", "reserve a 9 3; fsync a" },
	{ "compress", "compress a; write a 8 8; fsync a; write a 9 1; fsync a" },
	{ "direct", "direct a 8 2; fsync a; direct a 1 1; fdatasync a" },
	{ "small", "bytes b 40; fsync b; bytes b 50; fsync b" },
	{ "outgrown", "bytes b 40; fsync b; write b 1 1; fsync b" },
	{ "shrunk_twice", "size a 6; fsync a; write a 6 1; size a 2; fsync a; fsync a" },
	{ "reserved_before", "reserve a 9 3; fsync a; size a 8; fsync a" },
	{ "hole_and_data", "punch a 0 3; write a 1 1; punch a 7 1; size a 9; fsync a" },
	{ "attributes", "own a; fsync a; fsync a" },
	{ "new_fragments", "stripes b 6; fsync b; punch b 2 3; size b 7; fsync b" },
	{ "new_file", "write b 2 2; own b; fsync b; write b 6 1; fsync b" },
	{},
}, failure[] = {
	/* It stands alone, since the filesystem may turn read-only. */
	{ "failed_log_write", "write a 8 1; fail meta 1; fsync a" },
	{},
}, names[] = {
	{ "exchange", "exchange a d/a; fsync a" },
	{ "reused_name", "rename a b; write a 0 1; fsync a" },
	{ "link_after_commit", "fsync a; commit; link a b; own d/a; fsync d/a" },
	{ "link", "link a b; fsync a" },
	{ "late_link", "write a 8 1; fsync a; link a b; fsync a" },
	{ "unlink", "link a b; fsync a; unlink a; fsync b" },
	{ "rename", "rename a b; fsync b" },
	{ "move", "write a 8 1; fsync a; rename a d/b; fsync d/b" },
	{ "unsynced_move", "write a 8 1; fsync a; rename a d/b; own d/a; fsync d/a" },
	{ "unsynced_link", "write a 8 1; fsync a; write a 9 1; link a b; own d/a; fsync d/a" },
	{ "replace", "write b 0 2; fsync b; rename b a; fsync a" },
	{ "long_name", "write " LONG " 0 1; fsync " LONG },
	{ "grown_link", "size a 9; fsync a; size a 10; link a b; own d/a; fsync d/a" },
	{ "link_of_new", "write b 0 2; fsync b; link b c; unlink b; fsync c" },
	{ "unlinked_since", "write b 0 1; fsync b; unlink b; own d/a; fsync d/a" },
	{ "old_link_removed", "link a d/b; fsync a; unlink d/b; write a 8 1; fsync a" },
	{ "evicted_unlogged", "own a; evict a; link a b; rename b c; own d/a; fsync d/a" },
	{ "evicted_folder", "write b 0 1; fsync .; evict b; rename a c; own d/a; fsync d/a" },
	{ "evicted", "write a 8 2; fsync a; evict a; size a 9; link a b; fsync a" },
	{},
}, folders[] = {
	{ "moved_out", "rename d/a b; fsync d" },
	{ "moved_folder", "rename d e; write a 8 1; fsync a" },
	{ "removed_folder", "unlink d/a; rmdir d; fsync ." },
	{ "moved_out_of_logged", "create d/b; fsync d; rename d/a b; fsync d" },
	{ "moved_in", "rename a d/b; fsync d" },
	{ "new_folder", "mkdir e; write e/a 0 1; fsync e/a" },
	{ "new_entries", "write b 0 2; symlink e; device c; fsync ." },
	{ "removed_entry", "unlink a; fsync ." },
	{ "renamed_entry", "write b 0 1; fsync .; rename b c; fsync ." },
	{ "renamed_since", "write b 0 1; fsync .; rename b c; own d/a; fsync d/a" },
	{ "old_entry_renamed_since", "write b 0 1; fsync .; rename a c; own d/a; fsync d/a" },
	{ "twice", "create b; fsync .; create c; unlink b; xattr . 1; fsync ." },
	{ "long_symlink", "symlink e long; link e c; fsync ." },
	{ "deep", "mkdir e; write e/a 0 1; create d/b; fsync .; fsync ." },
	{ "logged_folder_moves", "mkdir e; create e/a; fsync e; rename e c; own a; fsync a" },
	{ "xattr_and_link", "xattr a 1; fsync a; link a b; fsync a" },
	{ "xattr_alone", "xattr b 1; xattr b 2; fsync b" },
	{ "nested", "mkdir e; write e/a 0 1; fsync .; own e; fsync e" },
	{ "xattr", "xattr a 1; xattr a 2; fsync a; xattr a 3; fsync a" },
	{ "removed_xattr", "xattr a 1; xattr a 2; fsync a; unxattr a 1; fsync a" },
	{ "xattr_and_data", "xattr b 1; write b 0 1; fsync b; write b 1 1; fsync b" },
	{},
}, remembered[] = {
	{ "committed_link_removed", "link a d/b; commit; unlink d/b; own a; fsync a" },
	{ "committed_xattr_removed", "xattr a 1; commit; unxattr a 1; fsync a" },
	{ "committed_xattr", "xattr a 1; fsync a; commit; write a 8 1; fsync a" },
	{ "flag", "nodump a; fsync a" },
	{ "evicted_logged", "own a; fsync a; evict a; rename a b; own d/a; fsync d/a" },
	{},
}, large[] = {
	{ "many_xattrs", "xattrs a 14; fsync a; own a; fsync a" },
	{ "old_xattrs", "xattrs a 14; commit; evict a; write a 8 1; fsync a" },
	{ "many_extents", "stripes b 120; fsync b; punch b 9 200; size b 250; fsync b" },
	{ "many_holes", "stripes a 120; size a 245; fsync a" },
	{ "many_links", "links a 30; fsync a" },
	{ "many_entries", "entries d 30; write a 8 1; fsync a; fsync d" },
	{ "long_extent", "allocate a 8 40000; fsync a" },
	{ "small", "bytes b 40; fsync b; bytes b 100; fsync b" },
	{},
}, ends[] = {
	{ "reserved_later", "own a; fsync a; reserve a 9 3; fsync a" },
	{ "reserve_given_up", "reserve a 9 3; commit; size a 8; fsync a" },
	{ "cut", "size a 3; fsync a" },
	{ "hole_at_the_end", "punch a 6 2; fsync a; size a 7; fsync a" },
	{ "small_rewritten", "bytes b 40; commit; size b 0; bytes b 20; fsync b" },
	{},
}, subvolumes[] = {
	{ "new", "subvolume e; write e/a 0 1; fsync e/a" },
	{ "in_a_new_one", "subvolume e; write a 8 1; fsync a; fsync ." },
	{ "old", "subvolume e; commit; write e/a 0 1; fsync e/a; write a 8 1; fsync a" },
	{ "clone", "write a 8 1; fsync a; clone a b; fsync b; write b 1 1; fsync b" },
	{},
}, journalled[] = {
	{ "log_full_of_syncs", "fsyncs a 80; write a 8 1; fsync a" },
	{ "log_full_of_names", "entries d 500; write a 8 1; fsync a" },
	{ "data", "journal a; commit; write a 8 1; fsync a; own a; fsync a" },
	{ "afterwards", "write a 8 1; fsync a; xattr a 1; commit; write a 9 1; fsync a" },
	{},
};

static void tell(struct __test_metadata *_metadata, struct subject *s,
		 const char *steps, struct outcome *outcome)
{
	ASSERT_EQ(0, story_tell(s, steps, outcome))
	TH_LOG("%s", steps);
}

static void observe_fsck(struct __test_metadata *_metadata, struct subject *s)
{
	char command[128];

	close(s->fd);
	s->fd = -1;
	ASSERT_EQ(0, chdir("/") ?: fs_unmount(&s->fs));
	snprintf(command, sizeof(command),
		 "PATH=$PATH:/usr/sbin:/sbin exec %s %s >/dev/null 2>&1",
		 fs_is(&s->fs, "btrfs") ? "btrfs check" : "e2fsck -fn",
		 fickle_path(s->dev));
	OBSERVE("fsck", "%d", WEXITSTATUS(system(command)));
}

/* ext4's own counts: of commits, of blocks, and of each reason for a full commit. */
static void observe_counts(struct subject *s, uint64_t start)
{
	char path[PATH_MAX], line[64], counts[128] = "", *disk;
	struct stat status;
	FILE *info;

	fstat(s->fd, &status);
	snprintf(path, sizeof(path), "/sys/dev/block/%u:%u",
		 major(status.st_dev), minor(status.st_dev));
	disk = realpath(path, NULL);
	snprintf(path, sizeof(path), "/proc/fs/ext4/%s/fc_info",
		 disk ? basename(disk) : "");
	free(disk);
	info = fopen(path, "r");
	if (!info)
		return;
	/* Newer kernels go on with the times of their snapshots. */
	while (fgets(line, sizeof(line), info) && !strstr(line, "Snapshot")) {
		const char *number = strpbrk(line, "0123456789");

		long value = number ? atol(number) : 0;

		/* Of the average time, in microseconds, only whether it is possible. */
		if (strstr(line, "time"))
			value = value && value < (clock_now() - start) / 1000;
		if (number)
			sprintf(strchr(counts, '\0'), " %ld", value);
	}
	fclose(info);
	OBSERVE("fc_info", "%s", counts + 1);
}

static void tell_all(struct __test_metadata *_metadata, struct subject *s,
		     const struct story *stories)
{
	struct outcome outcomes[32] = {};
	uint64_t start = clock_now();

#define FOR_EACH_STORY(i) \
	for (int i = 0;   \
	     stories[i].key && !chdir(fs_path(&s->fs, stories[i].key)); i++)
	for (int i = 0; stories[i].key; i++)
		ASSERT_EQ(0, mkdir(fs_path(&s->fs, stories[i].key), 0755));
	FOR_EACH_STORY(i)
	tell(_metadata, s, STORY_START, &(struct outcome){});
	ASSERT_EQ(0, syncfs(s->fd));
	FOR_EACH_STORY(i)
	{
		tell(_metadata, s, stories[i].steps, &outcomes[i]);
		story_describe(&outcomes[i]);
	}
	observe_counts(s, start);
	await_tick();
	ASSERT_EQ(0, chdir("/") ?: subject_crash(s));
	FOR_EACH_STORY(i)
	OBSERVE(stories[i].key, "%s", story_ending(&outcomes[i]));
	observe_fsck(_metadata, s);
}

/* With a cut for each, no story covers for another. */
static void tell_each_alone(struct __test_metadata *_metadata,
			    struct subject *s, const struct story *story)
{
	for (; story->key; story++) {
		struct outcome outcome = {};

		ASSERT_EQ(0, story_enter(s, "%s", story->key));
		tell(_metadata, s, STORY_START "; commit", &(struct outcome){});
		tell(_metadata, s, story->steps, &outcome);
		story_describe(&outcome);
		await_tick();
		ASSERT_EQ(0, chdir("/")		      ?:
				     subject_crash(s) ?:
				     story_enter(s, "%s", story->key));
		OBSERVE(story->key, "%s", story_ending(&outcome));
	}
	observe_fsck(_metadata, s);
}

TEST_F(log, of_data)
{
	OBSERVATION();
	tell_all(_metadata, &self->subject, data);
}

TEST_F(log, of_which_a_write_fails)
{
	OBSERVATION();
	tell_all(_metadata, &self->subject, failure);
}

TEST_F(log, of_names)
{
	OBSERVATION();
	tell_all(_metadata, &self->subject, names);
}

TEST_F(log, of_names_one_by_one)
{
	OBSERVATION();
	tell_each_alone(_metadata, &self->subject, names);
}

TEST_F(log, of_what_is_not_in_memory_or_not_new)
{
	OBSERVATION();
	tell_each_alone(_metadata, &self->subject, remembered);
}

TEST_F(log, of_folders_and_xattrs)
{
	OBSERVATION();
	tell_all(_metadata, &self->subject, folders);
}

TEST_F(log, of_what_one_filesystem_has)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	/* Otherwise ext4 does not heed a file's own wish for a journal. */
	s->fs.options = fs_is(&s->fs, "ext4") ? "nodelalloc" : NULL;
	ASSERT_EQ(0, subject_remount(s));
	tell_all(_metadata, s,
		 fs_is(&s->fs, "btrfs") ? subvolumes : journalled);
}

TEST_F(log, of_a_mount_without_barriers_or_without_a_log)
{
	struct subject *s = &self->subject;
	struct outcome outcome = {};

	OBSERVATION();
	s->fs.options = fs_is(&s->fs, "ext4") ? "nobarrier" : "notreelog";
	ASSERT_EQ(0, subject_remount(s) ?: chdir(s->fs.dir));
	tell(_metadata, s, STORY_START "; own a; commit; own d/a; commit",
	     &(struct outcome){});
	tell(_metadata, s, "write a 8 1; fsync a", &outcome);
	OBSERVE("append", "%s", outcome.syncs);
}

SUBJECT_FIXTURE(long_log)
SUBJECT_VARIANT(long_log, btrfs_small_nodes);
SUBJECT_VARIANT(long_log, ext4_inline_data);

TEST_F(long_log, of_more_than_a_block_holds)
{
	OBSERVATION();
	tell_all(_metadata, &self->subject, large);
}

TEST_F(long_log, of_more_than_a_block_holds_one_by_one)
{
	OBSERVATION();
	tell_each_alone(_metadata, &self->subject, large);
}

TEST_F(long_log, of_the_end_of_a_file)
{
	OBSERVATION();
	tell_each_alone(_metadata, &self->subject, ends);
}

/* Btrfs keeps only so many new entries in memory, and logs the others from its tree. */
TEST_F(long_log, a_synced_folder_has_the_first_of_many_new_files)
{
	struct subject *s = &self->subject;

	PROMISE("fsync(2)");
	ASSERT_EQ(0, chdir(s->fs.dir));
	tell(_metadata, s,
	     "mkdir d; commit; create d/a; entries d 600; fsync d",
	     &(struct outcome){});
	ASSERT_EQ(0, chdir("/") ?: subject_crash(s));
	EXPECT_EQ(0, contract_errno(access(fs_path(&s->fs, "d/a"), F_OK)));
}

SUBJECT_FIXTURE(logs)
SUBJECT_VARIANT(logs, btrfs_small_nodes);

/* The tree that holds them gets a second level. */
TEST_F(logs, of_many_subvolumes_are_all_durable)
{
	struct subject *s = &self->subject;
	const char last = 'l';
	char steps[48];

	PROMISE("fsync(2)");
	ASSERT_EQ(0, chdir(s->fs.dir));
	for (char name = 'a'; name <= last; name++) {
		sprintf(steps, "subvolume %c", name);
		tell(_metadata, s, steps, &(struct outcome){});
	}
	ASSERT_EQ(0, syncfs(s->fd));
	for (char name = 'a'; name <= last; name++) {
		sprintf(steps, "write %c/a 0 1; fsync %c/a", name, name);
		tell(_metadata, s, steps, &(struct outcome){});
	}
	ASSERT_EQ(0, chdir("/") ?: subject_crash(s));
	for (char name = 'a'; name <= last; name++)
		EXPECT_EQ(name - 'a' + 1,
			  get_block(fs_open(&s->fs,
					    (char[]){ name, '/', 'a', 0 },
					    O_RDONLY),
				    0));
}

/*
 * A worker puts the new extent into the file's tree, and the priority keeps that back. The
 * fsync of a new subvolume is a commit, which ends the log.
 */
TEST_F(logs, a_commit_takes_in_the_extents_that_only_the_log_has)
{
	struct subject *s = &self->subject;

	PROMISE("fsync(2)");
	ASSERT_EQ(0, chdir(s->fs.dir));
	tell(_metadata, s, "write a 0 1; fsync a; commit; subvolume e; own e",
	     &(struct outcome){});
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	tell(_metadata, s, "write a 0 1; fsync a; fsync e",
	     &(struct outcome){});
	ASSERT_EQ(0, chdir("/") ?: subject_crash(s));
	EXPECT_EQ(2, get_block(fs_open(&s->fs, "a", O_RDONLY), 0));
}

TEST_F(logs, of_a_subvolume_that_is_deleted)
{
	struct btrfs_ioctl_vol_args volume = { .name = "e" };
	struct subject *s = &self->subject;
	int fd;

	OBSERVATION();
	ASSERT_EQ(0, chdir(s->fs.dir));
	tell(_metadata, s, "subvolume e; write e/a 0 1; commit",
	     &(struct outcome){});
	fd = open("e/a", O_RDWR);
	ASSERT_EQ(0, PREMISE(ioctl(open(".", O_RDONLY), BTRFS_IOC_SNAP_DESTROY,
				   &volume),
			     0));
	ASSERT_EQ(0, put_block(fd, 0, NEW));
	logged_begin(s);
	OBSERVE_RESULT("fsync", sync_result(fd));
	OBSERVE("by", "%s", logged_end(s, (uint64_t[NR_PATHS]){}));
}

TEST_F(logs, whether_the_second_superblock_is_written)
{
	struct subject *s = &self->subject;
	struct fickle_rule counter = { .ops = FICKLE_OP_BIT(FICKLE_OP_WRITE),
				       .offset = 64 << 20,
				       .length = BLOCK,
				       .action = FICKLE_ACTION_DELAY,
				       .time_ns = 1 };
	int id = fickle_inject(s->dev, &counter);

	OBSERVATION();
	ASSERT_EQ(0, put_block(s->fd, 0, NEW) ?: PREMISE(fsync, syncfs)(s->fd));
	OBSERVE_BOOL("by_fsync", fickle_hits(s->dev, id));
	ASSERT_EQ(0, syncfs(s->fd));
	OBSERVE_BOOL("by_syncfs", fickle_hits(s->dev, id));
}

TEST_HARNESS_MAIN
