// SPDX-License-Identifier: GPL-2.0-only
/* Moves bytes between a caller's buffer and a stream's queue. */
#include <linux/sched/signal.h>

#include "../memory.h"
#include "../stats.h"
#include "transfer.h"

/*
 * A missing page must not cause a short count that nobody asked for, so a copy
 * starts again. After this many tries, any progress will do.
 */
#define PATIENCE 8

int fickle_stream_reserve(struct fickle_stream *s, struct fickle_queue *queue,
			  size_t bytes)
{
	int err = fickle_queue_reserve(queue, bytes);

	if (unlikely(err))
		fickle_starved(&s->dev, fickle_memory_why(err));
	return err;
}

/* Returns how much of a copy that stopped at @done of @bytes counts. */
static ssize_t after_fault(struct fickle_transfer *t, size_t done, size_t bytes)
{
	size_t bad;

	if (!user_backed_iter(t->iter))
		return done ?: -EFAULT;
	if (done && t->faults >= PATIENCE)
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

static ssize_t settle(struct fickle_transfer *t, size_t done, size_t bytes)
{
	ssize_t ret = likely(done == bytes) ? done :
					      after_fault(t, done, bytes);

	if (ret > 0) {
		t->left -= ret;
		t->faults = 0;
	}
	return ret;
}

ssize_t fickle_transfer_in(struct fickle_transfer *t,
			   struct fickle_queue *queue, size_t bytes)
{
	ssize_t ret = fickle_stream_reserve(t->s, queue, bytes);

	if (ret)
		return ret;
	ret = settle(t, fickle_queue_stage(queue, t->iter, bytes), bytes);
	if (ret > 0) {
		fickle_queue_commit(queue, ret);
		if (queue == &t->s->input)
			t->news.moved |= FICKLE_READY_IN;
	}
	return ret;
}

ssize_t fickle_transfer_out(struct fickle_transfer *t,
			    struct fickle_queue *queue, size_t bytes)
{
	ssize_t ret;

	ret = settle(t, fickle_queue_peek(queue, t->iter, bytes), bytes);
	if (ret > 0) {
		fickle_queue_consume(queue, ret);
		if (queue == fickle_stream_sink(t->s))
			t->news.moved |= FICKLE_READY_OUT;
	}
	return ret;
}
