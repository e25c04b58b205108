/* SPDX-License-Identifier: GPL-2.0-only */
/* A real TCP connection in place of a stream: the checker holds its far end. */
#ifndef LOOP_FAR_SOCKET_H
#define LOOP_FAR_SOCKET_H

#include <fickle.h>
#include <stdbool.h>

/* Makes both ends, with room for @bytes each way. Returns 0, or -1 and errno. */
int far_socket_open(int *near, int *far, int bytes);

/* Sends what @step has, and then its end or its error, as a reset. */
void far_socket_step(int far, const struct fickle_step *step);

/* What is there to take. */
size_t far_socket_queued(int far);

/* Takes up to @size bytes, waiting a while for the first if some are @due. */
size_t far_socket_take(int far, void *buf, size_t size, bool due);

#endif
