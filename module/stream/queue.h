/* SPDX-License-Identifier: GPL-2.0-only */
/* A queue of bytes whose copies never wait for a page fault. */
#ifndef FICKLE_STREAM_QUEUE_H
#define FICKLE_STREAM_QUEUE_H

#include <linux/types.h>

struct iov_iter;

/* A ring that grows on demand. It starts zeroed, and its user locks it. */
struct fickle_queue {
	char *ring;
	u32 size; /* 0 or a power of two */
	u32 head;
	u32 used;
};

/* Makes room for @bytes more, or returns -ENOSPC or -ENOMEM. */
int fickle_queue_reserve(struct fickle_queue *queue, size_t bytes);

/*
 * These return how much they copied, which is less than @bytes at a page that
 * is not present. The queue stays as it was until it is told what counts.
 */
size_t fickle_queue_stage(struct fickle_queue *queue, struct iov_iter *from,
			  size_t bytes);
size_t fickle_queue_peek(struct fickle_queue *queue, struct iov_iter *to,
			 size_t bytes);

static inline void fickle_queue_commit(struct fickle_queue *queue, size_t bytes)
{
	queue->used += bytes;
}

void fickle_queue_consume(struct fickle_queue *queue, size_t bytes);

/* Empties the queue and returns its memory. */
void fickle_queue_clear(struct fickle_queue *queue);

#endif
