// SPDX-License-Identifier: GPL-2.0-only
/* Loses bytes: an io_uring relay takes any completed write for a whole one. */
#include <liburing.h>

#include "relay.h"

static size_t transfer(struct io_uring *ring, int op, int fd, char *buf,
		       size_t size)
{
	struct io_uring_cqe *cqe;
	int result;

	io_uring_prep_rw(op, io_uring_get_sqe(ring), fd, buf, size, -1);
	io_uring_submit(ring);
	do
		result = io_uring_wait_cqe(ring, &cqe);
	while (result == -EINTR);
	if (!result) {
		result = cqe->res;
		io_uring_cqe_seen(ring, cqe);
	}
	if (result < 0)
		errx(1, "descriptor %d: %s", fd, strerror(-result));
	return result;
}

int main(int argc, char **argv)
{
	bool fixed = wants_fix(argc, argv);
	struct io_uring ring;
	char buf[16384];
	size_t got;

	if (io_uring_queue_init(2, &ring, 0))
		errx(1, "io_uring is not available");
	while ((got = transfer(&ring, IORING_OP_READ, STDIN_FILENO, buf,
			       sizeof(buf)))) {
		size_t put = 0;

		do
			put += transfer(&ring, IORING_OP_WRITE, STDOUT_FILENO,
					buf + put, got - put);
		while (fixed && put < got);
	}
	return 0;
}
