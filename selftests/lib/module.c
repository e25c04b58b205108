// SPDX-License-Identifier: GPL-2.0-only
/* The module as a whole. */
#include <dirent.h>
#include <fcntl.h>
#include <fickle.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "contract_output.h"
#include "module.h"
#include "util/clock.h"

uint64_t module_memory_used(void)
{
	int control = fickle_control_open();
	struct fickle_api api = {};

	if (fickle_command(control, FICKLE_CMD_API, &api, sizeof(api)))
		abort();
	close(control);
	return api.memory_used;
}

bool module_memory_returns_to(uint64_t used)
{
	uint64_t end = clock_now() + 60 * NSEC_PER_SEC;

	/* A worker tears rings down, and no event tells when that is over. */
	while (module_memory_used() > used && clock_now() < end)
		sched_yield();
	return module_memory_used() <= used;
}

int knob_set(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), result;
	va_list args;

	if (fd < 0)
		return -errno;
	va_start(args, format);
	result = contract_errno(vdprintf(fd, format, args));
	va_end(args);
	close(fd);
	return result < 0 ? result : 0;
}

int module_limit_memory(unsigned int mib)
{
	return knob_set("/sys/module/fickle/parameters/max_memory_mb", "%u",
			mib);
}

int allocations_fail(unsigned int percent)
{
#define FAILSLAB "/sys/kernel/debug/failslab/"
	return knob_set(FAILSLAB "verbose", "0")		 ?:
		       knob_set(FAILSLAB "task-filter", "Y")	 ?:
		       knob_set(FAILSLAB "ignore-gfp-wait", "N") ?:
		       knob_set(FAILSLAB "times", "-1")		 ?:
		       knob_set(FAILSLAB "probability", "%u", percent);
}

static int fail_nth = -1;

void allocation_fail(unsigned int nth)
{
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	if (dprintf(fail_nth, "%u", nth) < 0)
		abort();
}

/* The count is back at 0 if it has. One that is still to come may strike these calls. */
bool allocation_failed(void)
{
	char left[16];
	bool failed = pread(fail_nth, left, sizeof(left), 0) > 0 &&
		      *left == '0';

	if (write(fail_nth, "0", 1) < 0 && errno != EFAULT)
		abort();
	close(fail_nth);
	return failed;
}

void allocations_recover(void)
{
	DIR *folder = opendir(FICKLE_DEVICE_DIR);
	struct dirent *node;

	allocations_fail(0);
	while (folder && (node = readdir(folder))) {
		int fd = openat(dirfd(folder), node->d_name, O_RDONLY);

		if (fd >= 0)
			close(fd);
		else if (errno == ENODEV || errno == ENXIO)
			unlinkat(dirfd(folder), node->d_name, 0);
	}
	if (folder)
		closedir(folder);
}

int module_load(void)
{
	int fd = open(getenv("FICKLE_MODULE") ?: "", O_RDONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	err = contract_errno(syscall(SYS_finit_module, fd, "", 0));
	close(fd);
	return err;
}

int module_unload(void)
{
	return contract_errno(syscall(SYS_delete_module, "fickle", O_NONBLOCK));
}
