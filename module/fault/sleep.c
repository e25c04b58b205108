// SPDX-License-Identifier: GPL-2.0-only
/*
 * A handler or a stop can only run once a call has left the kernel, and the call
 * is then made again. So its place in the parking outlives it.
 */
#include <linux/completion.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <asm/syscall.h>

#include "fault/sleep.h"
#include "memory.h"
#include "observe/stats.h"

/* The registers that a restart has as they were, and a call after a longjmp seldom. */
struct origin {
	unsigned long ip, sp, args[6];
};

/**
 * struct sleeper - one call
 * @parked: its place
 * @op: a copy of the operation
 * @resumed: the wait is over
 * @err: how it ended
 * @thread: the caller
 * @origin: the caller's registers, while it is away
 * @link: in the device's list, while the caller is away
 */
struct sleeper {
	struct fickle_parked parked;
	struct fickle_op op;
	struct completion resumed;
	int err;
	struct pid *thread;
	struct origin origin;
	struct list_head link;
};

static void resume(struct fickle_parked *parked, int err)
{
	struct sleeper *sleeper = container_of(parked, struct sleeper, parked);

	sleeper->err = err;
	complete(&sleeper->resumed);
}

static void sleeper_free(struct sleeper *sleeper)
{
	put_pid(sleeper->thread);
	kfree(sleeper);
}

static struct origin current_origin(void)
{
	struct pt_regs *regs = task_pt_regs(current);
	struct origin origin = { instruction_pointer(regs),
				 user_stack_pointer(regs) };

	syscall_get_arguments(current, regs, origin.args);
	return origin;
}

static bool ends_a_call(int signal)
{
	struct sigaction *action = &current->sighand->action[signal - 1].sa;

	if (sigismember(&current->blocked, signal) ||
	    !(sigismember(&current->pending.signal, signal) ||
	      sigismember(&current->signal->shared_pending.signal, signal)))
		return false;
	if (action->sa_handler == SIG_DFL)
		return !sig_kernel_stop(signal) && !sig_kernel_ignore(signal);
	return action->sa_handler != SIG_IGN &&
	       !(action->sa_flags & SA_RESTART);
}

/* Without a signal it is io_uring that interrupts, and it ends its requests for that. */
static bool will_restart(void)
{
	bool ends = !task_sigpending(current) || current->flags & PF_IO_WORKER;
	int signal;

	spin_lock_irq(&current->sighand->siglock);
	for (signal = 1; signal <= _NSIG && !ends; signal++)
		ends = ends_a_call(signal);
	spin_unlock_irq(&current->sighand->siglock);
	return !ends;
}

static int sleeper_wait(struct fickle_device *dev, struct sleeper *sleeper)
{
	int err = wait_for_completion_interruptible(&sleeper->resumed);

	if (err && will_restart()) {
		sleeper->origin = current_origin();
		spin_lock(&dev->lock);
		list_add(&sleeper->link, &dev->parking.restarting);
		spin_unlock(&dev->lock);
		return err;
	}
	if (err && !fickle_unpark(dev, &sleeper->parked)) {
		wait_for_completion(&sleeper->resumed);
		err = 0;
	}
	err = err ?: sleeper->err;
	sleeper_free(sleeper);
	return err;
}

int fickle_sleep(struct fickle_device *dev, const struct fickle_op *op,
		 const struct fickle_fault *fault)
{
	struct sleeper *sleeper =
		kzalloc(sizeof(*sleeper), FICKLE_GFP | __GFP_ACCOUNT);
	int err;

	if (!sleeper) {
		fickle_starved(dev, fickle_memory_why(-ENOMEM));
		return -ENOMEM;
	}
	sleeper->op = *op;
	sleeper->thread = get_pid(task_pid(current));
	init_completion(&sleeper->resumed);
	fickle_parked_init(&sleeper->parked, &sleeper->op, fault);
	sleeper->parked.resume = resume;
	err = fickle_park(dev, &sleeper->parked);
	if (!err)
		return sleeper_wait(dev, sleeper);
	sleeper_free(sleeper);
	return err;
}

/* Takes one that the current thread left, or whose thread has gone. */
static struct sleeper *take_left(struct fickle_device *dev)
{
	struct sleeper *sleeper, *found = NULL;

	spin_lock(&dev->lock);
	list_for_each_entry(sleeper, &dev->parking.restarting, link) {
		if (sleeper->thread == task_pid(current) ||
		    !pid_has_task(sleeper->thread, PIDTYPE_PID)) {
			list_del(&sleeper->link);
			found = sleeper;
			break;
		}
	}
	spin_unlock(&dev->lock);
	return found;
}

static void abandon(struct fickle_device *dev, struct sleeper *sleeper)
{
	if (!fickle_unpark(dev, &sleeper->parked))
		wait_for_completion(&sleeper->resumed);
	sleeper_free(sleeper);
}

static bool is_restart(const struct sleeper *sleeper,
		       const struct fickle_op *op)
{
	struct origin now = current_origin();

	return sleeper->thread == task_pid(current) &&
	       sleeper->op.type == op->type && sleeper->op.io == op->io &&
	       sleeper->op.length == op->length &&
	       !memcmp(&sleeper->origin, &now, sizeof(now));
}

bool __fickle_sleep_again(struct fickle_device *dev, struct fickle_op *op,
			  int *err)
{
	struct sleeper *sleeper;

	while ((sleeper = take_left(dev))) {
		if (is_restart(sleeper, op)) {
			op->rule = sleeper->op.rule;
			*err = sleeper_wait(dev, sleeper);
			return true;
		}
		abandon(dev, sleeper);
	}
	return false;
}

void fickle_sleepers_reap(struct fickle_device *dev)
{
	struct sleeper *sleeper;

	while ((sleeper = take_left(dev)))
		abandon(dev, sleeper);
}

void fickle_sleepers_exit(struct fickle_device *dev)
{
	struct sleeper *sleeper, *next;

	list_for_each_entry_safe(sleeper, next, &dev->parking.restarting, link)
		sleeper_free(sleeper);
}
