/* SPDX-License-Identifier: GPL-2.0-only */
/* A workload as a shell script that needs only stock tools. */
#ifndef KERNEL_FS_SCRIPT_H
#define KERNEL_FS_SCRIPT_H

#include "kernel/interpreter.h"

uint64_t fs_disk_size(const struct subject *subject);

/*
 * Returns a new string. With @cut, the script goes on with a copy of the disk as the
 * workload left it. It ends with @command, in the work folder.
 */
char *fs_script(const struct subject *subject, const struct workload *workload,
		bool cut, const char *command);

#endif
