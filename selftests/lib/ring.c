// SPDX-License-Identifier: GPL-2.0-only
/* liburing for tests. */
#include "ring.h"

#include <fickle.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "contract_output.h"

static void give_up(const char *why)
{
	fprintf(stderr, "# ring: %s\n", why);
	abort();
}

int ring_open_with(struct ring *ring, unsigned int entries,
		   struct io_uring_params *params)
{
	int err = io_uring_queue_init_params(entries, &ring->uring, params);

	ring->open = !err;
	ring->nr_passed = 0;
	return err;
}

int ring_open(struct ring *ring, unsigned int flags)
{
	struct io_uring_params params = { .flags = flags };

	return ring_open_with(ring, RING_ENTRIES, &params);
}

void ring_close(struct ring *ring)
{
	if (ring->open)
		io_uring_queue_exit(&ring->uring);
	ring->open = false;
}

bool ring_has_op(struct ring *ring, int opcode)
{
	struct io_uring_probe *probe = io_uring_get_probe_ring(&ring->uring);
	bool supported;

	if (!probe)
		give_up("cannot probe the opcodes");
	supported = io_uring_opcode_supported(probe, opcode);
	io_uring_free_probe(probe);
	return supported;
}

struct io_uring_sqe *ring_prep(struct ring *ring, uint64_t tag, int opcode,
			       int fd, const void *addr, unsigned int length,
			       uint64_t offset)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring->uring);

	if (!sqe)
		give_up("the SQ is full");
	io_uring_prep_rw(opcode, sqe, fd, addr, length, offset);
	sqe->user_data = tag;
	return sqe;
}

struct io_uring_sqe *ring_nop(struct ring *ring, uint64_t tag)
{
	return ring_prep(ring, tag, IORING_OP_NOP, -1, NULL, 0, 0);
}

struct io_uring_sqe *ring_read(struct ring *ring, uint64_t tag, int fd,
			       void *buf, unsigned int length, uint64_t offset)
{
	return ring_prep(ring, tag, IORING_OP_READ, fd, buf, length, offset);
}

struct io_uring_sqe *ring_write(struct ring *ring, uint64_t tag, int fd,
				const void *buf, unsigned int length,
				uint64_t offset)
{
	return ring_prep(ring, tag, IORING_OP_WRITE, fd, buf, length, offset);
}

struct io_uring_sqe *ring_fsync(struct ring *ring, uint64_t tag, int fd)
{
	return ring_prep(ring, tag, IORING_OP_FSYNC, fd, NULL, 0, 0);
}

struct io_uring_sqe *ring_poll(struct ring *ring, uint64_t tag, int fd,
			       unsigned int events)
{
	struct io_uring_sqe *sqe = ring_nop(ring, tag);

	io_uring_prep_poll_add(sqe, fd, events);
	sqe->user_data = tag;
	return sqe;
}

struct io_uring_sqe *ring_cancel(struct ring *ring, uint64_t tag,
				 uint64_t victim)
{
	struct io_uring_sqe *sqe =
		ring_prep(ring, tag, IORING_OP_ASYNC_CANCEL, -1, NULL, 0, 0);

	sqe->addr = victim;
	return sqe;
}

struct io_uring_sqe *ring_command(struct ring *ring, uint64_t tag, int fd,
				  unsigned int op, void *args, size_t size)
{
	struct io_uring_sqe *sqe = ring_nop(ring, tag);

	fickle_prep_sqe(sqe, fd, op, args, size);
	sqe->user_data = tag;
	return sqe;
}

int ring_submit(struct ring *ring)
{
	int queued = ring->uring.sq.sqe_tail - ring->uring.sq.sqe_head;
	int result = io_uring_submit(&ring->uring);

	/* liburing leaves out those that a polling thread has already taken. */
	if (result >= 0 && ring->uring.flags & IORING_SETUP_SQPOLL)
		return queued;
	return result;
}

unsigned int ring_publish(struct ring *ring)
{
	struct io_uring_sq *sq = &ring->uring.sq;
	unsigned int count = sq->sqe_tail - sq->sqe_head;

	sq->sqe_head = sq->sqe_tail;
	io_uring_smp_store_release(sq->ktail, sq->sqe_tail);
	return count;
}

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* A polled ring ignores a wait's time limit, so poll it here. */
static struct io_uring_cqe *wait_until(struct ring *ring, long long deadline)
{
	struct io_uring_cqe *cqe = NULL;

	while (io_uring_peek_cqe(&ring->uring, &cqe)) {
		long long left = deadline - now_ms();
		struct __kernel_timespec limit = {
			.tv_sec = left / 1000,
			.tv_nsec = left % 1000 * 1000000,
		};

		if (left <= 0)
			return NULL;
		if (ring->uring.flags & IORING_SETUP_IOPOLL) {
			io_uring_get_events(&ring->uring);
			sched_yield();
		} else {
			io_uring_wait_cqe_timeout(&ring->uring, &cqe, &limit);
		}
	}
	return cqe;
}

static bool receive(struct ring *ring, long long deadline)
{
	struct io_uring_cqe *cqe = wait_until(ring, deadline);
	struct ring_cqe *copy = &ring->passed[ring->nr_passed];

	if (!cqe)
		return false;
	if (ring->nr_passed++ == 2 * RING_ENTRIES)
		give_up("too many CQEs were passed over");
	*copy = (struct ring_cqe){
		.user_data = cqe->user_data,
		.res = cqe->res,
		.flags = cqe->flags,
	};
	if (ring->uring.flags & IORING_SETUP_CQE32)
		memcpy(copy->extra, cqe->big_cqe, sizeof(copy->extra));
	io_uring_cqe_seen(&ring->uring, cqe);
	return true;
}

static struct ring_cqe take(struct ring *ring, const uint64_t *tag)
{
	long long deadline = now_ms() + contract_timeout_ms();

	for (unsigned int i = 0; i < ring->nr_passed || receive(ring, deadline);
	     i++) {
		struct ring_cqe cqe = ring->passed[i];

		if (tag && cqe.user_data != *tag)
			continue;
		ring->nr_passed--;
		memmove(&ring->passed[i], &ring->passed[i + 1],
			(ring->nr_passed - i) * sizeof(cqe));
		return cqe;
	}
	return (struct ring_cqe){ .user_data = UINT64_MAX, .res = RING_NO_CQE };
}

struct ring_cqe ring_next(struct ring *ring)
{
	return take(ring, NULL);
}

struct ring_cqe ring_await(struct ring *ring, uint64_t tag)
{
	return take(ring, &tag);
}

int ring_result(struct ring *ring, uint64_t tag)
{
	return ring_await(ring, tag).res;
}

unsigned int ring_ready(struct ring *ring)
{
	io_uring_get_events(&ring->uring);
	return ring->nr_passed + io_uring_cq_ready(&ring->uring);
}

bool ring_sq_flag(struct ring *ring, unsigned int flag)
{
	return IO_URING_READ_ONCE(*ring->uring.sq.kflags) & flag;
}

int ring_call(struct ring *ring, int fd, unsigned int op, void *args,
	      size_t size)
{
	const uint64_t tag = UINT64_MAX - 1;

	ring_command(ring, tag, fd, op, args, size);
	return ring_submit(ring) > 0 ? ring_result(ring, tag) : RING_NO_CQE;
}
