// SPDX-License-Identifier: GPL-2.0-only
/* The steps of a story. */
#include <fcntl.h>
#include <glib.h>
#include <linux/btrfs.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "contract_output.h"
#include "module.h"
#include "story.h"

struct step {
	struct subject *s;
	struct outcome *outcome;
	char verb[16], name[64], other[64];
	long number, count; /* @other as a number, and the one after it */
	int fd;
};

#define IS(word) (!strcmp(step->verb, word))

static int sync_and_note(const struct step *step)
{
	struct outcome *outcome = step->outcome;
	uint64_t inodes[NR_PATHS] = {};
	int err = 0;

	for (int i = 0; i < NR_PATHS; i++) {
		struct stat found;

		if (!lstat(story_paths[i], &found))
			inodes[i] = found.st_ino;
	}
	logged_begin(step->s);
	if (!contract_break_premise())
		err = (int)contract_errno(
			(IS("fsync") ? fsync : fdatasync)(step->fd));
	g_strlcat(outcome->syncs,
		  err ? contract_result(err) : logged_end(step->s, inodes),
		  sizeof(outcome->syncs));
	g_strlcat(outcome->syncs, " ", sizeof(outcome->syncs));
	strcpy(outcome->last_synced, step->name);
	outcome->sync_error = outcome->sync_error ?: err;
	return 0;
}

void await_tick(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_REALTIME, &start);
	do
		clock_gettime(CLOCK_REALTIME_COARSE, &now);
	while (now.tv_sec == start.tv_sec ? now.tv_nsec <= start.tv_nsec :
					    now.tv_sec < start.tv_sec);
}

static int fill(int fd, long offset, long length)
{
	static char bytes[16 * BLOCK] __attribute__((aligned(BLOCK)));
	static unsigned char byte;

	for (long i = 0; i < length; i += BLOCK)
		memset(bytes + i, ++byte, BLOCK);
	return (int)pwrite(fd, bytes, length, offset);
}

static int add_flag(int fd, int flag)
{
	int flags;

	return ioctl(fd, FS_IOC_GETFLAGS, &flags) ?:
		       ioctl(fd, FS_IOC_SETFLAGS, &(int){ flags | flag });
}

/* Enough of them fill more than a block of a tree, or a whole log. */
static int add_many(const struct step *step)
{
	char name[256];
	int ret = 0;

	for (long i = 0; i < step->number && ret >= 0; i++) {
		snprintf(name, sizeof(name), "user.%ld-%0200d", i, 0);
		if (IS("xattrs"))
			ret = fsetxattr(step->fd, name, "value", 5, 0);
		else if (IS("links"))
			ret = link(step->name, name);
		else if (IS("entries"))
			ret = mknodat(step->fd, name, S_IFREG | 0600, 0);
		else if (IS("fsyncs"))
			ret = fchmod(step->fd, 0600 + i % 2) ?: fsync(step->fd);
		else
			ret = fill(step->fd, 2 * i * BLOCK, BLOCK);
	}
	return ret;
}

static int clone_into(const struct step *step)
{
	int fd = open(step->other, O_RDWR | O_CREAT, 0644);
	int ret = ioctl(fd, FICLONE, step->fd);

	close(fd);
	return ret;
}

static int change_file(const struct step *step)
{
	static const struct timespec times[] = { { 11, 12 }, { 13, 14 } };
	long at = step->number * BLOCK, length = step->count * BLOCK;
	g_autofree char *key = g_strconcat("user.", step->other, NULL);
	int fd = step->fd;

	if (IS("fsync") || IS("fdatasync"))
		return sync_and_note(step);
	if (IS("write") || IS("direct"))
		return fcntl(fd, F_SETFL, IS("direct") ? O_DIRECT : 0) ?:
			       fill(fd, at, length);
	if (IS("bytes"))
		return fill(fd, 0, step->number);
	if (IS("flush"))
		return sync_file_range(fd, 0, 0,
				       SYNC_FILE_RANGE_WRITE_AND_WAIT);
	if (IS("size"))
		return ftruncate(fd, at);
	if (IS("allocate") || IS("reserve"))
		return fallocate(fd, IS("reserve") ? FALLOC_FL_KEEP_SIZE : 0,
				 at, length);
	if (IS("punch"))
		return fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
				 at, length);
	if (IS("clone"))
		return clone_into(step);
	if (IS("own"))
		return fchown(fd, 1, 2)		?:
			       fchmod(fd, 0710) ?:
						  futimens(fd, times);
	if (IS("compress") || IS("journal"))
		return add_flag(fd, IS("journal") ? FS_JOURNAL_DATA_FL :
						    FS_COMPR_FL);
	if (IS("nodump"))
		return add_flag(fd, FS_NODUMP_FL);
	if (IS("xattr"))
		return fsetxattr(fd, key, "value", step->number, 0);
	if (IS("unxattr"))
		return fremovexattr(fd, key);
	if (IS("evict"))
		return fs_evict(fd);
	if (IS("xattrs") || IS("links") || IS("entries") || IS("stripes") ||
	    IS("fsyncs"))
		return add_many(step);
	abort();
}

static int make_subvolume(const struct step *step)
{
	struct btrfs_ioctl_vol_args volume = {};
	int here = open(".", O_RDONLY), ret;

	strcpy(volume.name, step->name);
	ret = ioctl(here, BTRFS_IOC_SUBVOL_CREATE, &volume);
	close(here);
	return ret;
}

/* "fail meta 1" fails the first write of metadata, and "fail any 3" the third write or flush. */
static int fail_request(const struct step *step)
{
	struct fickle_rule rule = FAIL_ONCE(EIO);

	rule.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE);
	rule.nth = step->number;
	if (!strcmp(step->name, "meta"))
		rule.io_set = FICKLE_IO_META;
	else
		rule.ops |= FICKLE_OP_BIT(FICKLE_OP_FLUSH);
	return fickle_inject(step->s->dev, &rule);
}

static int take_step(struct step *step)
{
	const char *name = step->name, *other = step->other;
	int ret;

	if (IS("mkdir") || IS("rmdir"))
		return IS("mkdir") ? mkdir(name, 0755) : rmdir(name);
	if (IS("symlink"))
		return symlink(*other ? LONG LONG : "somewhere", name);
	if (IS("device"))
		return mknod(name, S_IFCHR, makedev(1, 3));
	if (IS("create"))
		return mknod(name, S_IFREG | 0644, 0);
	if (IS("link"))
		return link(name, other);
	if (IS("unlink"))
		return unlink(name);
	if (IS("rename") || IS("exchange"))
		return renameat2(AT_FDCWD, name, AT_FDCWD, other,
				 IS("exchange") ? RENAME_EXCHANGE : 0);
	if (IS("subvolume"))
		return make_subvolume(step);
	/* The first call may tell of a fault in an earlier story. */
	if (IS("commit"))
		return syncfs(step->s->fd) ? syncfs(step->s->fd) : 0;
	if (IS("fail"))
		return fail_request(step);

	step->fd = open(name, O_RDWR | O_CREAT, 0644);
	if (step->fd < 0)
		step->fd = open(name, O_RDONLY);
	ret = change_file(step);
	close(step->fd);
	return !ret && IS("evict") ? knob_set("/proc/sys/vm/drop_caches", "2") :
				     ret;
}

int story_enter(struct subject *s, const char *format, ...)
{
	char name[64];
	va_list args;

	va_start(args, format);
	vsnprintf(name, sizeof(name), format, args);
	va_end(args);
	mkdir(fs_path(&s->fs, name), 0755);
	return (int)contract_errno(chdir(fs_path(&s->fs, name)));
}

int story_tell(struct subject *s, const char *steps, struct outcome *outcome)
{
	char *all = strdupa(steps), *text;

	while ((text = strsep(&all, ";"))) {
		struct step step = { .s = s, .outcome = outcome };

		sscanf(text, "%15s %63s %63s %ld", step.verb, step.name,
		       step.other, &step.count);
		step.number = atol(step.other);
		await_tick();
		if (take_step(&step) < 0)
			return -errno;
	}
	return 0;
}
