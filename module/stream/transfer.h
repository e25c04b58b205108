/* SPDX-License-Identifier: GPL-2.0-only */
/* Moves bytes between a caller's buffer and a stream's queue. */
#ifndef FICKLE_STREAM_TRANSFER_H
#define FICKLE_STREAM_TRANSFER_H

#include "memory.h"
#include "observe/stats.h"
#include "stream/stream.h"

/**
 * struct fickle_transfer - one caller's progress
 * @s: the stream, whose lock the caller holds
 * @iter: the buffer
 * @left: the most that is still to move; a bad page in the buffer lowers it
 * @faults: copies in a row that met a missing page
 * @news: not yet published
 */
struct fickle_transfer {
	struct fickle_stream *s;
	struct iov_iter *iter;
	size_t left;
	unsigned int faults;
	struct fickle_news news;
};

/* Returns how much of a copy that stopped at @done of @bytes counts. */
ssize_t fickle_transfer_fault(struct fickle_transfer *t, size_t done,
			      size_t bytes);

static inline ssize_t fickle_transfer_count(struct fickle_transfer *t,
					    size_t done, size_t bytes)
{
	ssize_t ret = likely(done == bytes) ?
			      done :
			      fickle_transfer_fault(t, done, bytes);

	if (ret > 0) {
		t->left -= ret;
		t->faults = 0;
	}
	return ret;
}

/*
 * These move @bytes, which is not 0, or return an errno. If the buffer's pages
 * are missing they drop the lock, fetch the pages and return 0: the caller must
 * look at the stream again. Less is moved only if pages keep vanishing.
 */
static __always_inline ssize_t fickle_transfer_in(struct fickle_transfer *t,
						  struct fickle_queue *queue,
						  size_t bytes)
{
	ssize_t ret = fickle_queue_reserve(queue, bytes);

	if (unlikely(ret)) {
		fickle_starved(&t->s->dev, fickle_memory_why(ret));
		return ret;
	}
	ret = fickle_transfer_count(
		t, fickle_queue_stage(queue, t->iter, bytes), bytes);
	if (ret > 0) {
		fickle_queue_commit(queue, ret);
		if (queue == &t->s->input)
			t->news.moved |= FICKLE_READY_IN;
	}
	return ret;
}

static __always_inline ssize_t fickle_transfer_out(struct fickle_transfer *t,
						   struct fickle_queue *queue,
						   size_t bytes)
{
	ssize_t ret;

	ret = fickle_transfer_count(t, fickle_queue_peek(queue, t->iter, bytes),
				    bytes);
	if (ret > 0) {
		fickle_queue_consume(queue, ret);
		if (queue == fickle_stream_sink(t->s))
			t->news.moved |= FICKLE_READY_OUT;
	}
	return ret;
}

#endif
