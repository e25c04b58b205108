// SPDX-License-Identifier: GPL-2.0-only
/* The same steps on a file device and on a file of a real filesystem. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "contract_output.h"
#include "subject.h"

int subject_open(const struct subject *subject, int flags)
{
	return (int)contract_errno(
		open(subject->path, O_RDWR | O_CLOEXEC | flags, 0644));
}

static int reopen(struct subject *subject, int flags)
{
	subject->fd = subject_open(subject, flags);
	return subject->fd < 0 ? subject->fd : 0;
}

static void close_fd(struct subject *subject)
{
	if (subject->fd >= 0)
		close(subject->fd);
	subject->fd = -1;
}

static int sync_filesystem(const struct test_fs *fs)
{
	int dir = fs_open(fs, ".", O_RDONLY | O_DIRECTORY);
	int err;

	if (dir < 0)
		return dir;
	err = (int)contract_errno(syncfs(dir));
	close(dir);
	return err;
}

static int fill(struct subject *subject)
{
	int err = reopen(subject, subject_is_real(subject) ? O_CREAT : 0);

	for (unsigned int i = 0; !err && i < SUBJECT_BLOCKS; i++)
		err = put_block(subject->fd, i, OLD);
	if (!err)
		err = (int)contract_errno(fsync(subject->fd));
	if (!err && subject_is_real(subject))
		err = sync_filesystem(&subject->fs);
	return err;
}

int subject_make(struct subject *subject, const char *kind)
{
	const char *path;
	int err;

	*subject = (struct subject){ .fd = -1 };
	if (strcmp(kind, "file") != 0) {
		err = fs_make(&subject->fs, kind);
		subject->dev = subject->fs.disk;
		path = fs_path(&subject->fs, "subject");
	} else {
		err = fickle_create(&subject->dev, FICKLE_FILE, NULL, NULL, 0);
		path = err ? "" : fickle_path(subject->dev);
	}
	snprintf(subject->path, sizeof(subject->path), "%s", path);
	if (!err)
		err = fill(subject);
	if (err)
		subject_free(subject);
	return err;
}

void subject_free(struct subject *subject)
{
	close_fd(subject);
	if (subject_is_real(subject))
		fs_free(&subject->fs);
	else
		fickle_close(subject->dev);
	subject->dev = NULL;
}

int put_block(int fd, unsigned int block, int byte)
{
	char data[BLOCK] __attribute__((aligned(BLOCK)));
	ssize_t written;

	memset(data, byte, BLOCK);
	written = pwrite(fd, data, BLOCK, (off_t)block * BLOCK);
	if (written < 0)
		return -errno;
	return written == BLOCK ? 0 : -EMSGSIZE;
}

int get_block(int fd, unsigned int block)
{
	unsigned char data[BLOCK] __attribute__((aligned(BLOCK)));
	ssize_t got = pread(fd, data, BLOCK, (off_t)block * BLOCK);

	if (got <= 0)
		return got ? -errno : ABSENT;
	if (got < BLOCK || memcmp(data, data + 1, BLOCK - 1) != 0)
		return MIXED;
	return data[0] ?: ZEROES;
}

const char *block_content(int fd, unsigned int block)
{
	int content = get_block(fd, block);

	switch (content) {
	case OLD:
		return "old";
	case NEW:
		return "new";
	case ZEROES:
		return "zeroes";
	case ABSENT:
		return "absent";
	default:
		return content < 0 ? contract_result(content) : "mixed";
	}
}

static int inject(struct subject *subject, unsigned int block,
		  struct fickle_rule *rule)
{
	int err = 0;

	rule->offset = (uint64_t)block * BLOCK;
	rule->length = BLOCK;
	if (subject_is_real(subject))
		err = fickle_aim(subject->dev, rule, subject->path);
	return err ?: fickle_inject(subject->dev, rule);
}

int subject_inject_write(struct subject *subject, unsigned int block,
			 struct fickle_rule rule)
{
	rule.ops = subject_is_real(subject) ?
			   FICKLE_OP_BIT(FICKLE_OP_WRITE) :
			   FICKLE_OP_BIT(FICKLE_OP_WRITEBACK);
	return inject(subject, block, &rule);
}

int subject_inject_read(struct subject *subject, unsigned int block,
			struct fickle_rule rule)
{
	rule.ops = subject_is_real(subject) ? FICKLE_OP_BIT(FICKLE_OP_READ) :
					      FICKLE_OP_BIT(FICKLE_OP_FILL);
	return inject(subject, block, &rule);
}

int subject_write_back(struct subject *subject)
{
	int ret;

	if (!subject_is_real(subject)) {
		ret = fickle_writeback(subject->dev, 0, 0);
		return ret < 0 ? ret : 0;
	}
	/* syncfs reports from the filesystem's record, and leaves the file's. */
	ret = sync_filesystem(&subject->fs);
	return ret == -EIO || ret == -ENOSPC ? 0 : ret;
}

int subject_evict(struct subject *subject)
{
	int ret;

	if (subject_is_real(subject))
		return fs_evict(subject->fd);
	ret = fickle_evict(subject->dev, 0, 0, FICKLE_EVICT_INODE);
	if (ret < 0)
		return ret;
	return fickle_stat(subject->dev, FICKLE_STAT_PAGES) ? -EBUSY : 0;
}

int subject_remount(struct subject *subject)
{
	int err;

	close_fd(subject);
	if (subject_is_real(subject))
		err = fs_remount(&subject->fs);
	else
		err = subject_write_back(subject) ?: subject_evict(subject);
	return err ?: reopen(subject, 0);
}

int subject_crash(struct subject *subject)
{
	int err = fickle_cut_power(subject->dev, FICKLE_KEEP_NONE, 0);

	close_fd(subject);
	if (!err && subject_is_real(subject))
		err = fs_recover(&subject->fs);
	else if (!err)
		err = fickle_restore_power(subject->dev);
	return err ?: reopen(subject, 0);
}
