// SPDX-License-Identifier: GPL-2.0-only
/* What a transfer does when its buffer has a page that is not present. */
#include <linux/sched/signal.h>

#include "stream/transfer.h"

/*
 * A missing page must not cause a short count that nobody asked for, so a copy
 * starts again. After this many tries, any progress will do.
 */
#define MAX_FAULTS 8

ssize_t fickle_transfer_fault(struct fickle_transfer *t, size_t done,
			      size_t bytes)
{
	size_t bad;

	if (!user_backed_iter(t->iter))
		return done ?: -EFAULT;
	if (done && t->faults >= MAX_FAULTS)
		return done;

	iov_iter_revert(t->iter, done);
	t->faults++;
	fickle_stream_unlock(t->s, &t->news);
	t->news = (struct fickle_news){};
	if (iov_iter_rw(t->iter) == WRITE)
		bad = fault_in_iov_iter_readable(t->iter, bytes);
	else
		bad = fault_in_iov_iter_writeable(t->iter, bytes);
	cond_resched();
	mutex_lock(&t->s->lock);

	if (fatal_signal_pending(current))
		return -EINTR;
	if (bad == bytes)
		return -EFAULT;
	if (bad)
		t->left = bytes - bad;
	return 0;
}
