/* SPDX-License-Identifier: GPL-2.0-only */
/* What the example relays share. Each has one mistake, which --fixed corrects. */
#ifndef RELAY_H
#define RELAY_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

struct relay {
	char buf[16384];
	size_t start, end; /* what has been read, but not yet written */
	bool ended;
};

static inline bool wants_fix(int argc, char **argv)
{
	if (argc > 2 || (argc == 2 && strcmp(argv[1], "--fixed") != 0))
		errx(2, "the only option is --fixed");
	return argc == 2;
}

static inline void never_block(void)
{
	for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
		if (fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK))
			err(1, "fcntl");
}

static inline bool pending(const struct relay *relay)
{
	return relay->start < relay->end;
}

/* Reads once into the empty buffer. Returns false for EAGAIN. */
static inline bool fill(struct relay *relay)
{
	ssize_t got = read(STDIN_FILENO, relay->buf, sizeof(relay->buf));

	if (got < 0 && errno == EAGAIN)
		return false;
	if (got < 0)
		err(1, "read");
	relay->start = 0;
	relay->end = got;
	relay->ended = !got;
	return true;
}

/* Writes until the buffer is empty. Returns false for EAGAIN. */
static inline bool flush(struct relay *relay)
{
	while (pending(relay)) {
		ssize_t put = write(STDOUT_FILENO, relay->buf + relay->start,
				    relay->end - relay->start);

		if (put < 0 && errno == EAGAIN)
			return false;
		if (put < 0)
			err(1, "write");
		relay->start += put;
	}
	return true;
}

/* The next step for a relay that reads only when its buffer is empty. */
static inline void advance(struct relay *relay)
{
	if (!pending(relay))
		fill(relay);
	flush(relay);
}

static inline void watch(int epoll, int op, int fd, unsigned int events)
{
	struct epoll_event event = { .events = events, .data.fd = fd };

	if (epoll_ctl(epoll, op, fd, &event))
		err(1, "epoll_ctl");
}

/* Returns the descriptor of the next event. */
static inline int next_event(int epoll)
{
	struct epoll_event event;

	while (epoll_wait(epoll, &event, 1, -1) != 1)
		if (errno != EINTR)
			err(1, "epoll_wait");
	return event.data.fd;
}

#endif
