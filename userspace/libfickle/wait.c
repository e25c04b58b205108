// SPDX-License-Identifier: MIT
/* Waits of any length, from commands that have a deadline. */
#include <errno.h>
#include <time.h>

#include "private.h"

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static int wait_until(struct fickle_dev *dev, struct fickle_wait *args,
		      int timeout_ms)
{
	int64_t end = timeout_ms < 0 ? INT64_MAX :
				       now_ns() + timeout_ms * 1000000LL;
	int64_t left = end - now_ns();
	int err;

	do {
		/* The condition is tested before the shortest deadline too. */
		args->time_ns = left > 0 ? left : 1;
		if (args->time_ns > FICKLE_MAX_TIME_NS)
			args->time_ns = FICKLE_MAX_TIME_NS;
		err = fickle_control(dev, FICKLE_CMD_WAIT, args, sizeof(*args));
		left = end - now_ns();
	} while (err == -EINTR || (err == -ETIMEDOUT && left > 0));
	if (err == -ETIMEDOUT)
		return libfickle_fail(ETIMEDOUT, "the wait timed out");
	if (err == -ENOENT)
		return libfickle_fail(ENOENT, "there is no such rule");
	return err;
}

int fickle_wait_for(struct fickle_dev *dev, enum fickle_stat stat, uint64_t min,
		    uint64_t max, int timeout_ms)
{
	struct fickle_wait args = { .stat = stat, .min = min, .max = max };

	return wait_until(dev, &args, timeout_ms);
}

int fickle_wait_hits(struct fickle_dev *dev, unsigned int rule, uint64_t hits,
		     int timeout_ms)
{
	struct fickle_wait args = {
		.stat = FICKLE_STAT_HITS,
		.rule = rule,
		.min = hits,
		.max = UINT64_MAX,
	};

	return wait_until(dev, &args, timeout_ms);
}
