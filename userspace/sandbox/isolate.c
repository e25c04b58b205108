// SPDX-License-Identifier: GPL-2.0-only
/* Furnishes the namespaces of an isolated sandbox. */
#include "sandbox/isolate.h"

#include <dirent.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <mntent.h>
#include <net/if.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/strlist.h"

#define LAST_PID "/proc/sys/kernel/ns_last_pid"
#define FIRST_PID 300
#define PID_WRAP 4000000

/* The real folder shows through, and changes go to the sandbox's own memory. */
static struct cover {
	const char *path;
	bool empty;
	struct strlist mounts; /* within it, and relative to it */
} covers[3] = { { .path = "/tmp" } };

static const char *scratch_folder, *writable_mount;
static bool has_one_user;
static uint64_t last_pid = FIRST_PID;

/* QEMU lists nothing, not even the dots, if a host's file goes just then. */
static bool is_empty(const char *path)
{
	DIR *folder = opendir(path);
	int entries = 0;

	if (!folder)
		return false;
	while (entries < 3 && readdir(folder))
		entries++;
	closedir(folder);
	return entries == 2;
}

static int put(const char *path, const char *format, unsigned int inside,
	       unsigned int outside)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return -1;
	return (dprintf(fd, format, inside, outside) < 0) | close(fd) ? -1 : 0;
}

int isolate_become(uid_t uid, gid_t gid)
{
	uid_t own_uid = geteuid();
	gid_t own_gid = getegid();

	has_one_user = true;
	if (unshare(CLONE_NEWUSER) || put("/proc/self/setgroups", "deny", 0, 0))
		return -1;
	return put("/proc/self/uid_map", "%u %u 1", uid, own_uid) ?:
		       put("/proc/self/gid_map", "%u %u 1", gid, own_gid);
}

bool isolate_has_one_user(void)
{
	return has_one_user;
}

void isolate_protect_files(const char *writable)
{
	char *home = realpath(getenv("HOME") ?: "/", NULL);

	writable_mount = writable;
	covers[1].path = "/var/tmp";
	if (home && strcmp(home, "/") != 0 && !g_str_has_prefix(home, "/tmp") &&
	    !g_str_has_prefix(home, "/var/tmp"))
		covers[2].path = g_intern_string(home);
	free(home);
}

static void prepare_cover(struct cover *cover)
{
	g_autofree char *real =
		xasprintf("%s/real%td", scratch_folder, cover - covers);
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	size_t size = strlen(cover->path);
	const struct mntent *entry;

	while (mounts && (entry = getmntent(mounts)))
		if (!strncmp(entry->mnt_dir, cover->path, size) &&
		    entry->mnt_dir[size] == '/')
			strlist_add(&cover->mounts, entry->mnt_dir + size + 1);
	if (mounts)
		endmntent(mounts);
	cover->empty = is_empty(cover->path);
	if (!cover->empty && !mkdir(real, 0700))
		mount(cover->path, real, NULL, MS_BIND | MS_REC, NULL);
}

void isolate_prepare(const char *scratch)
{
	g_autofree char *layers = xasprintf("%s/layers", scratch);

	scratch_folder = scratch;
	mkdir(layers, 0700);
	for (size_t i = 0; i < ARRAY_SIZE(covers) && covers[i].path; i++)
		prepare_cover(&covers[i]);
	if (access(LAST_PID, F_OK))
		warning("this kernel lacks CONFIG_CHECKPOINT_RESTORE, so PIDs repeat between phases");
}

/* It starts in the folder of the layers. */
static int mount_cover(const struct cover *cover)
{
	int number = (int)(cover - covers);
	char upper[8], work[8], text[PATH_MAX], to[PATH_MAX];

	if (cover->empty)
		return mount("tmp", cover->path, "tmpfs", 0, "mode=1777");
	snprintf(upper, sizeof(upper), "upper%d", number % 10);
	snprintf(work, sizeof(work), "work%d", number % 10);
	snprintf(text, sizeof(text),
		 "lowerdir=../real%d,upperdir=%s,workdir=%s%s", number, upper,
		 work, has_one_user ? ",userxattr" : "");
	if (mkdir(upper, 0700) || chmod(upper, number < 2 ? 01777 : 0755) ||
	    mkdir(work, 0700) || mount("tmp", cover->path, "overlay", 0, text))
		return -1;
	/* An overlay does not show what is mounted within its layers. */
	for (size_t i = 0; i < cover->mounts.count; i++) {
		snprintf(text, sizeof(text), "../real%d/%s", number,
			 cover->mounts.items[i]);
		snprintf(to, sizeof(to), "%s/%s", cover->path,
			 cover->mounts.items[i]);
		mount(text, to, NULL, MS_BIND, NULL);
	}
	return 0;
}

static int make_read_only(void)
{
	struct mount_attr on = { .attr_set = MOUNT_ATTR_RDONLY };
	struct mount_attr off = { .attr_clr = MOUNT_ATTR_RDONLY };

	return mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &on, sizeof(on)) ||
	       mount_setattr(AT_FDCWD, "/proc", 0, &off, sizeof(off)) ||
	       mount_setattr(AT_FDCWD, writable_mount, 0, &off, sizeof(off));
}

int isolate_raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), result;

	if (fd < 0)
		return -1;
	result = ioctl(fd, SIOCSIFFLAGS, &request);
	close(fd);
	return result;
}

static void skip_used_pids(void)
{
	int fd = open(LAST_PID, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	dprintf(fd, "%" PRIu64, last_pid);
	close(fd);
}

const char *isolate_enter(void)
{
	if (writable_mount && make_read_only())
		return "make the other filesystems read-only";
	if (mount("shm", "/dev/shm", "tmpfs", 0, "mode=1777"))
		return "mount /dev/shm";
	if (chdir(scratch_folder) || mount("tmp", "layers", "tmpfs", 0, NULL) ||
	    chdir("layers") || mount_cover(&covers[0]))
		return "mount an overlay on /tmp";
	/* One that cannot be covered stays read-only. */
	for (size_t i = 1; i < ARRAY_SIZE(covers) && covers[i].path; i++)
		mount_cover(&covers[i]);
	if (isolate_raise_loopback())
		return "bring up the loopback interface";
	skip_used_pids();
	return NULL;
}

uint64_t isolate_current_pid(void)
{
	int fd = open(LAST_PID, O_RDONLY | O_CLOEXEC);
	char text[16] = {};

	if (fd < 0)
		return 0;
	if (read(fd, text, sizeof(text) - 1) < 0)
		text[0] = '\0';
	close(fd);
	return strtoull(text, NULL, 10);
}

uint64_t isolate_last_pid(void)
{
	return last_pid;
}

void isolate_avoid_pids(uint64_t pid)
{
	/* Setup and the recorded runs came early, so the upper half is safe. */
	if (pid > PID_WRAP)
		last_pid = PID_WRAP / 2;
	else if (pid > last_pid)
		last_pid = pid;
}
