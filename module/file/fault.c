// SPDX-License-Identifier: GPL-2.0-only
/* Gives an operation that a task is waiting for the fault that a rule asks. */
#include <linux/completion.h>

#include "file/file.h"

struct sleeper {
	struct fickle_parked parked;
	struct completion resumed;
	int err;
};

static void sleeper_resume(struct fickle_parked *parked, int err)
{
	struct sleeper *sleeper = container_of(parked, struct sleeper, parked);

	sleeper->err = err;
	complete(&sleeper->resumed);
}

/*
 * Unlike fickle_park_sleep(), this parks before it drops the lock, so that no
 * cut can miss it. As on a regular file, only a fatal signal ends the wait.
 */
static int sleep_parked(struct fickle_opener *opener, struct fickle_op *op,
			const struct fickle_fault *fault)
{
	struct fickle_file *file = opener->file;
	struct sleeper sleeper = {};
	int err;

	init_completion(&sleeper.resumed);
	fickle_parked_init(&sleeper.parked, op, fault);
	sleeper.parked.resume = sleeper_resume;
	err = fickle_park(&file->dev, &sleeper.parked);
	if (err)
		return err;

	fickle_file_unlock(file);
	if (wait_for_completion_killable(&sleeper.resumed)) {
		if (fickle_unpark(&file->dev, &sleeper.parked))
			sleeper.err = -EINTR;
		else
			wait_for_completion(&sleeper.resumed);
	}
	fickle_file_lock(file);

	/* From the store EAGAIN means that the call is to be made again. */
	if (sleeper.err == -EAGAIN &&
	    FICKLE_OP_BIT(op->type) & FICKLE_STORE_OPS)
		sleeper.err = -EIO;
	return fickle_opener_check(opener) ?: sleeper.err;
}

/*
 * Returns 0 to go on, or the error to fail with. @fault is zeroed if no rule
 * fired; a short count, or the stored part of a failed write, is the caller's.
 */
int fickle_file_apply_rules(struct fickle_opener *opener, struct fickle_op *op,
			    struct fickle_fault *fault)
{
	struct fickle_file *file = opener->file;
	int fired;

	*fault = (struct fickle_fault){};
	fired = fickle_rules_check(&file->dev, op, !(op->io & FICKLE_IO_NOWAIT),
				   fault);
	if (fired <= 0)
		return fired;

	switch (fault->action) {
	case FICKLE_ACTION_ERRNO:
		return -(int)fault->error;
	case FICKLE_ACTION_DELAY:
	case FICKLE_ACTION_HOLD:
		return sleep_parked(opener, op, fault);
	case FICKLE_ACTION_CUT:
		fickle_file_cut_locked(file, fault->keep, fault->seed);
		return -EIO;
	default:
		return 0;
	}
}
