// SPDX-License-Identifier: GPL-2.0-only
/* Provided buffers: by request, or through a mapped ring. */
#include "pool.h"

#include <string.h>
#include <sys/mman.h>

#define PROVIDE_TAG 0x9001

int pool_open(struct pool *pool, struct ring *ring, bool mapped)
{
	struct io_uring_buf_reg reg = { .ring_entries = POOL_BUFFERS,
					.bgid = POOL_GROUP };

	*pool = (struct pool){ .ring = ring };
	if (!mapped)
		return 0;
	pool->mapped = mmap(NULL, POOL_BUFFERS * sizeof(struct io_uring_buf),
			    PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);
	if (pool->mapped == MAP_FAILED)
		return -errno;
	reg.ring_addr = (uintptr_t)pool->mapped;
	return io_uring_register_buf_ring(&ring->uring, &reg, 0);
}

int pool_provide(struct pool *pool, unsigned int id)
{
	char *buffer = pool->buffers[id];

	memset(buffer, 0, sizeof(pool->buffers[id]));
	if (pool->mapped) {
		io_uring_buf_ring_add(pool->mapped, buffer, POOL_BUFFER_SIZE,
				      id, POOL_BUFFERS - 1, 0);
		io_uring_buf_ring_advance(pool->mapped, 1);
		return 0;
	}
	ring_prep(pool->ring, PROVIDE_TAG, IORING_OP_PROVIDE_BUFFERS, 1, buffer,
		  POOL_BUFFER_SIZE, id)
		->buf_group = POOL_GROUP;
	ring_submit(pool->ring);
	return ring_result(pool->ring, PROVIDE_TAG);
}

struct io_uring_sqe *pool_read(struct pool *pool, uint64_t tag, int opcode,
			       int fd)
{
	unsigned int length = opcode == IORING_OP_READ ? POOL_BUFFER_SIZE : 0;
	struct io_uring_sqe *sqe =
		ring_prep(pool->ring, tag, opcode, fd, NULL, length, 0);

	sqe->flags = IOSQE_BUFFER_SELECT;
	sqe->buf_group = POOL_GROUP;
	return sqe;
}

const char *pool_text(const struct pool *pool, struct ring_cqe cqe)
{
	unsigned int id = cqe.flags >> IORING_CQE_BUFFER_SHIFT;

	if (!(cqe.flags & IORING_CQE_F_BUFFER) || id >= POOL_BUFFERS)
		return "(no buffer)";
	return pool->buffers[id];
}
