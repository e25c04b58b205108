// SPDX-License-Identifier: GPL-2.0-only
/* Where in a program the call was made that a rule holds. */
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "loop/server/server.h"
#include "trace/stack.h"
#include "util/proc.h"

static const char *stack_of(pid_t thread)
{
	struct __ptrace_syscall_info info;
	struct unwinder *unwinder;
	const char *stack;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof(info), &info) <= 0)
		return NULL;
	unwinder = unwinder_new(proc_process_of(thread));
	stack = unwind(unwinder, thread, info.instruction_pointer,
		       info.stack_pointer);
	unwinder_free(unwinder);
	return stack;
}

/* A held thread cannot stop. It gets its fault, and stops as its call returns. */
void site_take(struct call_site *site, struct fickle_dev *dev,
	       const struct fickle_held *held)
{
	pid_t thread = (pid_t)held->thread;
	bool traced = !ptrace(PTRACE_SEIZE, thread, 0, 0);
	int status;

	g_free(site->command);
	*site = (struct call_site){ NULL, proc_command(thread), held->rule };
	if (traced)
		ptrace(PTRACE_INTERRUPT, thread, 0, 0);
	fickle_release_held(dev, held->id, 0);
	if (!traced || waitpid(thread, &status, __WALL) != thread ||
	    !WIFSTOPPED(status))
		return;
	site->stack = stack_of(thread);
	/* A signal, such as SIGPIPE, may have stopped it first. */
	ptrace(PTRACE_DETACH, thread, 0, status >> 16 ? 0 : WSTOPSIG(status));
}
