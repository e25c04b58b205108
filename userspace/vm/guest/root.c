// SPDX-License-Identifier: GPL-2.0-only
/* Builds the guest's root: the host's files under a throw-away overlay. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "vm/guest/guest.h"

#define NINEP "trans=virtio,version=9p2000.L,msize=512000,access=any"

static void must_mount(const char *source, const char *target, const char *type,
		       unsigned long flags, const char *options)
{
	mkdir(target, 0755);
	if (mount(source, target, type, flags, options))
		give_up("cannot mount %s on %s: %m", type ?: source, target);
}

void mount_kernel_filesystems(void)
{
	must_mount("dev", "/dev", "devtmpfs", 0, NULL);
	must_mount("proc", "/proc", "proc", 0, NULL);
	must_mount("sys", "/sys", "sysfs", 0, NULL);
}

static bool starts_with(const char *path, const char *folder)
{
	size_t size = strlen(folder);

	return !strncmp(path, folder, size) &&
	       (!path[size] || path[size] == '/');
}

static bool any_has(const struct words *words, const char *folder)
{
	for (unsigned int i = 0; i < words->count; i++) {
		const char *value = strchr(words->items[i], '=');

		if (starts_with(words->items[i], folder) ||
		    (value && starts_with(value + 1, folder)))
			return true;
	}
	return false;
}

/* The guest has a @folder of its own, unless the job names one of the host's files there. */
static bool works_in(const struct job *job, const char *folder)
{
	return any_has(&job->rw, folder) || any_has(&job->argv, folder) ||
	       starts_with(job->directory, folder) ||
	       starts_with(job->kernel, folder);
}

static void switch_root(const struct job *job)
{
	/* Not noxattr: the overlay could then copy no file that has one. */
	must_mount(HOST_TAG, "/host", "9p", MS_RDONLY, NINEP ",cache=loose");
	must_mount("scratch", "/scratch", "tmpfs", 0, "size=90%");
	mkdir("/scratch/upper", 0755);
	mkdir("/scratch/work", 0755);
	must_mount(
		"root", "/root", "overlay", MS_NOATIME,
		"lowerdir=/host,upperdir=/scratch/upper,workdir=/scratch/work,redirect_dir=on");

	if (works_in(job, "/dev/shm"))
		must_mount("/root/dev/shm", "/dev/shm", NULL, MS_BIND, NULL);
	else
		must_mount("shm", "/dev/shm", "tmpfs", 0, "mode=1777");
	must_mount("/dev", "/root/dev", NULL, MS_MOVE, NULL);
	must_mount("/proc", "/root/proc", NULL, MS_MOVE, NULL);
	must_mount("/sys", "/root/sys", NULL, MS_MOVE, NULL);
	if (chdir("/root") || mount(".", "/", NULL, MS_MOVE, NULL) ||
	    chroot(".") || chdir("/"))
		give_up("cannot switch to the host's files: %m");
}

static void fill_dev(void)
{
	must_mount("pts", "/dev/pts", "devpts", 0, "gid=5,mode=620");
	if (symlink("/proc/self/fd", "/dev/fd") ||
	    symlink("fd/0", "/dev/stdin") || symlink("fd/1", "/dev/stdout") ||
	    symlink("fd/2", "/dev/stderr"))
		give_up("cannot make the links in /dev: %m");
}

static void offer_modules(const char *kernel)
{
	char source[PATH_MAX], target[PATH_MAX];
	struct utsname names;

	uname(&names);
	snprintf(target, sizeof(target), "/lib/modules/%s", names.release);
	snprintf(source, sizeof(source), "%s/lib/modules/%s", kernel,
		 names.release);
	mkdir("/lib/modules", 0755);
	must_mount(source, target, NULL, MS_BIND, NULL);
}

/* The host's programs are of no use to a guest of another machine. */
static void offer_programs(const char *kernel)
{
	char source[PATH_MAX];

	snprintf(source, sizeof(source), "%s/guest-usr", kernel);
	if (!access(source, F_OK))
		must_mount(source, "/usr", NULL, MS_BIND, NULL);
}

/* Servers look up their own name, and there is no DNS to ask. */
static void name_ourselves(void)
{
	int fd = open("/etc/hosts", O_WRONLY | O_APPEND);

	if (fd < 0)
		return;
	dprintf(fd, "\n127.0.0.1 fickle\n");
	close(fd);
}

static void make_parents(char *path)
{
	for (char *end = path; (end = strchr(end + 1, '/'));) {
		*end = '\0';
		mkdir(path, 0755);
		*end = '/';
	}
}

void enter_host_root(const struct job *job)
{
	char tag[16];

	switch_root(job);
	fill_dev();
	name_ourselves();
	offer_programs(job->kernel);
	offer_modules(job->kernel);
	/* Not every kernel has it. */
	mount("debug", "/sys/kernel/debug", "debugfs", 0, NULL);
	/* The host's /run would make programs wait for its udev and systemd. */
	if (!works_in(job, "/run")) {
		must_mount("run", "/run", "tmpfs", 0, "mode=755");
		must_mount("lock", "/run/lock", "tmpfs", 0, "mode=1777");
	}

	for (unsigned int i = 0; i < job->rw.count; i++) {
		snprintf(tag, sizeof(tag), RW_TAG, i);
		make_parents(job->rw.items[i]);
		must_mount(tag, job->rw.items[i], "9p", 0, NINEP ",cache=mmap");
	}
	if (chdir(job->directory))
		give_up("cannot enter %s: %m; start from another folder",
			job->directory);
}

/* Only these: a sync of everything could wait for ever on a device under test. */
void sync_rw_folders(const struct job *job)
{
	for (unsigned int i = 0; i < job->rw.count; i++) {
		int fd = open(job->rw.items[i], O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			continue;
		if (syncfs(fd))
			give_up("cannot save the files in %s: %m",
				job->rw.items[i]);
		close(fd);
	}
}
