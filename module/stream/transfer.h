/* SPDX-License-Identifier: GPL-2.0-only */
/* Moves bytes between a caller's buffer and a stream's queue. */
#ifndef FICKLE_STREAM_TRANSFER_H
#define FICKLE_STREAM_TRANSFER_H

#include "stream.h"

/**
 * struct fickle_transfer - one caller's progress
 * @s: the stream, whose lock the caller holds
 * @iter: the buffer
 * @left: the most that is still to move; a bad page in the buffer lowers it
 * @faults: copies in a row that met a missing page
 * @news: not yet published
 */
struct fickle_transfer {
	struct fickle_stream *s;
	struct iov_iter *iter;
	size_t left;
	unsigned int faults;
	struct fickle_news news;
};

/*
 * These move @bytes, which is not 0, or return an errno. If the buffer's pages
 * are missing they drop the lock, fetch the pages and return 0: the caller must
 * look at the stream again. Less is moved only if pages keep vanishing.
 */
ssize_t fickle_transfer_in(struct fickle_transfer *t,
			   struct fickle_queue *queue, size_t bytes);
ssize_t fickle_transfer_out(struct fickle_transfer *t,
			    struct fickle_queue *queue, size_t bytes);

/* Makes room in @queue. If it cannot, that counts as starvation. */
int fickle_stream_reserve(struct fickle_stream *s, struct fickle_queue *queue,
			  size_t bytes);

#endif
