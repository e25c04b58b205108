/* SPDX-License-Identifier: GPL-2.0-only */
/* Input and output with a far end: real, or a stream with the same preset. */
#ifndef SELFTESTS_CHANNEL_H
#define SELFTESTS_CHANNEL_H

#include <fickle.h>
#include <poll.h>
#include <stdbool.h>

#define ALL_EVENTS (POLLIN | POLLPRI | POLLOUT | POLLRDHUP)
#define NO_EVENT 0

enum channel_kind {
	CHANNEL_PIPE, /* one for each direction */
	CHANNEL_SOCKET, /* AF_UNIX */
	CHANNEL_PTY, /* the master of a raw terminal */
};

/* @in and @out are non-blocking, and are the same but for a pipe. */
struct channel {
	enum channel_kind kind;
	int in, out;
	struct fickle_dev *dev; /* NULL if it is real */
	int far_in, far_out;
};

/* These end the test if they fail. */
void channel_open(struct channel *channel, enum channel_kind kind, bool real);
void channel_close(struct channel *channel);
void channel_feed(struct channel *channel, const void *buf, size_t size);
/* Feeds @size bytes, at most 4096, whose values do not matter. */
void channel_arrive(struct channel *channel, size_t size);
/* Returns how many bytes there were, up to @size. */
size_t channel_drain(struct channel *channel, void *buf, size_t size);
/* Writes to the output until it is full, and empties it. */
void channel_fill(struct channel *channel);
void channel_empty(struct channel *channel);
/* The far end stops writing, or stops reading. A pty can only do both. */
void channel_end(struct channel *channel);
void channel_stop_reading(struct channel *channel);
void channel_hang_up(struct channel *channel);

/* Waits until a stream's wait queues are empty. */
bool nobody_polls(struct channel *channel);

/* The bits of each poll in a stream's trace, as " 1 19". Lasts until the next call. */
const char *polls_traced(struct fickle_dev *dev);

/* Calls on any descriptor. They return a negative errno on failure. */

/* Move up to 64 KiB whose values do not matter. */
int take(int fd, size_t size);
int put(int fd, size_t size);
int queued(int fd);
int set_blocking(int fd, bool blocking);
/* What poll(2) reports now. */
int ready_now(int fd, int events);

/* A new epoll instance that watches @fd, which is also the item's data. */
int epoll_on(int fd, unsigned int events);
int epoll_change(int epoll, int op, int fd, unsigned int events);
/* The bits of the next event, or NO_EVENT: now, or after waiting for one. */
int event_now(int epoll);
int event_soon(int epoll);

/* Waits until the process sleeps in a system call. */
bool await_sleep(pid_t pid);
/* Likewise, where no signal can wake it. */
bool await_disk_sleep(pid_t pid);
/* Once a child sleeps, stops it, waits for that, and lets it go on. */
bool stop_and_continue(pid_t pid);

#endif
