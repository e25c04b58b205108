// SPDX-License-Identifier: GPL-2.0-only
/* Filesystems for tests: each is formatted once in a program, then cloned. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fs.h"
#include "module.h"
#include "util/clock.h"

#define NOT_FOUND_STATUS 127

static const struct fs_type {
	const char *name, *driver;
	/* The disk's path is added. */
	const char *mkfs[12];
	const char *options;
} types[] = {
	{ "ext4",
	  "ext4",
	  { "mkfs.ext4", "-q", "-F", "-b4096", "-N1024", "-Jsize=4",
	    "-Elazy_itable_init=0,lazy_journal_init=0,nodiscard" },
	  "noinit_itable,nodiscard,commit=600" },
	{ "ext4_no_journal",
	  "ext4",
	  { "mkfs.ext4", "-q", "-F", "-b4096", "-N1024", "-O^has_journal",
	    "-Elazy_itable_init=0,nodiscard" },
	  "noinit_itable,nodiscard" },
	{ "ext4_fast_commit",
	  "ext4",
	  { "mkfs.ext4", "-q", "-F", "-b4096", "-N1024", "-Ofast_commit",
	    "-Elazy_itable_init=0,lazy_journal_init=0,nodiscard" },
	  "noinit_itable,nodiscard,commit=600" },
	{ "ext4_inline_data",
	  "ext4",
	  { "mkfs.ext4", "-q", "-F", "-b4096", "-N1024",
	    "-Ofast_commit,inline_data",
	    "-Elazy_itable_init=0,lazy_journal_init=0,nodiscard" },
	  "noinit_itable,nodiscard,commit=600" },
	{ "xfs", "xfs", { "mkfs.xfs", "-q", "-f", "-K" }, "nouuid" },
	{ "btrfs",
	  "btrfs",
	  { "mkfs.btrfs", "-q", "-f", "-K", "-msingle" },
	  "nodiscard,commit=600" },
	{ "btrfs_small_nodes",
	  "btrfs",
	  { "mkfs.btrfs", "-q", "-f", "-K", "-msingle", "-n4096" },
	  "nodiscard,commit=600" },
	{ "f2fs",
	  "f2fs",
	  { "mkfs.f2fs", "-q", "-f", "-t0" },
	  "nodiscard,background_gc=off" },
};

#define NR_TYPES (sizeof(types) / sizeof(types[0]))

/*
 * Timers that would write or flush when a test does not expect it. Zero is not
 * quiet: it wakes the flusher as soon as an inode becomes dirty.
 */
static const struct {
	const char *path;
	const char *quiet;
} timers[] = {
	{ "/proc/sys/vm/dirty_writeback_centisecs", "360000" },
	{ "/proc/sys/vm/dirty_expire_centisecs", "360000" },
	{ "/proc/sys/fs/xfs/xfssyncd_centisecs", "720000" },
};

#define NR_TIMERS (sizeof(timers) / sizeof(timers[0]))

/*
 * The harness runs each test in a child. What outlasts a test is therefore made
 * before main(), and filled in by the first test that needs it.
 */
static struct fickle_dev *templates[NR_TYPES];
static pid_t program;
static struct {
	bool formatted[NR_TYPES];
	char timer_was[NR_TIMERS][24];
} * shared;

static int complain(int err, const char *what, const char *object)
{
	dprintf(STDOUT_FILENO, "# %s %s: %s\n", what, object, strerror(-err));
	return err;
}

static int make_disk(struct fickle_dev **disk)
{
	struct fickle_settings settings = {};

	fickle_settings_put(&settings, FICKLE_SET_SIZE, FS_DISK_SIZE);
	return fickle_create(disk, FICKLE_DISK, NULL, &settings, 0);
}

/* A failure shows in fs_make(), so that listing the tests needs no module. */
__attribute__((constructor)) static void make_templates(void)
{
	program = getpid();
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		abort();
	for (size_t i = 0; i < NR_TYPES; i++)
		if (make_disk(&templates[i]))
			templates[i] = NULL;
}

static int set_timer(size_t i, const char *value)
{
	int fd = open(timers[i].path, O_RDWR | O_CLOEXEC);
	char *was = shared->timer_was[i];
	int err = 0;

	/* A filesystem's timer exists only once its driver is loaded. */
	if (fd < 0)
		return errno == ENOENT ? 0 : -errno;
	if (!*was && read(fd, was, sizeof(shared->timer_was[i]) - 1) < 0)
		err = -errno;
	if (!err && pwrite(fd, value, strlen(value), 0) < 0)
		err = -errno;
	close(fd);
	return err;
}

__attribute__((destructor)) static void free_templates(void)
{
	if (getpid() != program)
		return;
	for (size_t i = 0; i < NR_TIMERS; i++)
		if (*shared->timer_was[i])
			set_timer(i, shared->timer_was[i]);
	for (size_t i = 0; i < NR_TYPES; i++)
		fickle_close(templates[i]);
}

static const struct fs_type *find_type(const char *name)
{
	for (size_t i = 0; i < NR_TYPES; i++)
		if (!strcmp(types[i].name, name))
			return &types[i];
	return NULL;
}

static void exec_mkfs(const struct fs_type *type, const char *disk, int output)
{
	const char *argv[sizeof(type->mkfs) / sizeof(type->mkfs[0]) + 2] = {};
	char *path;
	size_t n;

	for (n = 0; type->mkfs[n]; n++)
		argv[n] = type->mkfs[n];
	argv[n] = disk;
	if (asprintf(&path, "%s:/usr/sbin:/sbin", getenv("PATH") ?: "") < 0 ||
	    setenv("PATH", path, 1) || dup2(output, STDOUT_FILENO) < 0 ||
	    dup2(output, STDERR_FILENO) < 0)
		_exit(EXIT_FAILURE);
	execvp(argv[0], (char **)argv);
	_exit(errno == ENOENT ? NOT_FOUND_STATUS : EXIT_FAILURE);
}

static int run_mkfs(const struct fs_type *type, const char *disk, int output)
{
	pid_t child = fork();
	int status;

	if (!child)
		exec_mkfs(type, disk, output);
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return -errno;
	if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND_STATUS)
		return -ENOPKG;
	return status ? -EIO : 0;
}

/* What mkfs says is shown only if it fails. */
static int format(const struct fs_type *type, struct fickle_dev *disk)
{
	FILE *output = tmpfile();
	char line[256];
	int err;

	if (!output)
		return -errno;
	err = run_mkfs(type, fickle_path(disk), fileno(output));
	rewind(output);
	while (err && fgets(line, sizeof(line), output))
		dprintf(STDOUT_FILENO, "# %s", line);
	fclose(output);
	return err;
}

static int clone_template(struct test_fs *fs, const struct fs_type *type)
{
	size_t i = type - types;
	int err;

	err = make_disk(&fs->disk);
	if (err)
		return complain(err, "making a disk:", fickle_error());
	if (!templates[i])
		return complain(-ENODEV, "no template for", type->name);
	if (!shared->formatted[i]) {
		err = format(type, templates[i]);
		if (err)
			return complain(err, "running", type->mkfs[0]);
		shared->formatted[i] = true;
	}
	err = fickle_copy_from(fs->disk, templates[i], FICKLE_VIEW_CURRENT);
	return err ? complain(err, "cloning:", fickle_error()) : 0;
}

int fs_make(struct test_fs *fs, const char *type)
{
	const struct fs_type *found = find_type(type);
	char dir[] = "/tmp/fickle-fs.XXXXXX";
	int err;

	*fs = (struct test_fs){ .type = type };
	if (!found)
		return complain(-EINVAL, "unknown filesystem", type);
	err = clone_template(fs, found);
	if (err)
		return err;
	if (unshare(CLONE_NEWNS) ||
	    mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    !mkdtemp(dir))
		return complain(-errno, "making a mount point for", type);
	memcpy(fs->dir, dir, sizeof(dir));
	return fs_mount(fs);
}

void fs_free(struct test_fs *fs)
{
	/* A failed test may have left files open, and I/O held. */
	if (fs->disk) {
		fickle_remove(fs->disk, 0);
		fickle_release_held(fs->disk, 0, 0);
	}
	if (fs->mounted)
		umount2(fs->dir, MNT_DETACH);
	if (*fs->dir)
		rmdir(fs->dir);
	fickle_close(fs->disk);
	*fs = (struct test_fs){};
}

bool fs_is(const struct test_fs *fs, const char *driver)
{
	return fs->type && !strcmp(find_type(fs->type)->driver, driver);
}

const char *fs_path(const struct test_fs *fs, const char *name)
{
	static __thread char paths[4][256];
	static __thread unsigned int next;
	char *path = paths[next++ % 4];

	snprintf(path, sizeof(paths[0]), "%s/%s", fs->dir, name);
	return path;
}

int fs_open(const struct test_fs *fs, const char *name, int flags)
{
	int fd = open(fs_path(fs, name), flags | O_CLOEXEC, 0644);

	return fd < 0 ? -errno : fd;
}

/* Btrfs refuses a disk that is older than one with the same id that it saw. */
static void btrfs_forget_disks(void)
{
	int fd = open("/dev/btrfs-control", O_RDWR | O_CLOEXEC);
	struct btrfs_ioctl_vol_args all_unmounted = {};

	if (fd < 0)
		return;
	ioctl(fd, BTRFS_IOC_FORGET_DEV, &all_unmounted);
	close(fd);
}

static int quiet_timers(void)
{
	for (size_t i = 0; i < NR_TIMERS; i++) {
		int err = set_timer(i, timers[i].quiet);

		if (err)
			return complain(err, "setting", timers[i].path);
	}
	return 0;
}

/* Btrfs does not use its disk's backing device, but one of its own. */
static int set_min_ratio(const struct test_fs *fs)
{
	struct btrfs_ioctl_fs_info_args info = {};
	int dir = fs_open(fs, ".", O_RDONLY | O_DIRECTORY);
	char path[96], uuid[40], *end = uuid;
	struct stat disk;

	if (!ioctl(dir, BTRFS_IOC_FS_INFO, &info)) {
		for (int i = 0; i < BTRFS_FSID_SIZE; i++)
			end += sprintf(end, "%s%02x",
				       i >= 4 && i <= 10 && i % 2 == 0 ? "-" :
									 "",
				       info.fsid[i]);
		snprintf(path, sizeof(path), "/sys/fs/btrfs/%s/bdi/min_ratio",
			 uuid);
	} else {
		if (stat(fickle_path(fs->disk), &disk))
			disk.st_rdev = 0;
		snprintf(path, sizeof(path), "/sys/class/bdi/%u:%u/min_ratio",
			 major(disk.st_rdev), minor(disk.st_rdev));
	}
	close(dir);
	return knob_set(path, "5");
}

/*
 * A device's share of the dirty threshold follows what it has lately written.
 * A new one has none, so its flusher, once awake, would write every dirty page.
 */
static int reserve_dirty_share(const struct test_fs *fs)
{
	int err = set_min_ratio(fs);

	return err ? complain(err, "setting min_ratio for", fs->type) : 0;
}

int fs_try_mount(struct test_fs *fs)
{
	char options[256];
	int err = quiet_timers();

	if (err)
		return err;
	snprintf(options, sizeof(options), "%s,%s",
		 find_type(fs->type)->options, fs->options ?: "");
	if (fs_is(fs, "btrfs"))
		btrfs_forget_disks();
	if (mount(fickle_path(fs->disk), fs->dir, find_type(fs->type)->driver,
		  MS_NOATIME, options))
		return errno == ENODEV ? -ENOPKG : -errno;
	fs->mounted = true;
	return 0;
}

int fs_mount(struct test_fs *fs)
{
	int err = fs_try_mount(fs);

	if (err)
		return complain(err, "mounting", fs->type);
	/* Again, for a driver that the mount has loaded. */
	return quiet_timers() ?: reserve_dirty_share(fs);
}

int fs_unmount(struct test_fs *fs)
{
	if (umount(fs->dir))
		return complain(-errno, "unmounting", fs->type);
	fs->mounted = false;
	return 0;
}

int fs_remount(struct test_fs *fs)
{
	return fs_unmount(fs) ?: fs_mount(fs);
}

int fs_recover(struct test_fs *fs)
{
	int err = fs->mounted ? fs_unmount(fs) : 0;

	if (err)
		return err;
	err = fickle_remove(fs->disk, 0);
	if (err >= 0)
		err = fickle_wait_for(fs->disk, FICKLE_STAT_OPEN, 0, 0, 10000);
	if (!err)
		err = fickle_restore_power(fs->disk);
	if (err)
		return complain(err, "restoring power:", fickle_error());
	return fs_mount(fs);
}

int fs_crash(struct test_fs *fs)
{
	int err = fickle_cut_power(fs->disk, FICKLE_KEEP_NONE, 0);

	if (err)
		return complain(err, "cutting power:", fickle_error());
	return fs_recover(fs);
}

int fs_cached_pages(int fd)
{
	size_t page = sysconf(_SC_PAGESIZE);
	unsigned char *cached;
	struct stat st;
	size_t pages;
	void *map;
	int ret = 0;

	if (fstat(fd, &st))
		return -errno;
	pages = (st.st_size + page - 1) / page;
	if (!pages)
		return 0;
	map = mmap(NULL, st.st_size, PROT_READ, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED)
		return -errno;
	cached = malloc(pages);
	if (!cached || mincore(map, st.st_size, cached))
		ret = -errno;
	for (size_t i = 0; cached && ret >= 0 && i < pages; i++)
		ret += cached[i] & 1;
	free(cached);
	munmap(map, st.st_size);
	return ret;
}

/* drop_caches would also drop the programs, which are slow to load again. */
int fs_evict(int fd)
{
	uint64_t end = clock_now() + 15 * NSEC_PER_SEC;
	int left;

	/* The end of a page's I/O can keep a reference, and no event says so. */
	for (;;) {
		int err = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);

		left = err ? -err : fs_cached_pages(fd);
		if (left <= 0 || clock_now() > end)
			break;
		usleep(1000);
	}
	if (left)
		return complain(left < 0 ? left : -EBUSY, "evicting", "a file");
	return 0;
}
