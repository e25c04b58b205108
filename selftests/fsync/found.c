// SPDX-License-Identifier: GPL-2.0-only
/*
 * Faults that fickle has found, each beside a filesystem that is sound. They are
 * observations for as long as current kernels have them.
 */
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "aside.h"
#include "contract.h"
#include "subject.h"

SUBJECT_FIXTURE(found)
SUBJECT_VARIANT(found, ext4);
SUBJECT_VARIANT(found, btrfs);

SUBJECT_FIXTURE(found_in_syncfs)
SUBJECT_VARIANT(found_in_syncfs, ext4);
SUBJECT_VARIANT(found_in_syncfs, xfs);

SUBJECT_FIXTURE(found_in_fsync)
SUBJECT_VARIANT(found_in_fsync, ext4);
SUBJECT_VARIANT(found_in_fsync, xfs);

SUBJECT_FIXTURE(found_in_clones)
SUBJECT_VARIANT(found_in_clones, btrfs);
SUBJECT_VARIANT(found_in_clones, xfs);

SUBJECT_FIXTURE(found_in_f2fs)
SUBJECT_VARIANT(found_in_f2fs, ext4);
SUBJECT_VARIANT(found_in_f2fs, f2fs);

SUBJECT_FIXTURE(found_in_ext4)
SUBJECT_VARIANT(found_in_ext4, ext4);
SUBJECT_VARIANT(found_in_ext4, ext4_fast_commit);

SUBJECT_FIXTURE(found_in_inline_data)
SUBJECT_VARIANT(found_in_inline_data, ext4_fast_commit);
SUBJECT_VARIANT(found_in_inline_data, ext4_inline_data);

#define AT(name) fs_path(&s->fs, name)

static int sync_name(struct subject *s, const char *name)
{
	int fd = fs_open(&s->fs, name, O_RDONLY);
	int err = fsync(fd);

	close(fd);
	return err;
}

static int make_file(struct subject *s, const char *name)
{
	return mknod(AT(name), S_IFREG | 0600, 0);
}

static const char *type_of(const char *path)
{
	struct stat found;

	if (lstat(path, &found))
		return "absent";
	return S_ISLNK(found.st_mode) ? "symlink" : "file";
}

TEST_F(found, a_synced_tmpfile_once_its_link_is_synced)
{
	struct subject *s = &self->subject;
	int fd = open(s->fs.dir, O_RDWR | O_TMPFILE, 0600);

	OBSERVATION();
	ASSERT_EQ(0, put_block(fd, 0, NEW));
	ASSERT_EQ(0, fsync(fd));
	ASSERT_EQ(0, linkat(fd, "", AT_FDCWD, AT("linked"), AT_EMPTY_PATH));
	ASSERT_EQ(0, PREMISE(sync_name(s, "."), 0));
	close(fd);
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("name", "%s", type_of(AT("linked")));
	fd = fs_open(&s->fs, "linked", O_RDONLY);
	OBSERVE("block", "%s", block_content(fd, 0));
	close(fd);
}

TEST_F(found, a_synced_exchange_of_a_file_and_a_new_symlink)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, symlink("nowhere", AT("other")));
	ASSERT_EQ(0, sync_name(s, "."));
	ASSERT_EQ(0, PREMISE(renameat2(AT_FDCWD, s->path, AT_FDCWD, AT("other"),
				       RENAME_EXCHANGE),
			     0));
	ASSERT_EQ(0, sync_name(s, "."));
	close(s->fd);
	s->fd = -1;
	ASSERT_EQ(0, fs_crash(&s->fs));
	OBSERVE("first", "%s", type_of(s->path));
	OBSERVE("second", "%s", type_of(AT("other")));
}

TEST_F(found, a_synced_rename_of_a_new_symlink)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0,
		  PREMISE(symlink("nowhere", AT("old")), make_file(s, "old")));
	ASSERT_EQ(0, sync_name(s, "."));
	ASSERT_EQ(0, rename(AT("old"), AT("new")));
	ASSERT_EQ(0, sync_name(s, "."));
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("old", "%s", type_of(AT("old")));
	OBSERVE("new", "%s", type_of(AT("new")));
}

TEST_F(found, the_fsync_of_a_file_whose_last_name_is_gone)
{
	struct subject *s = &self->subject;
	int fd = fs_open(&s->fs, "other", O_RDWR | PREMISE(O_CREAT, 0));

	OBSERVATION();
	ASSERT_EQ(0, syncfs(fd));
	ASSERT_EQ(0, unlink(AT("other")));
	ASSERT_EQ(0, fsync(fd));
	ASSERT_EQ(0, fickle_cut_power(s->dev, FICKLE_KEEP_NONE, 0));
	close(fd);
	close(s->fd);
	s->fd = -1;
	ASSERT_EQ(0, fs_recover(&s->fs));
	OBSERVE("name", "%s", type_of(AT("other")));
}

/* The file that was "a" must have one of its two names. */
TEST_F(found, a_renamed_file_whose_old_name_goes_to_a_link)
{
	struct subject *s = &self->subject;
	struct stat a = {}, b = {};

	OBSERVATION();
	ASSERT_EQ(0, mkdir(AT("d"), 0700)      ?:
			     make_file(s, "a") ?:
						 make_file(s, "d/a"));
	ASSERT_EQ(0, make_file(s, "b") ?: link(AT("b"), AT("d/b")));
	ASSERT_EQ(0, subject_remount(s));
	ASSERT_EQ(0, rename(AT("a"), AT("e")));
	ASSERT_EQ(0, link(AT("d/b"), AT("a")));
	ASSERT_EQ(0, rename(AT("d/b"), AT("d/a")));
	ASSERT_EQ(0, PREMISE(sync_name(s, "d"), 0));
	ASSERT_EQ(0, subject_crash(s));
	ASSERT_EQ(0, stat(AT("a"), &a) ?: stat(AT("b"), &b));
	OBSERVE("moved", "%s", type_of(AT("d/b")));
	OBSERVE_BOOL("kept", a.st_ino != b.st_ino || !access(AT("e"), F_OK));
}

TEST_F(found, the_fsync_of_a_file_that_has_left_a_renamed_folder)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, mkdir(AT("d"), 0700) ?: make_file(s, "d/a"));
	ASSERT_EQ(0, subject_remount(s));
	ASSERT_EQ(0, rename(AT("d/a"), AT("b")));
	ASSERT_EQ(0, PREMISE(sync_name(s, "."), 0));
	ASSERT_EQ(0, rename(AT("d"), AT("e")));
	ASSERT_EQ(0, sync_name(s, "b"));
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE_BOOL("folder", !access(AT("e"), F_OK));
	OBSERVE_BOOL("old",
		     !access(AT("d/a"), F_OK) || !access(AT("e/a"), F_OK));
	OBSERVE("new", "%s", type_of(AT("b")));
}

/* Some file has the name "a" at every moment. */
TEST_F(found, a_name_that_is_given_to_one_file_after_another)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, mkdir(AT("d"), 0700) ?: make_file(s, "a"));
	ASSERT_EQ(0, make_file(s, "d/a") ?: subject_remount(s));
	ASSERT_EQ(0, make_file(s, "b") ?: rename(AT("b"), AT("a")));
	ASSERT_EQ(0, sync_name(s, "."));
	ASSERT_EQ(0, symlink("nowhere", AT("d/b")));
	ASSERT_EQ(0, rename(AT("d/b"), AT("a")));
	ASSERT_EQ(0, truncate(AT("d/a"), 1) ?: PREMISE(sync_name(s, "d/a"), 0));
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("name", "%s", type_of(AT("a")));
}

TEST_F(found, an_exchange_that_the_fsync_of_another_file_saves)
{
	struct subject *s = &self->subject;
	struct stat found = {};

	OBSERVATION();
	ASSERT_EQ(0, mkdir(AT("d"), 0700) ?: make_file(s, "a"));
	ASSERT_EQ(0, subject_remount(s));
	ASSERT_EQ(0, make_file(s, "d/b") ?: sync_name(s, "d/b"));
	ASSERT_EQ(0, renameat2(AT_FDCWD, AT("a"), AT_FDCWD, AT("d/b"),
			       RENAME_EXCHANGE));
	ASSERT_EQ(0, rename(AT("a"), AT("e")));
	ASSERT_EQ(0, put_block(s->fd, SUBJECT_BLOCKS, NEW));
	ASSERT_EQ(0, PREMISE(fsync(s->fd), 0));
	ASSERT_EQ(0, subject_crash(s));
	ASSERT_EQ(0, stat(AT("d/b"), &found));
	OBSERVE("renamed", "%s", type_of(AT("e")));
	OBSERVE("links", "%d", (int)found.st_nlink);
}

/* The file's last block is partly used, and an unsaved write lies beyond it. */
TEST_F(found, a_synchronous_write_below_an_unsaved_size)
{
	struct subject *s = &self->subject;
	int fd = subject_open(s, O_SYNC);

	OBSERVATION();
	ASSERT_EQ(0, ftruncate(fd, PREMISE(2L * BLOCK + 1, 0)) ?: fsync(fd));
	ASSERT_EQ(0, put_block(s->fd, 4, NEW));
	ASSERT_EQ(0, put_block(fd, PREMISE(2, 0), NEW));
	close(fd);
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("block", "%s", block_content(s->fd, 2));
}

/* The fsync leaves the journal nothing to write, and so no reason to flush. */
TEST_F(found_in_syncfs, an_overwrite_whose_times_are_already_saved)
{
	struct subject *s = &self->subject;
	int block = PREMISE(0, SUBJECT_BLOCKS);

	OBSERVATION();
	ASSERT_EQ(0, put_block(s->fd, block, NEW));
	ASSERT_EQ(0, make_file(s, "other") ?: sync_name(s, "."));
	ASSERT_EQ(0, syncfs(s->fd));
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("block", "%s", block_content(s->fd, 0));
	OBSERVE("next", "%s", block_content(s->fd, SUBJECT_BLOCKS));
}

/* As the commit in the background may. Nobody learns of it from sync(). */
static void fail_a_commit(struct __test_metadata *_metadata, struct subject *s)
{
	struct fickle_rule rule = FAIL_ONCE(EIO);

	rule.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE);
	ASSERT_LT(0, PREMISE(fickle_inject(s->dev, &rule), 1));
	sync();
	ASSERT_EQ(1, fickle_stat(s->dev, FICKLE_STAT_HITS));
}

TEST_F(found_in_syncfs, a_commit_that_has_failed_unseen)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, symlink("nowhere", AT("other")));
	fail_a_commit(_metadata, s);
	OBSERVE_RESULT("syncfs", syncfs_result(s->fd));
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("name", "%s", type_of(AT("other")));
}

/* A direct write leaves no dirty page, whose failure fsync would report. */
TEST_F(found_in_fsync, a_direct_append_whose_commit_has_failed_unseen)
{
	struct subject *s = &self->subject;
	int fd = subject_open(s, O_DIRECT);

	OBSERVATION();
	ASSERT_EQ(0, put_block(fd, SUBJECT_BLOCKS, NEW));
	close(fd);
	fail_a_commit(_metadata, s);
	OBSERVE_RESULT("fsync", sync_result(s->fd));
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("block", "%s", block_content(s->fd, SUBJECT_BLOCKS));
}

/* Only in memory has the clone let go of the block, which is then overwritten in place. */
TEST_F(found_in_clones, an_overwrite_of_a_block_that_was_shared)
{
	struct subject *s = &self->subject;
	int clone = fs_open(&s->fs, "clone", O_RDWR | O_CREAT | O_DIRECT);
	int source = subject_open(s, O_DIRECT);

	OBSERVATION();
	ASSERT_EQ(0, PREMISE(ioctl(clone, FICLONE, source), 0));
	ASSERT_EQ(0, syncfs(clone));
	ASSERT_EQ(0, put_block(clone, 0, 0));
	ASSERT_EQ(0, put_block(source, 0, NEW));
	ASSERT_EQ(0, fickle_cut_power(s->dev, FICKLE_KEEP_ALL, 0));
	close(clone);
	close(source);
	close(s->fd);
	s->fd = -1;
	ASSERT_EQ(0, fs_recover(&s->fs));
	OBSERVE("clone", "%s",
		block_content(fs_open(&s->fs, "clone", O_RDONLY), 0));
}

TEST_F(found_in_ext4, a_mount_after_the_fsync_of_a_tmpfile)
{
	struct subject *s = &self->subject;
	int fd = fs_open(&s->fs, "other", O_RDWR | O_CREAT);

	OBSERVATION();
	ASSERT_EQ(0, put_block(fd, 0, NEW));
	close(fd);
	ASSERT_EQ(0, PREMISE(sync_name(s, "."), 0));
	fd = open(s->fs.dir, O_RDWR | O_TMPFILE, 0600);
	ASSERT_EQ(0, PREMISE(fsync(fd), 0));
	ASSERT_EQ(0, fickle_cut_power(s->dev, FICKLE_KEEP_NONE, 0));
	close(fd);
	close(s->fd);
	s->fd = -1;
	OBSERVE_RESULT("mount", fs_recover(&s->fs));
	OBSERVE("name", "%s", type_of(AT("other")));
}

TEST_F(found_in_ext4, a_new_file_on_the_inode_of_one_with_an_attribute)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, make_file(s, "old"));
	ASSERT_EQ(0, setxattr(AT("old"), "user.x", "one", 3, 0));
	ASSERT_EQ(0, sync_name(s, "."));
	ASSERT_EQ(0, unlink(AT("old")) ?: make_file(s, "new"));
	ASSERT_EQ(0, PREMISE(sync_name(s, "new"), 0));
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("name", "%s", type_of(AT("new")));
	OBSERVE_BOOL("attribute", getxattr(AT("new"), "user.x", NULL, 0) >= 0);
}

TEST_F(found_in_inline_data, a_mount_after_a_small_file_has_grown)
{
	struct subject *s = &self->subject;
	int fd = fs_open(&s->fs, "small", O_RDWR | O_CREAT);

	OBSERVATION();
	ASSERT_EQ(40, dprintf(fd, "%040d", 1));
	ASSERT_EQ(0, PREMISE(fsync(fd), 0));
	ASSERT_EQ(0, put_block(fd, 1, NEW));
	ASSERT_EQ(0, PREMISE(fsync(fd), 0));
	close(fd);
	OBSERVE_RESULT("mount", subject_crash(s));
	OBSERVE("block", "%s",
		block_content(fs_open(&s->fs, "small", O_RDONLY), 1));
}

/* The last fsync asks for a checkpoint, which has nothing to do and does not flush. */
TEST_F(found_in_f2fs, an_overwrite_in_a_file_that_has_been_moved)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, mkdir(AT("d"), 0700) ?: rename(s->path, AT("d/b")));
	ASSERT_EQ(0, rename(AT("d/b"), s->path));
	ASSERT_EQ(0, put_block(s->fd, PREMISE(0, SUBJECT_BLOCKS), NEW));
	ASSERT_EQ(0, sync_name(s, "."));
	ASSERT_EQ(0, fsync(s->fd));
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("block", "%s", block_content(s->fd, 0));
	OBSERVE("next", "%s", block_content(s->fd, SUBJECT_BLOCKS));
}

TEST_HARNESS_MAIN
