/* SPDX-License-Identifier: GPL-2.0-only */
/* What the io_uring interface offers to data commands, and its life cycle. */
#ifndef FICKLE_URING_H
#define FICKLE_URING_H

#include "command/command.h"

/* Is the command being issued by the thread that submits to its ring? */
bool fickle_uring_must_not_wait(const struct fickle_call *call);

/* Does the command come with a registered buffer? */
bool fickle_uring_has_buffer(const struct fickle_call *call);

/* Points @iter into that buffer, which lasts until the command ends. */
int fickle_uring_import(struct fickle_call *call, u64 address, u32 length,
			int direction, struct iov_iter *iter);

/*
 * Like fickle_call_park(), for a command that is not parked itself but whose
 * ->finish has to wait. That runs in a thread, killed if the ring goes away.
 */
int fickle_uring_block(struct fickle_call *call,
		       struct fickle_parked_call *pending);

int fickle_uring_init(void);
void fickle_uring_exit(void);

#endif
