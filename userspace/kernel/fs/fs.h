/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A workload runs once on a disk that logs its writes, and yields a trace. Each
 * state that a cut could have left is then built from the log, mounted, and
 * held against the model of that trace.
 */
#ifndef KERNEL_FS_FS_H
#define KERNEL_FS_FS_H

#include <fickle.h>

#include "check/model/tree.h"
#include "kernel/interpreter.h"
#include "trace/trace.h"

/* What every workload starts from, synced. */
#define FS_SETUP "mkdir d; write a 0 8192; write a 8192 1000; write d/a 0 4096"
/* Its position for op_byte(). An overwrite with the same bytes could be lost unseen. */
#define FS_SETUP_POSITION MAX_OPS
/* The operand for the file that is held open. It may have no name. */
#define FS_HELD "/dev/fd/9"

extern const struct interpreter fs_interpreter;
extern const struct language fs_language;

/* step.c: a run of a workload in the current folder. */
struct fs_run {
	const struct tree *start;
	struct fickle_dev *disk; /* NULL: no write can be made to fail */
	size_t position; /* of the first operation */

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

/* cuts.c: what a disk holds after a power cut, as parts of its log. */
#define DISK_UNIT 4096

/* What becomes of the writes that are not yet durable. Any other number is a seed. */
#define KEEP_NONE 0
#define KEEP_ALL 1

/*
 * The power goes as entry @cut of the @count, which is a flush, is submitted;
 * or at the end, if @cut is @count. Returns a new array of struct fickle_log_range,
 * in the order in which they apply.
 */
GArray *cut_ranges(const struct fickle_log_entry *entries, size_t count,
		   size_t cut, uint64_t keep);

/* script.c: a workload as a shell script that needs only stock tools. */
uint64_t fs_disk_size(const struct subject *subject);

/* After the workload, the script goes on with a disk that has kept or lost what was not flushed. */
enum script_cut { NO_CUT, CUT_KEEPING, CUT_LOSING };

/*
 * Returns a new string, which ends with @command in the work folder. If there is a
 * @failed write, its sectors go bad at the "fail".
 */
char *fs_script(const struct subject *subject, const struct workload *workload,
		const struct fickle_log_entry *failed, enum script_cut cut,
		const char *command);

#endif
