// SPDX-License-Identifier: MIT
/* Fills in io_uring submissions, for any ring library or none. */
#include <errno.h>
#include <linux/io_uring.h>
#include <string.h>

#include "private.h"

/* The headers of Linux 5.15, which Ubuntu 22.04 has, know nothing of commands. */
#define OP_URING_CMD 46
#define URING_CMD_FIXED (1U << 0)
#define CMD_OP_OFFSET 8
#define PAYLOAD_OFFSET 48

static void prepare(struct io_uring_sqe *sqe, int fd, unsigned int op,
		    const struct fickle_cmd *envelope)
{
	memset(sqe, 0, sizeof(*sqe));
	sqe->opcode = OP_URING_CMD;
	sqe->fd = fd;
	memcpy((char *)sqe + CMD_OP_OFFSET, &op, sizeof(op));
	memcpy((char *)sqe + PAYLOAD_OFFSET, envelope, sizeof(*envelope));
}

void fickle_prep_sqe(struct io_uring_sqe *sqe, int fd, unsigned int op,
		     void *args, size_t size)
{
	/* The module refuses a size that is too large; it must not wrap. */
	struct fickle_cmd envelope = {
		.arg = libfickle_address(args),
		.size = size < UINT32_MAX ? size : UINT32_MAX,
	};

	prepare(sqe, fd, op, &envelope);
}

int fickle_prep_sqe128(struct io_uring_sqe *sqe, int fd, unsigned int op,
		       const void *args, size_t size)
{
	struct fickle_cmd envelope = {
		.size = size,
		.flags = FICKLE_ENVELOPE_INLINE,
	};
	char *room = (char *)sqe + PAYLOAD_OFFSET + sizeof(envelope);

	if (size > FICKLE_MAX_INLINE)
		return libfickle_fail(
			E2BIG,
			"an SQE has room for %d bytes of arguments, not %zu",
			FICKLE_MAX_INLINE, size);
	prepare(sqe, fd, op, &envelope);
	memset(room, 0, FICKLE_MAX_INLINE);
	if (size)
		memcpy(room, args, size);
	return 0;
}

void fickle_sqe_use_buffer(struct io_uring_sqe *sqe, uint16_t index)
{
	sqe->rw_flags |= URING_CMD_FIXED;
	sqe->buf_index = index;
}
