// SPDX-License-Identifier: GPL-2.0-only
/* Names and identifies the files that a traced thread means. */
#include "check/guest/inspect.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "check/plan/names.h"
#include "util/alloc.h"
#include "util/clock.h"

#define DELETED " (deleted)"
#define PAGE 4096

/* On ext4, XFS and Btrfs alike, it is the last word of the file's handle. */
static uint32_t generation_of(const char *path, bool follow)
{
	union {
		struct file_handle handle;
		char room[sizeof(struct file_handle) + MAX_HANDLE_SZ];
	} buffer = { .handle.handle_bytes = MAX_HANDLE_SZ };
	uint32_t generation = 0;
	int mount_id;

	if (!name_to_handle_at(AT_FDCWD, path, &buffer.handle, &mount_id,
			       follow ? AT_SYMLINK_FOLLOW : 0))
		memcpy(&generation,
		       buffer.room + sizeof(struct file_handle) +
			       buffer.handle.handle_bytes - sizeof(generation),
		       sizeof(generation));
	return generation;
}

bool inspect_path(const char *path, bool follow, struct call *call)
{
	struct stat found;

	if (fstatat(AT_FDCWD, path, &found, follow ? 0 : AT_SYMLINK_NOFOLLOW))
		return false;
	call->file.ino = found.st_ino;
	call->file.generation = generation_of(path, follow);
	call->size = found.st_size;
	call->mtime_ns =
		found.st_mtim.tv_sec * NSEC_PER_SEC + found.st_mtim.tv_nsec;
	call->flags = S_ISREG(found.st_mode) ? CALL_REGULAR : 0;
	return true;
}

char *inspect_link(const char *link)
{
	const size_t start = strlen(CHECK_WORK), tail = strlen(DELETED);
	char target[PATH_MAX];
	ssize_t size = readlink(link, target, sizeof(target) - 1);

	if (size < (ssize_t)start || memcmp(target, CHECK_WORK, start) != 0)
		return NULL;
	target[size] = '\0';
	if (!strcmp(target + size - tail, DELETED))
		target[size - tail] = '\0';
	if (!target[start])
		return xstrdup(".");
	return target[start] == '/' ? xstrdup(target + start + 1) : NULL;
}

char *inspect_name(const char *path)
{
	char *copy = xstrdup(path), *last, *folder = NULL, *name = NULL;
	size_t size = strlen(copy);
	char link[32];
	int fd;

	while (size > 1 && copy[size - 1] == '/')
		copy[--size] = '\0';
	last = strrchr(copy, '/');
	if (last) {
		*last++ = '\0';
		fd = open(copy, O_PATH | O_DIRECTORY | O_CLOEXEC);
		if (fd >= 0) {
			snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
			folder = inspect_link(link);
			close(fd);
		}
	}
	if (folder)
		name = strcmp(folder, ".") ? xasprintf("%s/%s", folder, last) :
					     xstrdup(last);
	free(folder);
	free(copy);
	return name;
}

bool inspect_memory(pid_t thread, uint64_t address, void *buffer, size_t size)
{
	struct iovec here = { buffer, size };
	struct iovec there = { (void *)(uintptr_t)address, size };

	return process_vm_readv(thread, &here, 1, &there, 1, 0) ==
	       (ssize_t)size;
}

char *inspect_argument(pid_t thread, int folder_fd, uint64_t address)
{
	size_t first = PAGE - address % PAGE;
	char path[PAGE + 1] = {};

	/* The page after the one that ends the string may not be mapped. */
	if (!inspect_memory(thread, address, path, first) ||
	    (!memchr(path, '\0', first) &&
	     !inspect_memory(thread, address + first, path + first,
			     PAGE - first)))
		return NULL;
	if (path[0] == '/')
		return xstrdup(path);
	if (folder_fd == AT_FDCWD)
		return xasprintf("/proc/%d/cwd/%s", thread, path);
	return xasprintf("/proc/%d/fd/%d/%s", thread, folder_fd, path);
}

char *inspect_mapping(pid_t thread, uint64_t address)
{
	char *path = xasprintf("/proc/%d/maps", thread), *line = NULL;
	FILE *maps = fopen(path, "re");
	size_t room = 0;

	free(path);
	path = NULL;
	if (!maps)
		return NULL;
	while (!path && getline(&line, &room, maps) > 0) {
		char *dash;
		uint64_t start = strtoull(line, &dash, 16);
		uint64_t end = strtoull(dash + 1, NULL, 16);

		if (start <= address && address < end)
			path = xasprintf("/proc/%d/map_files/%" PRIx64
					 "-%" PRIx64,
					 thread, start, end);
	}
	free(line);
	fclose(maps);
	return path;
}
