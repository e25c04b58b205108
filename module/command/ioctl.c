// SPDX-License-Identifier: GPL-2.0-only
/* The ioctl interface: a parked command sleeps in the caller. */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "command/command.h"

static int sleep_until_resumed(struct fickle_call *call,
			       struct fickle_parked_call *pending)
{
	int err = fickle_park_sleep(pending->dev, &pending->parked,
				    TASK_INTERRUPTIBLE);

	/*
	 * A restart would take a data command past the rule that parked it. It
	 * only gives a wait a new deadline, but a handler's signal must not do so.
	 */
	if (err == -ERESTARTSYS)
		err = pending->parked.op && task_sigpending(current) ?
			      -EINTR :
			      -ERESTARTNOHAND;
	call->why = pending->parked.refusal;
	return fickle_call_finish(pending, err);
}

long fickle_ioctl(struct file *file, unsigned int op, unsigned long arg)
{
	const struct fickle_cmd __user *envelope = (void __user *)arg;
	struct fickle_call call = {
		.file = file,
		.op = op,
		.inline_user = envelope + 1,
		.park = sleep_until_resumed,
	};

	/* Others' ioctls, such as a terminal's, have no envelope to read. */
	if (fickle_command_exists(op) &&
	    copy_from_user(&call.envelope, envelope, sizeof(*envelope)))
		return -EFAULT;
	return fickle_command_run(&call);
}
