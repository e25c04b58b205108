// SPDX-License-Identifier: GPL-2.0-only
/* What each way to sync asks of the drive, and what it waits for. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "subject.h"
#include "util/clock.h"

/* Btrfs is left out of these: its workers order its requests and report its errors. */
SUBJECT_FIXTURE(requests)
SUBJECT_VARIANT(requests, ext4);
SUBJECT_VARIANT(requests, ext4_no_journal);
SUBJECT_VARIANT(requests, xfs);

SUBJECT_FIXTURE(whole)
FILESYSTEM_VARIANTS(whole);

/* Or the clock would decide whether the next write changes the inode. */
static const struct timespec long_ago[2];

static const char *kind_of(const struct fickle_event *event)
{
	if (event->op == FICKLE_OP_FLUSH)
		return " flush";
	if (event->op != FICKLE_OP_WRITE)
		return "";
	if (event->io & FICKLE_IO_FUA)
		return " fua";
	return event->io & FICKLE_IO_FILE ? " data" :
	       event->io & FICKLE_IO_META ? " meta" :
					    " other";
}

/* Makes @call, and records its requests. A run of plain writes counts as one. */
static void observe(struct subject *s, const char *key, int (*call)(int fd))
{
	struct fickle_event event;
	const char *last = "";
	uint64_t cursor = 0;
	char all[256] = "";
	long result;

	fickle_set(s->dev, FICKLE_SET_TRACE_EVENTS, 32);
	result = contract_errno(call(s->fd));
	while (fickle_trace(s->dev, &cursor, &event, 1) == 1) {
		const char *kind = kind_of(&event);

		if (strcmp(kind, last) || event.op == FICKLE_OP_FLUSH)
			strcat(all, kind);
		last = *kind ? kind : last;
	}
	OBSERVE(key, "%s after%s", contract_result(result),
		*all ? all : " nothing");
}

static void observe_cases(struct __test_metadata *_metadata, struct subject *s,
			  int (*call)(int fd))
{
	ASSERT_EQ(0, put_block(s->fd, PREMISE(SUBJECT_BLOCKS, 0), NEW));
	ASSERT_EQ(0, PREMISE(futimens(s->fd, long_ago), fsync(s->fd)));
	observe(s, "append", call);
	observe(s, "again", call);
	ASSERT_EQ(0, put_block(s->fd, 0, NEW));
	observe(s, "overwrite", call);
	ASSERT_EQ(0, fchmod(s->fd, 0600));
	observe(s, "chmod", call);
}

TEST_F(requests, of_fsync)
{
	OBSERVATION();
	observe_cases(_metadata, &self->subject, fsync);
}

TEST_F(requests, of_fdatasync)
{
	OBSERVATION();
	observe_cases(_metadata, &self->subject, fdatasync);
}

/* With changes to write, it races with the journal's thread for the flush. */
TEST_F(requests, of_syncfs_with_nothing_to_write)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, PREMISE(0, put_block(s->fd, 0, NEW)));
	observe(s, "syncfs", syncfs);
}

TEST_F(requests, a_file_in_a_new_folder_after_its_own_fsync)
{
	struct subject *s = &self->subject;
	int fd;

	OBSERVATION();
	ASSERT_EQ(0, mkdir(fs_path(&s->fs, "new"), 0700));
	fd = fs_open(&s->fs, "new/new", O_RDWR | O_CREAT);
	ASSERT_EQ(0, put_block(fd, 0, NEW));
	ASSERT_EQ(0, PREMISE(fsync(fd), 0));
	close(fd);
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("after_cut", "%s",
		block_content(fs_open(&s->fs, "new/new", O_RDONLY), 0));
}

/* Without a journal the name's inode may not be usable, so this only reads the folder. */
static bool is_listed(struct subject *s, const char *name)
{
	DIR *folder = opendir(s->fs.dir);
	struct dirent *entry;

	while ((entry = readdir(folder)) && strcmp(entry->d_name, name) != 0)
		continue;
	closedir(folder);
	return entry;
}

TEST_F(requests, names_that_the_first_and_second_fsync_of_a_file_save)
{
	struct subject *s = &self->subject;
	int fd = fs_open(&s->fs, "own", O_RDWR | O_CREAT);

	OBSERVATION();
	ASSERT_EQ(0, fsync(fd));
	ASSERT_EQ(0, symlink("own", fs_path(&s->fs, "later")));
	ASSERT_EQ(0, PREMISE(fsync, syncfs)(fd) ?:
			     close(fd)		?:
						  subject_crash(s));
	OBSERVE_BOOL("own", is_listed(s, "own"));
	OBSERVE_BOOL("later", is_listed(s, "later"));
}

/* It takes several writes, with buffers that have all had a commit in them before. */
TEST_F(requests, of_a_long_commit)
{
	struct subject *s = &self->subject;
	char name[200];

	OBSERVATION();
	for (int i = 0; i < 10; i++)
		ASSERT_EQ(0, fchmod(s->fd, 0600 + i) ?: fsync(s->fd));
	for (int i = 0; i < 150; i++) {
		snprintf(name, sizeof(name), "%0190d", i);
		ASSERT_EQ(0, mknod(fs_path(&s->fs, name), S_IFREG | 0600, 0));
	}
	ASSERT_EQ(0, fchmod(s->fd, 0600) ?: PREMISE(0, fsync(s->fd)));
	observe(s, "fsync", fsync);
}

/* Some filesystems guard a file that is rewritten in place, until it has been synced. */
TEST_F(requests, of_a_close_after_a_truncation)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	for (int synced = 0; synced < 2; synced++) {
		ASSERT_EQ(0, PREMISE(ftruncate(s->fd, 0), 0) ?:
				     synced		     ? fsync(s->fd) :
							       0);
		ASSERT_EQ(0, put_block(s->fd, 0, NEW));
		observe(s, synced ? "synced" : "unsynced", close);
		s->fd = subject_open(s, 0);
		ASSERT_EQ(0, fsync(s->fd));
	}
}

static long files_free(struct subject *s)
{
	struct statfs status;

	return statfs(s->fs.dir, &status) ? -errno : status.f_ffree;
}

/* XFS frees it in a worker, which only a freeze may stop. No event tells of its end. */
TEST_F(requests, a_file_that_is_removed_after_a_sync_is_freed)
{
	uint64_t end = clock_now() + contract_timeout_ms() * NSEC_PER_MSEC;
	struct subject *s = &self->subject;
	long before = files_free(s);

	PROMISE("unlink(2)");
	ASSERT_EQ(0, syncfs(s->fd) ?: unlink(s->path));
	ASSERT_EQ(0, PREMISE(close(s->fd), 0));
	while (files_free(s) == before && clock_now() < end)
		sched_yield();
	EXPECT_EQ(before + 1, files_free(s));
}

TEST_F(requests, syncfs_when_the_flush_fails)
{
	struct fickle_rule rule = FAIL_ALWAYS(EIO);
	struct subject *s = &self->subject;

	OBSERVATION();
	rule.ops = FICKLE_OP_BIT(PREMISE(FICKLE_OP_FLUSH, FICKLE_OP_READ));
	ASSERT_EQ(0, fchmod(s->fd, 0600));
	ASSERT_LT(0, fickle_inject(s->dev, &rule));
	OBSERVE_RESULT("with_a_change", contract_errno(syncfs(s->fd)));
	OBSERVE_BOOL("fired", fickle_stat(s->dev, FICKLE_STAT_HITS));
	OBSERVE_RESULT("again", contract_errno(syncfs(s->fd)));
	OBSERVE_RESULT("fsync", sync_result(s->fd));
}

static int sync_all(int fd)
{
	sync();
	return 0;
}

/* A slow write is under way before @call begins, so only a wait can cover it. */
static void expect_to_cover(struct __test_metadata *_metadata,
			    struct subject *s, int (*call)(int fd))
{
	const struct fickle_rule slow = { .action = FICKLE_ACTION_DELAY,
					  .time_ns = 200000000,
					  .count = 1 };

	ASSERT_LT(0, subject_inject_write(s, 1, slow));
	ASSERT_EQ(0, put_block(s->fd, 1, NEW));
	ASSERT_EQ(0, sync_file_range(s->fd, 0, 0, SYNC_FILE_RANGE_WRITE));
	ASSERT_EQ(0, put_block(s->fd, SUBJECT_BLOCKS, NEW));
	EXPECT_EQ(0, PREMISE(call(s->fd), 0));
	ASSERT_EQ(0, fickle_wait_for(s->dev, FICKLE_STAT_HITS, 1, 1,
				     contract_timeout_ms()));
	ASSERT_EQ(0, subject_crash(s));
	EXPECT_EQ(NEW, get_block(s->fd, 1));
	EXPECT_EQ(NEW, get_block(s->fd, SUBJECT_BLOCKS));
}

TEST_F(whole, sync_covers_what_is_dirty_or_in_flight)
{
	PROMISE("sync(2)");
	expect_to_cover(_metadata, &self->subject, sync_all);
}

TEST_F(whole, syncfs_covers_what_is_dirty_or_in_flight)
{
	PROMISE("sync(2)");
	expect_to_cover(_metadata, &self->subject, syncfs_result);
}

/* The first write after a change of metadata is held, and then the first flush. */
TEST_F(whole, a_sync_waits_for_its_writes_and_its_flush)
{
	static int (*const calls[])(int fd) = { syncfs_result, sync_all,
						sync_result };
	struct subject *s = &self->subject;

	PROMISE("sync(2) and fsync(2)");
	for (size_t i = 0; i < 2 * ARRAY_SIZE(calls); i++) {
		struct fickle_rule hold = HOLD_ONCE;
		pid_t caller;

		hold.ops = FICKLE_OP_BIT(i % 2 ? FICKLE_OP_FLUSH :
						 FICKLE_OP_WRITE);
		ASSERT_EQ(0, fchmod(s->fd, 0600 + i));
		ASSERT_LT(0, fickle_inject(s->dev, &hold));
		caller = aside_start(PREMISE(calls[i / 2], close), s->fd);
		EXPECT_EQ(0, fickle_wait_for(s->dev, FICKLE_STAT_HELD, 1, 1,
					     contract_timeout_ms()));
		EXPECT_TRUE(await_disk_sleep(caller));
		fickle_release_held(s->dev, 0, 0);
		EXPECT_EQ(0, aside_result(caller));
	}
}

TEST_F(whole, fsync_makes_a_lazy_time_durable)
{
	struct subject *s = &self->subject;
	struct stat status;

	PROMISE("mount(2)");
	ASSERT_EQ(0, mount(NULL, s->fs.dir, NULL,
			   MS_REMOUNT | MS_STRICTATIME | MS_LAZYTIME, NULL));
	/* The first write may have more than the time to change. */
	ASSERT_EQ(0, put_block(s->fd, 0, OLD));
	ASSERT_EQ(0, futimens(s->fd, long_ago) ?: syncfs(s->fd));
	ASSERT_EQ(0, put_block(s->fd, 0, NEW));
	ASSERT_EQ(0, PREMISE(fsync(s->fd), 0));
	/* A write also counts the inode's version up, so only a read is sure to be lazy. */
	ASSERT_EQ(NEW, get_block(s->fd, 0));
	ASSERT_EQ(0, PREMISE(fsync(s->fd), 0));
	ASSERT_EQ(0, subject_crash(s));
	ASSERT_EQ(0, fstat(s->fd, &status));
	EXPECT_NE(0, status.st_mtime);
	EXPECT_NE(0, status.st_atime);
}

TEST_F(whole, a_frozen_filesystem_is_durable)
{
	struct subject *s = &self->subject;

	PROMISE("fsfreeze(8)");
	ASSERT_EQ(0, put_block(s->fd, SUBJECT_BLOCKS, NEW));
	ASSERT_EQ(0, PREMISE(ioctl(s->fd, FIFREEZE, 0), 0));
	ASSERT_EQ(0, fickle_cut_power(s->dev, FICKLE_KEEP_NONE, 0));
	ioctl(s->fd, FITHAW, 0);
	close(s->fd);
	ASSERT_EQ(0, fs_recover(&s->fs));
	s->fd = subject_open(s, 0);
	EXPECT_EQ(NEW, get_block(s->fd, SUBJECT_BLOCKS));
}

/* The same for ext4 and XFS. This flag writes nothing more. */
#define FS_SHUT_DOWN _IOR('X', 125, uint32_t)
#define AT_ONCE 2

TEST_F(requests, syncs_when_read_only_or_shut_down)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	close(s->fd);
	s->fd = fs_open(&s->fs, "subject", O_RDONLY);
	ASSERT_EQ(0,
		  mount(NULL, s->fs.dir, NULL, MS_REMOUNT | MS_RDONLY, NULL));
	observe(s, "read_only_fsync", fsync);
	observe(s, "read_only_syncfs", syncfs);
	ASSERT_EQ(0, mount(NULL, s->fs.dir, NULL, MS_REMOUNT, NULL));
	ASSERT_EQ(0, PREMISE(ioctl(s->fd, FS_SHUT_DOWN, &(uint32_t){ AT_ONCE }),
			     0));
	OBSERVE_RESULT("fsync", sync_result(s->fd));
	OBSERVE_RESULT("syncfs", syncfs_result(s->fd));
}

TEST_F(requests, of_syncs_without_barriers)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	/* XFS has no such option. */
	s->fs.options = fs_is(&s->fs, "ext4") ? "nobarrier" : NULL;
	ASSERT_EQ(0, subject_remount(s));
	observe_cases(_metadata, s, fdatasync);
	ASSERT_EQ(0, syncfs(s->fd));
	observe(s, "syncfs", syncfs);
}

TEST(sync_calls_refuse_what_they_cannot_sync)
{
	int file = fileno(tmpfile()), ends[2];

	PROMISE("fsync(2) and sync_file_range(2)");
	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(-EINVAL, sync_result(PREMISE(ends[1], file)));
	EXPECT_EQ(-EBADF, sync_result(-1));
	EXPECT_EQ(-EBADF, syncfs_result(-1));
	EXPECT_EQ(-ESPIPE,
		  contract_errno(sync_file_range(ends[1], 0, 0,
						 SYNC_FILE_RANGE_WAIT_BEFORE)));
	EXPECT_EQ(-EINVAL, contract_errno(sync_file_range(file, -1, 0, 0)));
	EXPECT_EQ(-EINVAL, contract_errno(sync_file_range(file, 0, 0, ~0U)));
}

TEST(ranges_that_sync_file_range_refuses)
{
	int fd = fileno(tmpfile());

	PROMISE("sync_file_range(2)");
	EXPECT_EQ(-EINVAL, contract_errno(sync_file_range(fd, PREMISE(2, 0),
							  INT64_MAX, 0)));
	EXPECT_EQ(-EINVAL, contract_errno(sync_file_range(fd, 2, -1, 0)));
}

TEST_HARNESS_MAIN
