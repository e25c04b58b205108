/* SPDX-License-Identifier: GPL-2.0-only */
/* A command in progress, and how to refuse it. */
#ifndef FICKLE_CALL_H
#define FICKLE_CALL_H

#include <linux/fickle.h>
#include <linux/fs.h>

#include "core/device.h"
#include "memory.h"

struct io_uring_cmd;

/**
 * struct fickle_handle - starts the private data of a file that takes commands
 * @dev: a reference to the device; NULL on the control node
 * @why: the reason for the last refusal, a string constant
 */
struct fickle_handle {
	struct fickle_device *dev;
	const char *why;
};

/**
 * struct fickle_parked_call - a command that goes on after it was issued
 * @parked: filled in by the handler, but for @file and @resume
 * @dev: set by fickle_call_park(); the command holds a reference until it ends
 * @finish: runs once the wait is over or could not begin, with the outcome. It
 *	may sleep briefly, but not touch user addresses. It frees this struct and
 *	returns the command's result.
 * @attempt: optional, for a @finish that may have to wait for other operations.
 *	An interface that must not wait calls it first, if the outcome is 0. It
 *	does the work and returns true, or false if that cannot be done at once.
 * @private: the interface's own
 */
struct fickle_parked_call {
	struct fickle_parked parked;
	struct fickle_device *dev;
	int (*finish)(struct fickle_parked_call *pending, int err);
	bool (*attempt)(struct fickle_parked_call *pending);
	void *private;
};

/**
 * struct fickle_call - a command while it is being issued
 * @file: the descriptor; NULL when the module makes its default devices
 * @op: FICKLE_CMD_*
 * @envelope: the interface's copy
 * @inline_user: by ioctl, what follows the envelope
 * @inline_kernel: by io_uring, likewise; NULL if the SQE has no room
 * @park: the interface's way to wait. It returns what fickle_call_finish() does, or
 *	-EIOCBQUEUED if that is to come.
 * @uring: the request, or NULL for an ioctl
 * @issue_flags: io_uring's
 * @dev: for the handler: the device that the command names, or the descriptor's
 * @args: for the handler: the kernel's copy of the argument struct
 * @args_size: its size
 * @why: set by fickle_refuse()
 * @rule: set by a data command: the rule that fired on it
 */
struct fickle_call {
	struct file *file;
	u32 op;
	struct fickle_cmd envelope;
	const void __user *inline_user;
	const void *inline_kernel;
	int (*park)(struct fickle_call *call,
		    struct fickle_parked_call *pending);
	struct io_uring_cmd *uring;
	unsigned int issue_flags;

	struct fickle_device *dev;
	void *args;
	u32 args_size;
	const char *why;
	u32 rule;
};

/* Returns @err, and keeps the constant @why for FICKLE_CMD_WHY. */
static inline int fickle_refuse(struct fickle_call *call, int err,
				const char *why)
{
	call->why = why;
	return err;
}

/* Passes on @ret, naming the cause if it is -ENOSPC or -ENOMEM. */
static inline int fickle_memory_refusal(struct fickle_call *call, int ret)
{
	if (ret == -ENOSPC || ret == -ENOMEM)
		call->why = fickle_memory_why(ret);
	return ret;
}

#endif
