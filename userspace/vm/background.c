// SPDX-License-Identifier: GPL-2.0-only
/* Several VMs at once: each is followed by a child process of its own. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/message.h"
#include "vm/vm.h"

void vm_start(struct vm *vm, const struct vm_spec *spec)
{
	struct vm_spec own = *spec;
	pid_t parent = getpid();
	int ends[2];

	fflush(NULL);
	if (pipe2(ends, O_CLOEXEC))
		die(STATUS_INCONCLUSIVE, "cannot make a pipe: %m");
	*vm = (struct vm){ .pid = fork(), .fd = ends[0] };
	if (vm->pid < 0)
		die(STATUS_INCONCLUSIVE, "cannot start a VM: %m");
	if (vm->pid) {
		close(ends[1]);
		return;
	}

	signal(SIGTERM, SIG_DFL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(1);
	own.no_stdin = true;
	vm->result = vm_run(&own);
	_exit(write_all(ends[1], &vm->result, sizeof(vm->result)) != 0);
}

static void collect(struct vm *vm)
{
	ssize_t size = sizeof(vm->result);

	if (TEMP_FAILURE_RETRY(read(vm->fd, &vm->result, size)) != size)
		vm->result = (struct vm_result){ .end = VM_DIED };
	close(vm->fd);
	TEMP_FAILURE_RETRY(waitpid(vm->pid, NULL, 0));
	vm->pid = 0;
}

struct vm *vm_wait(struct vm *vms, size_t count)
{
	struct pollfd *watched = xcalloc(count + 1, sizeof(*watched));
	struct vm *ended = NULL;
	bool running = false;

	for (size_t i = 0; i < count; i++) {
		watched[i].fd = vms[i].pid ? vms[i].fd : -1;
		watched[i].events = POLLIN;
		running |= vms[i].pid != 0;
	}
	while (running && !ended) {
		if (poll(watched, count, -1) < 0)
			continue;
		for (size_t i = 0; i < count && !ended; i++)
			if (watched[i].revents)
				ended = &vms[i];
	}
	free(watched);
	if (ended)
		collect(ended);
	return ended;
}

void vm_stop(struct vm *vm)
{
	if (!vm->pid)
		return;
	kill(vm->pid, SIGTERM);
	collect(vm);
}
