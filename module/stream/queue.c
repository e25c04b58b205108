// SPDX-License-Identifier: GPL-2.0-only
/* The memory of a stream's queues. */
#include <linux/log2.h>

#include "memory.h"
#include "stream/queue.h"

#define SMALLEST_RING 256

static void replace_ring(struct fickle_queue *queue, char *ring, u32 size)
{
	fickle_free(queue->ring, queue->size);
	queue->ring = ring;
	queue->size = size;
	queue->head = 0;
}

int fickle_queue_grow(struct fickle_queue *queue, size_t bytes)
{
	size_t size = queue->used + bytes;
	char *ring;

	size = roundup_pow_of_two(max_t(size_t, size, SMALLEST_RING));
	ring = fickle_alloc(size, FICKLE_GFP);
	if (IS_ERR(ring))
		return PTR_ERR(ring);
	if (queue->used) {
		size_t first =
			fickle_queue_span(queue, queue->head, queue->used);

		memcpy(ring, queue->ring + queue->head, first);
		memcpy(ring + first, queue->ring, queue->used - first);
	}
	replace_ring(queue, ring, size);
	return 0;
}

void fickle_queue_clear(struct fickle_queue *queue)
{
	queue->used = 0;
	replace_ring(queue, NULL, 0);
}
