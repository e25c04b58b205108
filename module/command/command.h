/* SPDX-License-Identifier: GPL-2.0-only */
/* The one command table, and its two interfaces: ioctl and io_uring. */
#ifndef FICKLE_COMMAND_H
#define FICKLE_COMMAND_H

#include "core/call.h"

struct io_comp_batch;

/* For the interfaces. */
bool fickle_command_exists(u32 op);
int fickle_command_run(struct fickle_call *call);
int fickle_call_finish(struct fickle_parked_call *pending, int err);

/* For handlers, which return what these return. */
int fickle_call_park(struct fickle_call *call,
		     struct fickle_parked_call *pending);
int fickle_call_reply(struct fickle_call *call);
/* @get finds the first item from *@cursor on, and moves the cursor past it. */
int fickle_call_list(struct fickle_call *call, size_t item_size,
		     bool (*get)(struct fickle_device *dev, u64 *cursor,
				 void *item));

/* For each step of a long command: -EINTR if the task is being killed. */
int fickle_call_yield(void);

/* The interfaces. */
long fickle_ioctl(struct file *file, unsigned int op, unsigned long arg);
int fickle_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags);
int fickle_uring_iopoll(struct io_uring_cmd *cmd, struct io_comp_batch *batch,
			unsigned int poll_flags);

#define FICKLE_URING_FOPS \
	.uring_cmd = fickle_uring_cmd, .uring_cmd_iopoll = fickle_uring_iopoll

#define FICKLE_COMMAND_FOPS                                               \
	.unlocked_ioctl = fickle_ioctl, .compat_ioctl = compat_ptr_ioctl, \
	FICKLE_URING_FOPS

#endif
