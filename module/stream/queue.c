// SPDX-License-Identifier: GPL-2.0-only
/* A queue of bytes whose copies never wait for a page fault. */
#include <linux/fickle.h>
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "../memory.h"
#include "queue.h"

#define SMALLEST_RING 256
/* An empty queue keeps a ring up to this size, to spare the next write. */
#define LARGEST_IDLE_RING SZ_256K

/* How much of @bytes at @at lies before the ring wraps. */
static size_t before_wrap(const struct fickle_queue *queue, u32 at,
			  size_t bytes)
{
	return min_t(size_t, bytes, queue->size - at);
}

static void replace_ring(struct fickle_queue *queue, char *ring, u32 size)
{
	kvfree(queue->ring);
	fickle_memory_uncharge(queue->size);
	queue->ring = ring;
	queue->size = size;
	queue->head = 0;
}

int fickle_queue_reserve(struct fickle_queue *queue, size_t bytes)
{
	size_t size = queue->used + bytes;
	char *ring;
	int err;

	if (likely(size <= queue->size))
		return 0;

	size = roundup_pow_of_two(max_t(size_t, size, SMALLEST_RING));
	err = fickle_memory_charge(size);
	if (err)
		return err;
	ring = kvmalloc(size, FICKLE_GFP);
	if (!ring) {
		fickle_memory_uncharge(size);
		return -ENOMEM;
	}
	if (queue->used) {
		size_t first = before_wrap(queue, queue->head, queue->used);

		memcpy(ring, queue->ring + queue->head, first);
		memcpy(ring + first, queue->ring, queue->used - first);
	}
	replace_ring(queue, ring, size);
	return 0;
}

size_t fickle_queue_stage(struct fickle_queue *queue, struct iov_iter *from,
			  size_t bytes)
{
	u32 tail = (queue->head + queue->used) & (queue->size - 1);
	size_t first = before_wrap(queue, tail, bytes);
	size_t done;

	pagefault_disable();
	done = copy_from_iter(queue->ring + tail, first, from);
	if (done == first && first < bytes)
		done += copy_from_iter(queue->ring, bytes - first, from);
	pagefault_enable();
	return done;
}

size_t fickle_queue_peek(struct fickle_queue *queue, struct iov_iter *to,
			 size_t bytes)
{
	size_t first = before_wrap(queue, queue->head, bytes);
	size_t done;

	pagefault_disable();
	done = copy_to_iter(queue->ring + queue->head, first, to);
	if (done == first && first < bytes)
		done += copy_to_iter(queue->ring, bytes - first, to);
	pagefault_enable();
	return done;
}

void fickle_queue_consume(struct fickle_queue *queue, size_t bytes)
{
	queue->used -= bytes;
	if (queue->used)
		queue->head = (queue->head + bytes) & (queue->size - 1);
	else if (queue->size > LARGEST_IDLE_RING)
		replace_ring(queue, NULL, 0);
	else
		queue->head = 0;
}

void fickle_queue_clear(struct fickle_queue *queue)
{
	queue->used = 0;
	replace_ring(queue, NULL, 0);
}
