// SPDX-License-Identifier: GPL-2.0-only
/* Mounts the check's own files, and what covers the work folder. */
#include "check/run/workdir.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox/isolate.h"
#include "util/alloc.h"
#include "util/data.h"
#include "util/file.h"
#include "util/message.h"

static unsigned int past_cuts;

const char *workdir_enter(bool on_host)
{
	g_autofree char *helpers = data_path("scripts/server");
	g_autofree char *path =
		xasprintf("%s:/usr/local/sbin:/usr/sbin:/sbin:%s",
			  getenv("PATH") ?: "/usr/bin:/bin", helpers);

	if (unshare(CLONE_NEWNS) &&
	    (!on_host || isolate_become(0, 0) || unshare(CLONE_NEWNS)))
		return "make a mount namespace";
	umask(022);
	/* A new /run also keeps the program from the host's services. */
	if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    (on_host && mount("run", "/run", "tmpfs", 0, "mode=755")) ||
	    make_folders(CHECK_ROOT) ||
	    mount("fickle", CHECK_ROOT, "tmpfs", 0, "mode=755") ||
	    mkdir(CHECK_MOUNT, 0755))
		return "mount on " CHECK_ROOT;
	if (on_host)
		isolate_protect_files(CHECK_MOUNT);
	setenv("PATH", path, 1);
	workdir_set_past("", 0, 0);
	return NULL;
}

void workdir_cover(void)
{
	if (mount("files", CHECK_MOUNT, "tmpfs", MS_NOATIME, "mode=755") ||
	    mkdir(CHECK_WORK, 0755))
		die(STATUS_INCONCLUSIVE, "cannot mount on " CHECK_MOUNT ": %m");
}

void workdir_uncover(void)
{
	if (umount2(CHECK_MOUNT, MNT_DETACH))
		die(STATUS_INCONCLUSIVE, "cannot unmount " CHECK_MOUNT ": %m");
}

static void put(const char *path, const char *text, size_t size)
{
	int fd;

	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd < 0 || write_all(fd, text, size) || close(fd))
		die(STATUS_INCONCLUSIVE, "%s: %m", path);
}

void workdir_set_past(const char *acks, size_t size, unsigned int cuts)
{
	put(CHECK_ACKS, acks, size);
	if (cuts && cuts != past_cuts) {
		g_autofree char *id = g_uuid_string_random();
		g_autofree char *line = xasprintf("%s\n", id);

		put(CHECK_BOOT_ID, line, strlen(line));
	}
	past_cuts = cuts;
}

bool workdir_rebooted(void)
{
	return past_cuts;
}
