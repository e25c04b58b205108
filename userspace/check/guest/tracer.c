// SPDX-License-Identifier: GPL-2.0-only
/*
 * A seccomp filter picks the calls, and ptrace pauses them. Seccomp's own
 * notifications cannot show a result, and let signals fail a write with EINTR.
 */
#include "check/guest/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check/guest/syscalls.h"
#include "util/alloc.h"
#include "util/file.h"

#define OPTIONS                                                               \
	(PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | \
	 PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC)
#define SYSCALL_STOP (SIGTRAP | 0x80)

pid_t tracer_start(struct tracer *tracer, int (*program)(void *),
		   void *argument)
{
	int gate[2];
	pid_t child;
	char go = 0;

	if (syscalls_prepare(tracer->wants_write) || pipe2(gate, O_CLOEXEC))
		return -1;
	child = fork();
	if (!child) {
		if (read(gate[0], &go, 1) != 1 ||
		    syscalls_filter(tracer->wants_write))
			_exit(126);
		_exit(program(argument));
	}
	if (child < 0 || ptrace(PTRACE_SEIZE, child, 0L, (long)OPTIONS) ||
	    write(gate[1], &go, 1) != 1)
		return -1;
	close(gate[0]);
	close(gate[1]);
	return child;
}

static struct paused_call *find_paused(struct tracer *tracer, pid_t thread)
{
	for (size_t i = 0; i < tracer->nr_paused; i++)
		if (tracer->paused[i].thread == thread)
			return &tracer->paused[i];
	return NULL;
}

static void forget(struct paused_call *paused)
{
	if (!paused)
		return;
	free(paused->path);
	*paused = (struct paused_call){};
}

static bool get_info(pid_t thread, struct __ptrace_syscall_info *info, int stop)
{
	return ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof(*info), info) >
		       0 &&
	       info->op == stop;
}

/* Returns whether to pause again as the call returns. */
static bool on_entry(struct tracer *tracer, pid_t thread)
{
	struct __ptrace_syscall_info info;
	struct paused_call *paused;

	if (!get_info(thread, &info, PTRACE_SYSCALL_INFO_SECCOMP))
		return false;
	forget(find_paused(tracer, thread));
	paused = find_paused(tracer, 0) ?:
			 ARRAY_PUSH(&tracer->paused, &tracer->nr_paused);
	paused->thread = thread;
	paused->row = info.seccomp.ret_data;
	memcpy(paused->args, info.seccomp.args, sizeof(paused->args));
	if (syscalls_enter(tracer, paused))
		return true;
	forget(paused);
	return false;
}

static void on_return(struct tracer *tracer, pid_t thread)
{
	struct paused_call *paused = find_paused(tracer, thread);
	struct __ptrace_syscall_info info;

	if (paused && get_info(thread, &info, PTRACE_SYSCALL_INFO_EXIT))
		syscalls_return(tracer, paused, info.exit.rval);
	forget(paused);
}

void tracer_handle(struct tracer *tracer, pid_t thread, int status)
{
	int event = status >> 16, signal = WSTOPSIG(status);
	int resume = PTRACE_CONT;
	long deliver = 0;

	if (!WIFSTOPPED(status)) {
		forget(find_paused(tracer, thread));
		return;
	}
	if (event == PTRACE_EVENT_SECCOMP)
		resume = on_entry(tracer, thread) ? PTRACE_SYSCALL :
						    PTRACE_CONT;
	else if (signal == SYSCALL_STOP)
		on_return(tracer, thread);
	else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		resume = PTRACE_LISTEN; /* job control: it stays stopped */
	else if (!event)
		deliver = signal;
	ptrace(resume, thread, 0L, deliver);
}

void tracer_free(struct tracer *tracer)
{
	for (size_t i = 0; i < tracer->nr_paused; i++)
		forget(&tracer->paused[i]);
	free(tracer->paused);
	tracer->paused = NULL;
	tracer->nr_paused = 0;
}

static int open_process_of(pid_t thread)
{
	int fd = (int)syscall(SYS_pidfd_open, thread, 0);
	char path[32], *status;
	const char *line;

	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%d/status", thread);
	if (read_file(path, MIB, &status, NULL))
		return -1;
	line = strstr(status, "\nTgid:");
	if (line)
		fd = (int)syscall(SYS_pidfd_open,
				  strtol(line + strlen("\nTgid:"), NULL, 10),
				  0);
	free(status);
	return fd;
}

/*
 * It borrows the workload's own descriptor: to open and close the file would
 * set off the writeback that ext4 and XFS do on a close.
 */
void tracer_write_back(const struct effect *effect)
{
	int process = open_process_of(effect->thread), fd;

	if (process < 0)
		return;
	fd = (int)syscall(SYS_pidfd_getfd, process, effect->written_fd, 0);
	if (fd >= 0) {
		sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE_AND_WAIT);
		close(fd);
	}
	close(process);
}
