// SPDX-License-Identifier: GPL-2.0-only
/* Whole-file reading and writing. */
#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"

/* Closes @fd; the first of the two failures decides errno. */
static int close_after(int fd, int result)
{
	int saved = errno;
	int closed = close(fd);

	if (!result)
		return closed;
	errno = saved;
	return result;
}

int read_all(int fd, size_t limit, char **data, size_t *size)
{
	size_t room = 4 * KIB, used = 0;
	char *buffer = xmalloc(room);
	ssize_t got;

	while ((got = read(fd, buffer + used, room - used))) {
		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0 || used + got > limit) {
			if (got > 0)
				errno = EFBIG;
			free(buffer);
			return -1;
		}
		used += got;
		if (used == room) {
			room *= 2;
			buffer = xreallocarray(buffer, room, 1);
		}
	}
	buffer[used] = '\0';
	*data = buffer;
	if (size)
		*size = used;
	return 0;
}

int read_file(const char *path, size_t limit, char **data, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : close_after(fd, read_all(fd, limit, data, size));
}

int write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = write(fd, (const char *)data + done, size - done);

		if (put > 0) {
			done += put;
		} else if (!put) {
			errno = ENOSPC;
			return -1;
		} else if (errno == EAGAIN) {
			/* An inherited descriptor may be non-blocking. */
			poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, -1);
		} else if (errno != EINTR) {
			return -1;
		}
	}
	return 0;
}

static int sync_parent(const char *path)
{
	char *copy = xstrdup(path);
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	free(copy);
	/* A folder may be unreadable, and some filesystems cannot sync one. */
	if (fd < 0)
		return errno == EACCES ? 0 : -1;
	return close_after(fd, fsync(fd) && errno != EINVAL ? -1 : 0);
}

static int fill_and_rename(int fd, const char *temporary, const char *path,
			   const void *data, size_t size)
{
	int saved;

	if (!close_after(fd, write_all(fd, data, size) ?: fsync(fd)) &&
	    !rename(temporary, path))
		return sync_parent(path);
	saved = errno;
	unlink(temporary);
	errno = saved;
	return -1;
}

int write_file_atomic(const char *path, const void *data, size_t size)
{
	struct stat old;
	char *temporary;
	int fd, result;

	/* A rename would replace a link, such as /dev/stdout, or a FIFO. */
	if (!lstat(path, &old) && !S_ISREG(old.st_mode)) {
		fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
		return fd < 0 ? -1 : close_after(fd, write_all(fd, data, size));
	}
	/* Guests that share a folder also share PIDs; the clock differs. */
	temporary = xasprintf("%s.%d-%llx.tmp", path, getpid(),
			      (unsigned long long)clock_now());
	fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	result = fd < 0 ? -1 : fill_and_rename(fd, temporary, path, data, size);
	free(temporary);
	return result;
}

static int make_folder(const char *path)
{
	struct stat found;

	if (!mkdir(path, 0777))
		return 0;
	if (errno != EEXIST || stat(path, &found))
		return -1;
	if (S_ISDIR(found.st_mode))
		return 0;
	errno = ENOTDIR;
	return -1;
}

int make_folders(const char *path)
{
	char *prefix = xstrdup(path);
	int result = 0;

	for (char *at = prefix; *at && !result; at++) {
		if (*at != '/' || at == prefix)
			continue;
		*at = '\0';
		result = make_folder(prefix);
		*at = '/';
	}
	free(prefix);
	return result ?: make_folder(path);
}
