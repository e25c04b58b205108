/* SPDX-License-Identifier: GPL-2.0-only */
/* liburing for tests: waits that time out, and opcodes that it lacks. */
#ifndef SELFTESTS_RING_H
#define SELFTESTS_RING_H

#include <liburing.h>
#include <stdbool.h>
#include <stdint.h>

/* Newer than liburing 2.3. Ask ring_has_op() before using one. */
#define RING_OP_READ_MULTISHOT 49
#define RING_OP_WAITID 50
#define RING_OP_FUTEX_WAIT 51
#define RING_OP_EPOLL_WAIT 59

/* No CQE came in time. It is not an errno, so no expected result equals it. */
#define RING_NO_CQE (-9999)

static inline bool ring_failed(int result)
{
	return result < 0 && result != RING_NO_CQE;
}

#define RING_ENTRIES 64

struct ring_cqe {
	uint64_t user_data;
	int res;
	unsigned int flags;
	uint64_t extra[2]; /* with IORING_SETUP_CQE32 */
};

/* Starts zeroed. It keeps CQEs that were passed over by ring_result(). */
struct ring {
	struct io_uring uring;
	bool open;
	struct ring_cqe passed[2 * RING_ENTRIES];
	unsigned int nr_passed;
};

/* Returns 0 or a negative errno: -EINVAL if the kernel lacks one of @flags. */
int ring_open(struct ring *ring, unsigned int flags);
int ring_open_with(struct ring *ring, unsigned int entries,
		   struct io_uring_params *params);
/* Does nothing to a ring that is not open. */
void ring_close(struct ring *ring);

bool ring_has_op(struct ring *ring, int opcode);

/*
 * These queue a request with @tag as its user_data, and return it so that the
 * caller can add flags. They end the test if the SQ is full.
 */
struct io_uring_sqe *ring_prep(struct ring *ring, uint64_t tag, int opcode,
			       int fd, const void *addr, unsigned int length,
			       uint64_t offset);
struct io_uring_sqe *ring_nop(struct ring *ring, uint64_t tag);
struct io_uring_sqe *ring_read(struct ring *ring, uint64_t tag, int fd,
			       void *buf, unsigned int length, uint64_t offset);
struct io_uring_sqe *ring_write(struct ring *ring, uint64_t tag, int fd,
				const void *buf, unsigned int length,
				uint64_t offset);
struct io_uring_sqe *ring_fsync(struct ring *ring, uint64_t tag, int fd);
struct io_uring_sqe *ring_poll(struct ring *ring, uint64_t tag, int fd,
			       unsigned int events);
struct io_uring_sqe *ring_cancel(struct ring *ring, uint64_t tag,
				 uint64_t victim);
struct io_uring_sqe *ring_command(struct ring *ring, uint64_t tag, int fd,
				  unsigned int op, void *args, size_t size);

/* Returns how many requests the kernel took. */
int ring_submit(struct ring *ring);

/* Moves the SQ's tail without a system call; returns by how much. */
unsigned int ring_publish(struct ring *ring);

/* The oldest CQE, or the oldest for @tag. Its res is RING_NO_CQE on time-out. */
struct ring_cqe ring_next(struct ring *ring);
struct ring_cqe ring_await(struct ring *ring, uint64_t tag);
int ring_result(struct ring *ring, uint64_t tag);

/* Lets the kernel post all that it can without waiting; returns how many wait. */
unsigned int ring_ready(struct ring *ring);

/* Whether the kernel has set an IORING_SQ_* flag. Makes no system call. */
bool ring_sq_flag(struct ring *ring, unsigned int flag);

/* Issues one command and waits for its result. */
int ring_call(struct ring *ring, int fd, unsigned int op, void *args,
	      size_t size);

#endif
