// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polls for an answer that never comes.
 *
 *   waits-outside connect|listen|open PATH	on a Unix socket or a FIFO
 *   waits-outside itself			on a pipe and a socket pair of its own
 *   waits-outside inotify|futex PATH	for a change to a file, or a word in it
 *   waits-outside signal|sigwait		for SIGUSR1
 *   waits-outside full			for room in descriptor 7
 *   waits-outside serve PATH COMMAND...	listens, silently, while COMMAND runs
 */
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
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

static void notice(int signal)
{
}

static int await_signal(int handles)
{
	sigset_t set;

	if (handles) {
		signal(SIGUSR1, notice);
		return pause();
	}
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return sigwaitinfo(&set, NULL);
}

static int await_word(const char *path)
{
	int *word = mmap(NULL, sizeof(*word), PROT_READ, MAP_SHARED,
			 open(path, O_RDONLY), 0);

	return (int)syscall(SYS_futex, word, FUTEX_WAIT, *word, NULL);
}

static int await_room(int fd)
{
	static const char block[4096];

	fcntl(fd, F_SETFL, O_NONBLOCK);
	while (write(fd, block, sizeof(block)) > 0)
		;
	return poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, -1);
}

int main(int argc, char **argv)
{
	struct pollfd answer = { -1, POLLIN, 0 };
	int ends[2];

	if (argc > 3 && !strcmp(argv[1], "serve"))
		return serve(argv[2], argv + 3);
	if (!strncmp(argv[1], "sig", 3))
		return await_signal(!strcmp(argv[1], "signal"));
	if (!strcmp(argv[1], "futex"))
		return await_word(argv[2]);
	if (!strcmp(argv[1], "full"))
		return await_room(7);
	if (!strcmp(argv[1], "inotify")) {
		answer.fd = inotify_init();
		inotify_add_watch(answer.fd, argv[2], IN_MODIFY);
	} else if (!strcmp(argv[1], "open")) {
		answer.fd = open(argv[2], O_RDONLY | O_NONBLOCK);
	} else if (argc == 3) {
		answer.fd = open_socket(argv[2], !strcmp(argv[1], "listen"));
	} else if (!pipe(ends) && !socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) {
		answer.fd = ends[0];
	}
	if (answer.fd < 0)
		err(2, "nothing to wait on");
	return poll(&answer, 1, -1);
}
