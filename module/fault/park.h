/* SPDX-License-Identifier: GPL-2.0-only */
/* Operations and commands that wait: for a time, a release or a statistic. */
#ifndef FICKLE_PARK_H
#define FICKLE_PARK_H

#include <linux/hrtimer.h>
#include <linux/list.h>
#include <linux/workqueue.h>

#include "core/op.h"

struct completion;
struct fickle_device;
struct fickle_fault;
struct file;

enum fickle_park_kind {
	FICKLE_PARK_HELD,
	FICKLE_PARK_DELAYED,
	FICKLE_PARK_WAITING,
	FICKLE_PARK_KINDS,
};

/**
 * struct fickle_parked - one thing that waits
 * @kind: what for
 * @time_ns: the delay, or the time until it gets -ETIMEDOUT
 * @op: the operation, which must outlive the wait; NULL for FICKLE_CMD_WAIT
 * @file: a command's descriptor, or NULL; only compared
 * @cancel_id: a command's, or 0
 * @resume: called exactly once, possibly before fickle_park() returns, with 0
 *	to go on or with a negative errno. For an operation it runs in any task
 *	and may sleep briefly; for FICKLE_PARK_WAITING it must not sleep.
 * @satisfied: for FICKLE_PARK_WAITING, under dev->lock: 1 to go on, 0 to wait
 *	longer, or a negative errno
 * @refusal: set by fickle_park(): the limit that it met, or NULL
 * @id: private
 * @deadline: private
 * @outcome: private
 * @sleeper: private
 * @by_age: private
 * @by_deadline: private; whoever takes it off this list resumes it
 */
struct fickle_parked {
	enum fickle_park_kind kind;
	u64 time_ns;
	struct fickle_op *op;
	struct file *file;
	u64 cancel_id;
	void (*resume)(struct fickle_parked *parked, int err);
	int (*satisfied)(struct fickle_parked *parked);
	const char *refusal;

	u64 id;
	ktime_t deadline;
	int outcome;
	struct completion *sleeper;
	struct list_head by_age;
	struct list_head by_deadline;
};

/* Under the device's lock. One timer serves the earliest deadline. */
struct fickle_parking {
	struct list_head by_age[FICKLE_PARK_KINDS];
	struct list_head by_deadline;
	unsigned int count[FICKLE_PARK_KINDS];
	u64 last_held_id;
	/* Where the last listing of held operations stopped, or NULL. */
	struct fickle_parked *listed;
	/* Calls that a signal has sent away for a moment: see sleep.h. */
	struct list_head restarting;
	struct hrtimer timer;
	struct work_struct expire;
};

/* Prepares @parked for the delay or hold that @fault asks of @op. */
void fickle_parked_init(struct fickle_parked *parked, struct fickle_op *op,
			const struct fickle_fault *fault);

/*
 * Returns 0 if @parked->resume will be called. Otherwise it will not: -ENODEV,
 * or -ENOSPC at a limit. The caller keeps a reference to @dev. Does not sleep.
 */
int fickle_park(struct fickle_device *dev, struct fickle_parked *parked);

/*
 * Parks the calling task in @state, TASK_INTERRUPTIBLE or TASK_KILLABLE. Returns
 * what would be passed to resume, an error of fickle_park(), or -ERESTARTSYS.
 */
int fickle_park_sleep(struct fickle_device *dev, struct fickle_parked *parked,
		      unsigned int state);

/* Under dev->lock, after fickle_park() was called. */
static inline bool fickle_is_parked(const struct fickle_parked *parked)
{
	return !list_empty(&parked->by_deadline);
}

/* Takes @parked back unresumed. False if it has been or is being resumed. */
bool fickle_unpark(struct fickle_device *dev, struct fickle_parked *parked);

/*
 * Resumes with @err, oldest first, all that is parked now, is of one of @kinds
 * (a bit for each) and is accepted by @match. That runs under dev->lock; NULL
 * accepts all. Returns how many.
 */
int fickle_resume(struct fickle_device *dev, unsigned int kinds,
		  bool (*match)(const struct fickle_parked *parked,
				const void *data),
		  const void *data, int err);

/* Resumes the waits that are satisfied. Does not sleep. */
void fickle_waits_check(struct fickle_device *dev);

#define FICKLE_PARK_IO (BIT(FICKLE_PARK_HELD) | BIT(FICKLE_PARK_DELAYED))
#define FICKLE_PARK_ANY (BIT(FICKLE_PARK_KINDS) - 1)

bool fickle_held_get(struct fickle_device *dev, u64 *cursor, void *item);
void fickle_parking_init(struct fickle_parking *parking);
/* Fails all that is parked on a device that is no longer live. */
void fickle_parking_close(struct fickle_device *dev);
int fickle_park_init(void);
void fickle_park_exit(void);

#endif
