/* SPDX-License-Identifier: GPL-2.0-only */
/* Stands for the code that unit-test.c tests. */
#ifndef READ_FULLY_H
#define READ_FULLY_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Reads until @buf is full or the input ends. Returns the count, or -1. */
static inline ssize_t read_fully(int fd, char *buf, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t got = read(fd, buf + done, size - done);

		if (!got)
			break;
		if (got > 0)
			done += got;
		else if (errno != EINTR)
			return -1;
	}
	return (ssize_t)done;
}

#endif
