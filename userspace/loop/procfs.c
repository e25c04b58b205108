// SPDX-License-Identifier: GPL-2.0-only
/* Reading /proc, where anything may vanish at any time. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "loop/procfs.h"
#include "util/alloc.h"
#include "util/file.h"

char *proc_read(int dir, const char *name)
{
	int fd = openat(dir, name, O_RDONLY | O_CLOEXEC);
	char *text = NULL;

	if (fd < 0)
		return NULL;
	if (read_all(fd, 16 * MIB, &text, NULL))
		text = NULL;
	close(fd);
	return text;
}

bool proc_mentions(int dir, const char *name, const char *text)
{
	char *content = proc_read(dir, name);
	bool found = content && strstr(content, text);

	free(content);
	return found;
}

bool proc_each(int dir, const char *name,
	       bool (*visit)(int dir, const char *entry, void *context),
	       void *context)
{
	int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const struct dirent *entry;
	bool stopped = false;
	DIR *list;

	if (fd < 0)
		return false;
	list = fdopendir(fd);
	if (!list) {
		close(fd);
		return false;
	}
	while (!stopped && (entry = readdir(list)))
		if (isdigit((unsigned char)entry->d_name[0]))
			stopped = visit(fd, entry->d_name, context);
	closedir(list);
	return stopped;
}

pid_t proc_process_of(pid_t thread)
{
	char *path = xasprintf("/proc/%d/status", thread);
	char *status = proc_read(AT_FDCWD, path);
	const char *line = status ? strstr(status, "\nTgid:") : NULL;
	long process = line ? strtol(line + strlen("\nTgid:"), NULL, 10) : 0;

	free(status);
	free(path);
	return (pid_t)process;
}

int proc_copy_fd(pid_t thread, int fd)
{
	int process = pidfd_open(proc_process_of(thread), 0), copy;

	if (process < 0)
		return -1;
	copy = pidfd_getfd(process, fd, 0);
	close(process);
	return copy;
}
