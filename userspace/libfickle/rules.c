// SPDX-License-Identifier: MIT
/* Rules: hits, removal, release, and aiming at a file. */
#include <errno.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/fs.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "private.h"

int fickle_remove(struct fickle_dev *dev, unsigned int rule)
{
	struct fickle_select args = { .id = rule };

	return fickle_control(dev, FICKLE_CMD_RULE_REMOVE, &args, sizeof(args));
}

int64_t fickle_hits(struct fickle_dev *dev, unsigned int rule)
{
	struct fickle_rule found = {};
	uint64_t cursor = rule;
	int count = fickle_rules(dev, &cursor, &found, 1);

	if (count < 0)
		return count;
	if (!count || found.id != rule)
		return libfickle_fail(ENOENT, "there is no such rule");
	return (int64_t)found.hits;
}

int fickle_release_held(struct fickle_dev *dev, uint64_t id, int error)
{
	struct fickle_release args = { .error = error, .id = id };

	return fickle_control(dev, FICKLE_CMD_RELEASE, &args, sizeof(args));
}

/* Btrfs gives its files a device number of their own, so ask it. */
static bool btrfs_uses(int fd, dev_t disk)
{
	struct btrfs_ioctl_fs_info_args fs = {};
	struct stat node;
	uint64_t id;

	if (ioctl(fd, BTRFS_IOC_FS_INFO, &fs))
		return false;
	for (id = 1; id <= fs.max_id; id++) {
		struct btrfs_ioctl_dev_info_args member = { .devid = id };

		if (!ioctl(fd, BTRFS_IOC_DEV_INFO, &member) &&
		    !stat((const char *)member.path, &node) &&
		    S_ISBLK(node.st_mode) && node.st_rdev == disk)
			return true;
	}
	return false;
}

static int aim_at(const struct fickle_info *info, struct fickle_rule *rule,
		  int fd, const char *path)
{
	dev_t disk = makedev(info->major, info->minor);
	/* The ioctl is declared with a long, but filesystems store an int. */
	uint32_t generation[2] = {};
	struct stat file;

	if (fstat(fd, &file))
		return libfickle_fail_errno(path);
	if (!S_ISREG(file.st_mode))
		return libfickle_fail(EINVAL, "%s is not a regular file", path);
	if (file.st_dev != disk && !btrfs_uses(fd, disk))
		return libfickle_fail(EXDEV, "%s is not on %s", path,
				      info->name);
	/* Without a generation, a later file with this number matches too. */
	ioctl(fd, FS_IOC_GETVERSION, generation);
	rule->ino = file.st_ino;
	rule->generation = generation[0];
	return 0;
}

int fickle_aim(struct fickle_dev *dev, struct fickle_rule *rule,
	       const char *path)
{
	struct fickle_info info;
	int fd, err;

	err = fickle_get_info(dev, &info);
	if (err)
		return err;
	if (info.type != FICKLE_DISK)
		return libfickle_fail(EOPNOTSUPP,
				      "only a disk has files to aim at");
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return libfickle_fail_errno(path);
	err = aim_at(&info, rule, fd, path);
	close(fd);
	return err;
}
