/* SPDX-License-Identifier: GPL-2.0-only */
/* A group of provided buffers, of either kind. */
#ifndef IO_URING_POOL_H
#define IO_URING_POOL_H

#include "ring.h"

#define POOL_GROUP 7
#define POOL_BUFFERS 4
#define POOL_BUFFER_SIZE 8

struct pool {
	struct ring *ring;
	struct io_uring_buf_ring *mapped; /* NULL: IORING_OP_PROVIDE_BUFFERS */
	char buffers[POOL_BUFFERS][POOL_BUFFER_SIZE + 1];
};

/* These return 0 or a negative errno. The pool starts empty. */
int pool_open(struct pool *pool, struct ring *ring, bool mapped);
int pool_provide(struct pool *pool, unsigned int id);

/* Queues IORING_OP_READ, or a multishot read or receive, into the pool. */
struct io_uring_sqe *pool_read(struct pool *pool, uint64_t tag, int opcode,
			       int fd);

/* What the buffer that @cqe names holds, or "(no buffer)". */
const char *pool_text(const struct pool *pool, struct ring_cqe cqe);

#endif
