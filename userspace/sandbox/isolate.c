// SPDX-License-Identifier: GPL-2.0-only
/* Furnishes the namespaces of an isolated sandbox. */
#include "sandbox/isolate.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <mntent.h>
#include <net/if.h>
#include <limits.h>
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

static struct strlist mounts_in_tmp; /* relative to it */
static bool tmp_is_empty;
static char *layers, *real_tmp;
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

void isolate_prepare(const char *scratch)
{
	const struct mntent *entry;
	FILE *mounts;

	if (layers)
		return;
	layers = xasprintf("%s/layers", scratch);
	real_tmp = xasprintf("%s/tmp", scratch);
	mounts = setmntent("/proc/self/mounts", "re");
	while (mounts && (entry = getmntent(mounts)))
		if (!strncmp(entry->mnt_dir, "/tmp/", strlen("/tmp/")))
			strlist_add(&mounts_in_tmp,
				    entry->mnt_dir + strlen("/tmp/"));
	if (mounts)
		endmntent(mounts);
	tmp_is_empty = is_empty("/tmp");
	if (mkdir(layers, 0700) || mkdir(real_tmp, 0700) ||
	    (!tmp_is_empty &&
	     mount("/tmp", real_tmp, NULL, MS_BIND | MS_REC, NULL)))
		die(STATUS_INCONCLUSIVE, "cannot prepare a private /tmp: %m");
	if (access(LAST_PID, W_OK))
		warning("this kernel lacks CONFIG_CHECKPOINT_RESTORE, so PIDs repeat between phases");
}

/* The real /tmp shows through, and changes go to memory of the sandbox's own. */
static int cover_tmp(void)
{
	if (tmp_is_empty)
		return mount("tmp", "/tmp", "tmpfs", 0, "mode=1777");
	if (mount("tmp", layers, "tmpfs", 0, NULL) || chdir(layers) ||
	    mkdir("upper", 0700) || chmod("upper", 01777) ||
	    mkdir("work", 0700) ||
	    mount("tmp", "/tmp", "overlay", 0,
		  "lowerdir=../tmp,upperdir=upper,workdir=work"))
		return -1;
	/* An overlay does not show what is mounted within its layers. */
	for (size_t i = 0; i < mounts_in_tmp.count; i++) {
		char from[PATH_MAX], to[PATH_MAX];

		snprintf(from, sizeof(from), "%s/%s", real_tmp,
			 mounts_in_tmp.items[i]);
		snprintf(to, sizeof(to), "/tmp/%s", mounts_in_tmp.items[i]);
		mount(from, to, NULL, MS_BIND, NULL);
	}
	return 0;
}

static int raise_loopback(void)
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
	if (mount("shm", "/dev/shm", "tmpfs", 0, "mode=1777"))
		return "mount /dev/shm";
	if (cover_tmp())
		return "mount an overlay on /tmp";
	if (raise_loopback())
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
