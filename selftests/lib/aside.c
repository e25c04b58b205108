// SPDX-License-Identifier: GPL-2.0-only
/* The child passes the call's result in its exit status. */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "aside.h"
#include "contract_output.h"

pid_t aside_start(int (*call)(int fd), int fd)
{
	pid_t child = fork();

	if (child < 0)
		abort();
	if (!child)
		_exit(call(fd) & 0xff);
	return child;
}

int sync_result(int fd)
{
	return (int)contract_errno(fsync(fd));
}

int syncfs_result(int fd)
{
	return (int)contract_errno(syncfs(fd));
}

static bool ends_within(pid_t child, int timeout_ms)
{
	struct pollfd ended = { .events = POLLIN };
	int ready;

	ended.fd = (int)syscall(SYS_pidfd_open, child, 0);
	if (ended.fd < 0)
		abort();
	ready = poll(&ended, 1, timeout_ms);
	close(ended.fd);
	return ready > 0;
}

bool aside_running(pid_t child)
{
	return !ends_within(child, 0);
}

int aside_result(pid_t child)
{
	int status;

	if (!ends_within(child, contract_timeout_ms())) {
		kill(child, SIGKILL);
		return ASIDE_STUCK;
	}
	if (waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
		return ASIDE_KILLED;
	status = WEXITSTATUS(status);
	return status > 127 ? status - 256 : status;
}
