// SPDX-License-Identifier: GPL-2.0-only
/*
 * Descriptors through which a process that the program did not start can act: those
 * that have a name, and those that it inherited. The pipes and socket pairs with
 * which event loops wake themselves are neither.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "loop/outside.h"
#include "loop/procfs.h"

struct channel {
	int fd;
	char link[64]; /* such as "pipe:[1234]" */
	int copy;
};

static bool links_to(int dir, const char *name, void *context)
{
	const struct channel *channel = context;
	char link[sizeof(channel->link)] = "";

	return readlinkat(dir, name, link, sizeof(link) - 1) > 0 &&
	       !strcmp(link, channel->link);
}

static bool copy_from(int proc, const char *pid, void *context)
{
	struct channel *channel = context;
	char path[NAME_MAX + 32];
	int process;

	snprintf(path, sizeof(path), "%s/fd/%d", pid, channel->fd);
	if (!links_to(proc, path, channel))
		return false;
	process = (int)syscall(SYS_pidfd_open, strtol(pid, NULL, 10), 0);
	if (process < 0)
		return false;
	channel->copy = (int)syscall(SYS_pidfd_getfd, process, channel->fd, 0);
	close(process);
	return channel->copy >= 0;
}

/* Only the socket itself tells whether its peer has a name. */
static const char *named_socket(struct channel *channel)
{
	struct sockaddr_un own = {}, peer;
	socklen_t own_size = sizeof(own), peer_size = sizeof(peer);
	const char *found = NULL;

	/* A pidfd needs the number that the process has in our namespace. */
	if (!proc_each(AT_FDCWD, "/proc", copy_from, channel))
		return "a socket";
	if (getsockname(channel->copy, &own, &own_size) ||
	    own.sun_family != AF_UNIX)
		found = "a network socket";
	else if (own_size > sizeof(sa_family_t) ||
		 (!getpeername(channel->copy, &peer, &peer_size) &&
		  peer_size > sizeof(sa_family_t)))
		found = "a named Unix socket";
	close(channel->copy);
	return found;
}

const char *outside_channel(int proc, int thread, int fd)
{
	struct channel channel = { .fd = fd };
	struct stat file;
	char path[32];

	snprintf(path, sizeof(path), "fd/%d", fd);
	if (fstatat(thread, path, &file, 0) ||
	    !(S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)) ||
	    readlinkat(thread, path, channel.link, sizeof(channel.link) - 1) <
		    0)
		return NULL;
	if (channel.link[0] == '/')
		return "a FIFO";
	/* Process 1 still has all that the program inherited. */
	if (proc_each(proc, "1/fd", links_to, &channel))
		return S_ISFIFO(file.st_mode) ? "an inherited pipe" :
						"an inherited socket";
	return S_ISSOCK(file.st_mode) ? named_socket(&channel) : NULL;
}
