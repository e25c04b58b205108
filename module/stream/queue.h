/* SPDX-License-Identifier: GPL-2.0-only */
/* A queue of bytes whose copies never wait for a page fault. */
#ifndef FICKLE_STREAM_QUEUE_H
#define FICKLE_STREAM_QUEUE_H

#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

/* An empty queue keeps a ring up to this size, to spare the next write. */
#define FICKLE_LARGEST_IDLE_RING SZ_256K

/* A ring that grows on demand. It starts zeroed, and its user locks it. */
struct fickle_queue {
	char *ring;
	u32 size; /* 0 or a power of two */
	u32 head;
	u32 used;
};

int fickle_queue_grow(struct fickle_queue *queue, size_t bytes);

/* Empties the queue and returns its memory. */
void fickle_queue_clear(struct fickle_queue *queue);

/* Makes room for @bytes more, or returns -ENOSPC or -ENOMEM. */
static inline int fickle_queue_reserve(struct fickle_queue *queue, size_t bytes)
{
	if (likely(queue->used + bytes <= queue->size))
		return 0;
	return fickle_queue_grow(queue, bytes);
}

/* How much of @bytes at @at lies before the ring wraps. */
static inline size_t fickle_queue_span(const struct fickle_queue *queue, u32 at,
				       size_t bytes)
{
	return min_t(size_t, bytes, queue->size - at);
}

/*
 * These two return how much they copied, which is less than @bytes at a page
 * that is not present. The queue stays as it was until it is told what counts.
 * The span keeps each copy within the ring, so they need no check by the slab.
 */
static inline size_t fickle_queue_stage(struct fickle_queue *queue,
					struct iov_iter *from, size_t bytes)
{
	u32 tail = (queue->head + queue->used) & (queue->size - 1);
	size_t first = fickle_queue_span(queue, tail, bytes);
	size_t done;

	pagefault_disable();
	done = _copy_from_iter(queue->ring + tail, first, from);
	if (done == first && first < bytes)
		done += _copy_from_iter(
			queue->ring, fickle_queue_span(queue, 0, bytes - first),
			from);
	pagefault_enable();
	return done;
}

static inline size_t fickle_queue_peek(struct fickle_queue *queue,
				       struct iov_iter *to, size_t bytes)
{
	size_t first = fickle_queue_span(queue, queue->head, bytes);
	size_t done;

	pagefault_disable();
	done = _copy_to_iter(queue->ring + queue->head, first, to);
	if (done == first && first < bytes)
		done += _copy_to_iter(
			queue->ring, fickle_queue_span(queue, 0, bytes - first),
			to);
	pagefault_enable();
	return done;
}

static inline void fickle_queue_commit(struct fickle_queue *queue, size_t bytes)
{
	queue->used += bytes;
}

static inline void fickle_queue_consume(struct fickle_queue *queue,
					size_t bytes)
{
	queue->used -= bytes;
	if (queue->used)
		queue->head = (queue->head + bytes) & (queue->size - 1);
	else if (queue->size > FICKLE_LARGEST_IDLE_RING)
		fickle_queue_clear(queue);
	else
		queue->head = 0;
}

#endif
