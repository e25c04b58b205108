// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polls for an answer that never comes.
 *
 *   asker connect|listen|open PATH	on a Unix socket or a FIFO
 *   asker itself			on a pipe and a socket pair of its own
 *   asker serve PATH COMMAND...	listens, silently, while COMMAND runs
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_socket(const char *path, int listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (fd < 0 ||
	    (listens ? bind(fd, &address, sizeof(address)) || listen(fd, 1) :
		       connect(fd, &address, sizeof(address))))
		err(2, "%s", path);
	return fd;
}

static int serve(const char *path, char **command)
{
	int status;

	open_socket(path, 1);
	if (!fork()) {
		execvp(command[0], command);
		err(2, "%s", command[0]);
	}
	if (wait(&status) < 0 || !WIFEXITED(status))
		errx(2, "%s did not exit", command[0]);
	return WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
	struct pollfd answer = { -1, POLLIN, 0 };
	int ends[2];

	if (argc > 3 && !strcmp(argv[1], "serve"))
		return serve(argv[2], argv + 3);
	if (argc == 3 && !strcmp(argv[1], "open"))
		answer.fd = open(argv[2], O_RDONLY | O_NONBLOCK);
	else if (argc == 3)
		answer.fd = open_socket(argv[2], !strcmp(argv[1], "listen"));
	else if (!pipe(ends) && !socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		answer.fd = ends[0];
	if (answer.fd < 0)
		err(2, "nothing to wait on");
	return poll(&answer, 1, -1);
}
