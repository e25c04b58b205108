// SPDX-License-Identifier: GPL-2.0-only
/*
 * Faults that check-kernel has found, with ext4 as the sound twin. fsync(2) promises
 * these, but they are observations for as long as current kernels break them.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "contract.h"
#include "subject.h"

SUBJECT_FIXTURE(found)
SUBJECT_VARIANT(found, ext4);
SUBJECT_VARIANT(found, btrfs);

SUBJECT_FIXTURE(found_in_ext4)
SUBJECT_VARIANT(found_in_ext4, ext4);
SUBJECT_VARIANT(found_in_ext4, ext4_fast_commit);

static int sync_directory(struct subject *s)
{
	int dir = fs_open(&s->fs, ".", O_RDONLY | O_DIRECTORY);
	int err = fsync(dir);

	close(dir);
	return err;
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
	ASSERT_EQ(0, linkat(fd, "", AT_FDCWD, fs_path(&s->fs, "linked"),
			    AT_EMPTY_PATH));
	ASSERT_EQ(0, PREMISE(sync_directory(s), 0));
	close(fd);
	ASSERT_EQ(0, subject_crash(s));
	OBSERVE("name", "%s", type_of(fs_path(&s->fs, "linked")));
	fd = fs_open(&s->fs, "linked", O_RDONLY);
	OBSERVE("block", "%s", block_content(fd, 0));
	close(fd);
}

TEST_F(found, a_synced_exchange_of_a_file_and_a_new_symlink)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, symlink("nowhere", fs_path(&s->fs, "other")));
	ASSERT_EQ(0, sync_directory(s));
	ASSERT_EQ(0,
		  PREMISE(renameat2(AT_FDCWD, s->path, AT_FDCWD,
				    fs_path(&s->fs, "other"), RENAME_EXCHANGE),
			  0));
	ASSERT_EQ(0, sync_directory(s));
	close(s->fd);
	s->fd = -1;
	ASSERT_EQ(0, fs_crash(&s->fs));
	OBSERVE("first", "%s", type_of(s->path));
	OBSERVE("second", "%s", type_of(fs_path(&s->fs, "other")));
}

TEST_F(found_in_ext4, a_mount_after_the_fsync_of_a_tmpfile)
{
	struct subject *s = &self->subject;
	int fd = fs_open(&s->fs, "other", O_RDWR | O_CREAT);

	OBSERVATION();
	ASSERT_EQ(0, put_block(fd, 0, NEW));
	close(fd);
	ASSERT_EQ(0, PREMISE(sync_directory(s), 0));
	fd = open(s->fs.dir, O_RDWR | O_TMPFILE, 0600);
	ASSERT_EQ(0, PREMISE(fsync(fd), 0));
	ASSERT_EQ(0, fickle_cut_power(s->dev, FICKLE_KEEP_NONE, 0));
	close(fd);
	close(s->fd);
	s->fd = -1;
	OBSERVE_RESULT("mount", fs_recover(&s->fs));
	OBSERVE("name", "%s", type_of(fs_path(&s->fs, "other")));
}

TEST_HARNESS_MAIN
