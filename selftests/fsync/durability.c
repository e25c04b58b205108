// SPDX-License-Identifier: GPL-2.0-only
/* Which calls put data beyond the reach of a power cut, and which do not. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "aside.h"
#include "contract.h"
#include "subject.h"

SUBJECT_FIXTURE(data)
SUBJECT_VARIANT(data, file);
FILESYSTEM_VARIANTS(data);

/* For what only a filesystem has: sizes, names, mappings. */
SUBJECT_FIXTURE(fs)
FILESYSTEM_VARIANTS(fs);

#define CRASH() ASSERT_EQ(0, subject_crash(&self->subject))

/* Btrfs leaves a copy of its superblock there, so only a rise means anything. */
static int64_t bytes_in_volatile_cache(struct subject *subject)
{
	return fickle_stat(subject->dev, FICKLE_STAT_CACHED_BYTES);
}

TEST_F(data, write_alone_is_not_durable)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, put_block(s->fd, 1, NEW));
	ASSERT_EQ(0, PREMISE(0, fsync(s->fd)));
	OBSERVE("cached", "%s", block_content(s->fd, 1));
	CRASH();
	OBSERVE("after_cut", "%s", block_content(s->fd, 1));
}

TEST_F(data, fsync_makes_a_write_durable)
{
	struct subject *s = &self->subject;

	PROMISE("fsync(2)");
	ASSERT_EQ(0, put_block(s->fd, 1, NEW));
	ASSERT_EQ(0, PREMISE(fsync(s->fd), 0));
	CRASH();
	EXPECT_EQ(NEW, get_block(s->fd, 1));
}

TEST_F(data, fdatasync_makes_an_overwrite_and_an_append_durable)
{
	struct subject *s = &self->subject;

	PROMISE("fsync(2)");
	ASSERT_EQ(0, put_block(s->fd, 1, NEW));
	ASSERT_EQ(0, put_block(s->fd, SUBJECT_BLOCKS, NEW));
	ASSERT_EQ(0, PREMISE(fdatasync(s->fd), 0));
	CRASH();
	EXPECT_EQ(NEW, get_block(s->fd, 1));
	EXPECT_EQ(NEW, get_block(s->fd, SUBJECT_BLOCKS));
}

/* One cut for each, since a later flush would cover for an earlier write. */
TEST_F(data, o_sync_and_o_dsync_writes_are_durable)
{
	static const int flags[] = { O_SYNC, O_DSYNC };
	struct subject *s = &self->subject;

	PROMISE("open(2)");
	for (int i = 0; i < 2; i++) {
		int fd = subject_open(s, PREMISE(flags[i], 0));

		ASSERT_EQ(0, put_block(fd, i, NEW));
		close(fd);
		CRASH();
		EXPECT_EQ(NEW, get_block(s->fd, i));
	}
}

TEST_F(data, an_rwf_dsync_write_is_durable)
{
	struct subject *s = &self->subject;
	char block[BLOCK];
	struct iovec iov = { memset(block, NEW, BLOCK), BLOCK };

	PROMISE("readv(2)");
	ASSERT_EQ(BLOCK,
		  pwritev2(s->fd, &iov, 1, BLOCK, PREMISE(RWF_DSYNC, 0)));
	CRASH();
	EXPECT_EQ(NEW, get_block(s->fd, 1));
}

TEST_F(data, o_direct_is_not_durable)
{
	struct subject *s = &self->subject;
	int fd = subject_open(s, PREMISE(O_DIRECT, O_DIRECT | O_DSYNC));
	int64_t before = bytes_in_volatile_cache(s);

	OBSERVATION();
	ASSERT_EQ(0, put_block(fd, 1, NEW));
	close(fd);
	OBSERVE_BOOL("reached_the_drive", bytes_in_volatile_cache(s) > before);
	CRASH();
	OBSERVE("after_cut", "%s", block_content(s->fd, 1));
}

TEST_F(data, fsync_is_void_on_a_drive_that_ignores_flushes)
{
	struct subject *s = &self->subject;
	int64_t before = bytes_in_volatile_cache(s);

	OBSERVATION();
	ASSERT_EQ(0,
		  fickle_set(s->dev, FICKLE_SET_IGNORE_FLUSH, PREMISE(1, 0)));
	ASSERT_EQ(0, put_block(s->fd, 1, NEW));
	OBSERVE_RESULT("fsync", sync_result(s->fd));
	ASSERT_LT(before, bytes_in_volatile_cache(s));
	CRASH();
	OBSERVE("after_cut", "%s", block_content(s->fd, 1));
}

static int return_at_once(int fd)
{
	return 0;
}

/* Only a sync that waited can know the error that comes with the release. */
TEST_F(data, fsync_waits_for_a_write_that_is_in_flight)
{
	struct subject *s = &self->subject;
	pid_t syncer;

	PROMISE("fsync(2)");
	ASSERT_LT(0, subject_inject_write(s, 1, HOLD_ONCE));
	ASSERT_EQ(0, put_block(s->fd, 1, NEW));
	syncer = aside_start(PREMISE(sync_result, return_at_once), s->fd);
	ASSERT_EQ(0, fickle_wait_for(s->dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	EXPECT_TRUE(aside_running(syncer));
	ASSERT_EQ(1, fickle_release_held(s->dev, 0, EIO));
	EXPECT_EQ(-EIO, aside_result(syncer));
}

TEST_F(fs, sync_file_range_is_not_durable)
{
	unsigned int all = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
			   SYNC_FILE_RANGE_WAIT_AFTER;
	struct subject *s = &self->subject;
	int64_t before = bytes_in_volatile_cache(s);

	OBSERVATION();
	ASSERT_EQ(0, put_block(s->fd, 1, NEW));
	ASSERT_EQ(0, PREMISE(sync_file_range(s->fd, 0, 0, all), fsync(s->fd)));
	OBSERVE_BOOL("reached_the_drive", bytes_in_volatile_cache(s) > before);
	CRASH();
	OBSERVE("after_cut", "%s", block_content(s->fd, 1));
}

TEST_F(fs, syncfs_makes_other_files_and_their_names_durable)
{
	struct subject *s = &self->subject;
	int fd = fs_open(&s->fs, "other", O_RDWR | O_CREAT);

	PROMISE("sync(2)");
	ASSERT_EQ(0, put_block(fd, 0, NEW));
	close(fd);
	ASSERT_EQ(0, PREMISE(syncfs(s->fd), 0));
	CRASH();
	EXPECT_EQ(NEW, get_block(fs_open(&s->fs, "other", O_RDONLY), 0));
}

TEST_F(fs, msync_makes_a_store_to_a_mapping_durable)
{
	struct subject *s = &self->subject;
	char *map = mmap(NULL, BLOCK, PROT_WRITE, MAP_SHARED, s->fd, 0);

	PROMISE("msync(2)");
	ASSERT_NE(MAP_FAILED, map);
	memset(map, NEW, BLOCK);
	ASSERT_EQ(0, msync(map, BLOCK, PREMISE(MS_SYNC, MS_ASYNC)));
	ASSERT_EQ(0, munmap(map, BLOCK));
	CRASH();
	EXPECT_EQ(NEW, get_block(s->fd, 0));
}

/* Saves NEW over the subject as editors do, but for the directory's sync. */
static int replace(struct subject *s)
{
	int fd = fs_open(&s->fs, "draft", O_RDWR | O_CREAT);
	int err = put_block(fd, 0, NEW);

	if (!err)
		err = sync_result(fd);
	close(fd);
	return err ?: rename(fs_path(&s->fs, "draft"), s->path);
}

static int sync_directory(struct subject *s)
{
	int dir = fs_open(&s->fs, ".", O_RDONLY | O_DIRECTORY);
	int err = sync_result(dir);

	close(dir);
	return err;
}

TEST_F(fs, a_rename_is_durable_once_its_directory_is_synced)
{
	struct subject *s = &self->subject;

	PROMISE("fsync(2)");
	ASSERT_EQ(0, replace(s));
	ASSERT_EQ(0, PREMISE(sync_directory(s), 0));
	CRASH();
	EXPECT_EQ(NEW, get_block(s->fd, 0));
	EXPECT_EQ(-ENOENT, fs_open(&s->fs, "draft", O_RDONLY));
}

TEST_F(fs, a_rename_alone_is_not_durable)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, replace(s));
	ASSERT_EQ(0, PREMISE(0, sync_directory(s)));
	CRASH();
	OBSERVE("after_cut", "%s", block_content(s->fd, 0));
	OBSERVE_BOOL("old_name_exists",
		     fs_open(&s->fs, "draft", O_RDONLY) >= 0);
}

TEST_HARNESS_MAIN
