/* SPDX-License-Identifier: GPL-2.0-only */
/* The operations on files. They run in the current folder, and write their own trace. */
#ifndef KERNEL_FS_OPS_H
#define KERNEL_FS_OPS_H

#include <fickle.h>

#include "check/model/tree.h"
#include "kernel/workload.h"
#include "trace/trace.h"

/* What every workload starts from, synced. */
#define FS_SETUP "mkdir d; write a 0 8192; write a 8192 1000; write d/a 0 4096"
/* The operand for the file that is held open. It may have no name. */
#define FS_HELD "/dev/fd/9"

extern const struct language fs_language;

struct fs_run {
	const struct tree *start;
	struct fickle_dev *disk; /* NULL: no write can be made to fail */

	/* Set by fs_run(). It stops at the first error of the disk or the kernel. */
	struct trace trace;
	size_t done; /* operations that ended before that */
	int error;
	/* Before each operation, and after the last: calls, and log entries. */
	size_t calls[MAX_OPS + 2], entries[MAX_OPS + 2];
	size_t begun;
};

/* It leaves the held file open, as a cut would find it, until fs_run_end(). */
void fs_run(struct fs_run *run, const struct workload *workload);
void fs_run_end(void);

#endif
