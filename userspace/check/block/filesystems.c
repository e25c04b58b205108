// SPDX-License-Identifier: GPL-2.0-only
/* Making, mounting and committing ext4, XFS and Btrfs. */
#include "check/block/filesystems.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/btrfs.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check/block/machine.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/strlist.h"

static int sync_path(const char *path, bool touch)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), result;

	if (fd < 0)
		return -1;
	result = (touch && futimens(fd, NULL)) || fsync(fd) ? -1 : 0;
	close(fd);
	return result;
}

/* Syncing any directory commits the running transaction. */
static int commit_ext4(void)
{
	return sync_path(CHECK_MOUNT, false);
}

/* The log is forced only as far as the synced inode's last change. */
static int commit_xfs(void)
{
	return sync_path(CHECK_PRIVATE, true);
}

/* An fsync would write only the log tree, and syncfs writes data too. */
static int commit_btrfs(void)
{
	int fd = open(CHECK_MOUNT, O_RDONLY | O_CLOEXEC), result;
	uint64_t transaction;

	if (fd < 0)
		return -1;
	result = ioctl(fd, BTRFS_IOC_START_SYNC, &transaction) ?:
			 ioctl(fd, BTRFS_IOC_WAIT_SYNC, &transaction);
	close(fd);
	return result;
}

static char *backing_disk(void)
{
	struct stat found = {};

	stat(CHECK_MOUNT, &found);
	return xasprintf("/sys/class/bdi/%u:%u", major(found.st_dev),
			 minor(found.st_dev));
}

static char *backing_btrfs(void)
{
	int fd = open(CHECK_MOUNT, O_RDONLY | O_CLOEXEC);
	struct btrfs_ioctl_fs_info_args info = {};
	char uuid[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
	size_t digit = 0;

	if (fd >= 0) {
		ioctl(fd, BTRFS_IOC_FS_INFO, &info);
		close(fd);
	}
	for (char *x = uuid; (x = strchr(x, 'x')); digit++)
		*x = "0123456789abcdef"[info.fsid[digit / 2] >>
						(digit % 2 ? 0 : 4) &
					15];
	return xasprintf("/sys/fs/btrfs/%s/bdi", uuid);
}

/* Btrfs refuses a disk that is older than one it has seen with that UUID. */
static void forget_btrfs(const char *device)
{
	int fd = open("/dev/btrfs-control", O_RDWR | O_CLOEXEC);
	struct btrfs_ioctl_vol_args args = {};

	if (fd < 0)
		return;
	snprintf(args.name, sizeof(args.name), "%s", device);
	ioctl(fd, BTRFS_IOC_FORGET_DEV, &args);
	close(fd);
}

const struct filesystem filesystems[] = {
	{
		.name = "ext4",
		.package = "e2fsprogs",
		.mkfs_options =
			"-q -F -b 4096 -E lazy_itable_init=0,lazy_journal_init=0",
		.mount_options =
			"commit=86400,noinit_itable,nodiscard,no_prefetch_block_bitmaps",
		.min_size = 16 * MIB,
		.maps_to_disk = true,
		.commits_by_fua = true,
		.commit = commit_ext4,
		.backing_device = backing_disk,
	},
	{
		.name = "xfs",
		.package = "xfsprogs",
		.mkfs_options = "-q -f",
		.mount_options = "nouuid",
		.sysctl = "fs/xfs/xfssyncd_centisecs",
		.sysctl_value = "720000",
		.min_size = 300 * MIB,
		.maps_to_disk = true,
		.commit = commit_xfs,
		.backing_device = backing_disk,
	},
	{
		.name = "btrfs",
		.package = "btrfs-progs",
		.mkfs_options = "-q -f",
		.mount_options = "commit=86400,nodiscard",
		.min_size = 128 * MIB,
		.commits_by_fua = true,
		.commit = commit_btrfs,
		.backing_device = backing_btrfs,
		.forget = forget_btrfs,
	},
	{},
};

const struct filesystem *filesystem_find(const char *name)
{
	for (size_t i = 0; filesystems[i].name; i++)
		if (!strcmp(filesystems[i].name, name))
			return &filesystems[i];
	return NULL;
}

void filesystem_require_mkfs(const struct filesystem *fs)
{
	g_autofree char *name = xasprintf("mkfs.%s", fs->name);
	g_autofree char *path = g_find_program_in_path(name);

	if (!path)
		die(STATUS_USAGE, "mkfs.%s: not found; install %s", fs->name,
		    fs->package);
}

void filesystem_prepare(const struct filesystem *fs)
{
	/* This loads its module, without which its sysctl does not exist. */
	int fd = (int)syscall(SYS_fsopen, fs->name, 0);

	if (fd < 0)
		die(STATUS_USAGE,
		    "%s: this kernel does not have it (%m); choose another with --fs or --kernel",
		    fs->name);
	close(fd);
	if (fs->sysctl)
		machine_set(fs->sysctl, fs->sysctl_value);
}

static void add_words(struct strlist *argv, const char *text)
{
	struct strlist words = {};

	strlist_split(&words, text ?: "", " \t\n");
	for (size_t i = 0; i < words.count; i++)
		if (*words.items[i])
			strlist_add(argv, words.items[i]);
	strlist_free(&words);
}

void filesystem_make(const struct disk_spec *spec, const char *device)
{
	int output = memfd_create("mkfs", MFD_CLOEXEC), status = 0;
	posix_spawn_file_actions_t actions;
	struct strlist argv = {};
	char said[200] = {};
	pid_t pid;

	strlist_addf(&argv, "mkfs.%s", spec->fs->name);
	add_words(&argv, spec->fs->mkfs_options);
	add_words(&argv, spec->mkfs_options);
	strlist_add(&argv, device);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, output, 1);
	posix_spawn_file_actions_adddup2(&actions, output, 2);
	errno = posix_spawnp(&pid, argv.items[0], &actions, NULL, argv.items,
			     environ);
	if (errno)
		die(STATUS_USAGE, "%s: %m; install %s", argv.items[0],
		    spec->fs->package);
	if (waitpid(pid, &status, 0) < 0 || status) {
		if (pread(output, said, sizeof(said) - 1, 0) > 0)
			said[strcspn(said, "\n")] = '\0';
		die(STATUS_USAGE,
		    "%s failed: %s; check --mkfs-options and --size",
		    argv.items[0], said);
	}
	posix_spawn_file_actions_destroy(&actions);
	strlist_free(&argv);
	close(output);
}

/* The options of mount(8) that are flags to the kernel. */
static bool take_flag(const char *option, unsigned long *flags)
{
	static const struct {
		const char *name;
		unsigned long set, clear;
	} known[] = {
		{ "", 0, 0 },
		{ "defaults", 0, 0 },
		{ "noatime", MS_NOATIME, 0 },
		{ "nodiratime", MS_NODIRATIME, 0 },
		{ "relatime", MS_RELATIME, MS_NOATIME },
		{ "strictatime", MS_STRICTATIME, MS_NOATIME },
		{ "nodev", MS_NODEV, 0 },
		{ "noexec", MS_NOEXEC, 0 },
		{ "nosuid", MS_NOSUID, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcmp(option, known[i].name)) {
			*flags = (*flags | known[i].set) & ~known[i].clear;
			return true;
		}
	}
	return false;
}

int filesystem_mount(const struct disk_spec *spec, const char *device)
{
	struct strlist given = {}, options = {};
	unsigned long flags = MS_NOATIME;
	int result = 0;
	char *data;

	strlist_add(&options, spec->fs->mount_options);
	strlist_split(&given, spec->mount_options ?: "", ", ");
	for (size_t i = 0; i < given.count; i++)
		if (!take_flag(given.items[i], &flags))
			strlist_add(&options, given.items[i]);
	data = strlist_join(&options, ",");
	if (mount(device, CHECK_MOUNT, spec->fs->name, flags, data))
		result = -errno;
	free(data);
	strlist_free(&options);
	strlist_free(&given);
	return result;
}
