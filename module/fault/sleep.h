/* SPDX-License-Identifier: GPL-2.0-only */
/* A read, write or accept that a rule holds or delays, through its restarts. */
#ifndef FICKLE_SLEEP_H
#define FICKLE_SLEEP_H

#include "core/device.h"

/*
 * Sleeps for the delay or hold that @fault asks of @op. Returns as
 * fickle_park_sleep() does. If a signal is going to restart the call, @op stays
 * parked meanwhile, with its id and its deadline.
 */
int fickle_sleep(struct fickle_device *dev, const struct fickle_op *op,
		 const struct fickle_fault *fault);

bool __fickle_sleep_again(struct fickle_device *dev, struct fickle_op *op,
			  int *err);

/*
 * Comes before the rules. If @op is such a restart, it goes back to sleep, sets
 * *@err and returns true: the rules have seen it already. Any other call
 * shows that the thread is not coming back.
 */
static inline bool fickle_sleep_again(struct fickle_device *dev,
				      struct fickle_op *op, int *err)
{
	return unlikely(!list_empty(&dev->parking.restarting)) &&
	       __fickle_sleep_again(dev, op, err);
}

/* At a close: unparks the calls that this thread, or one that has ended, left. */
void fickle_sleepers_reap(struct fickle_device *dev);

/* At the last reference: frees the calls that never came back. */
void fickle_sleepers_exit(struct fickle_device *dev);

#endif
