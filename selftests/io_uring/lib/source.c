// SPDX-License-Identifier: GPL-2.0-only
/* The three kinds of source. */
#include "source.h"

#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "channel.h"
#include "contract_output.h"

#define THREADS "/proc/self/task/*"

int source_open_stream(struct source *source, enum fickle_setting key,
		       uint64_t value)
{
	struct fickle_settings settings = {};
	int err;

	*source = (struct source){ .kind = SOURCE_STREAM, .far_fd = -1 };
	fickle_settings_put(&settings, FICKLE_SET_TRACE_EVENTS, 64);
	fickle_settings_put(&settings, key, value);
	err = fickle_create(&source->dev, FICKLE_STREAM, NULL, &settings, 0);
	if (err)
		return err;
	source->fd = fickle_open(source->dev, O_RDWR);
	return source->fd < 0 ? source->fd : 0;
}

int source_open(struct source *source, enum source_kind kind)
{
	int fds[2];

	if (kind == SOURCE_STREAM)
		return source_open_stream(source, FICKLE_SET_NOWAIT, 1);
	if (kind == SOURCE_PIPE ? pipe(fds) :
				  socketpair(AF_UNIX, SOCK_STREAM, 0, fds))
		return -errno;
	*source = (struct source){ kind, fds[0], fds[1], NULL };
	/* Linux 6.1 reads a blocking pipe only in a worker, at a time of its own. */
	if (kind == SOURCE_PIPE)
		return contract_errno(fcntl(fds[0], F_SETFL, O_NONBLOCK));
	return 0;
}

int source_feed(struct source *source, const char *text)
{
	ssize_t length = strlen(text);

	if (source->dev)
		return fickle_feed(source->dev, text, length, 0);
	return write(source->far_fd, text, length) == length ? 0 : -EIO;
}

int source_end(struct source *source)
{
	if (source->dev)
		return fickle_feed(source->dev, NULL, 0, FICKLE_STEP_HANG_UP);
	return contract_errno(close(source->far_fd));
}

int source_wait_closed(struct source *source)
{
	struct pollfd far_end = { .fd = source->far_fd };

	if (source->dev)
		return fickle_wait_for(source->dev, FICKLE_STAT_OPEN, 0, 0,
				       contract_timeout_ms());
	return TEMP_FAILURE_RETRY(poll(&far_end, 1, contract_timeout_ms())) >
			       0 ?
		       0 :
		       -ETIMEDOUT;
}

struct io_uring_sqe *source_failing_read(struct source *source,
					 struct ring *ring, uint64_t tag,
					 int *error)
{
	static char byte;
	struct fickle_rule rule = {
		.ops = FICKLE_OP_BIT(FICKLE_OP_READ),
		.action = FICKLE_ACTION_ERRNO,
		.error = EIO,
	};
	bool arranged;

	if (source->kind == SOURCE_STREAM) {
		*error = EIO;
		arranged = fickle_inject(source->dev, &rule) > 0;
	} else if (source->kind == SOURCE_SOCKET) {
		/* A peer that leaves data unread resets the connection. */
		*error = ECONNRESET;
		arranged = write(source->fd, "x", 1) == 1 &&
			   !source_end(source);
	} else {
		/* A pipe has no errors of its own. */
		*error = EFAULT;
		arranged = !source_feed(source, "x");
	}
	if (!arranged)
		*error = 0;
	return ring_read(ring, tag, source->fd, *error == EFAULT ? NULL : &byte,
			 1, 0);
}

int count_workers(void)
{
	int count;
	glob_t names;

	if (glob(THREADS, 0, NULL, &names))
		return -1;
	/* A worker names itself only once it runs, so count all other threads. */
	count = (int)names.gl_pathc - 1;
	globfree(&names);
	return count;
}

bool workers_settle(void)
{
	bool settled = true;
	glob_t names;

	if (glob(THREADS, 0, NULL, &names))
		return false;
	for (size_t i = 0; i < names.gl_pathc; i++) {
		pid_t thread =
			(pid_t)strtol(basename(names.gl_pathv[i]), NULL, 10);

		settled &= thread == getpid() || await_sleep(thread);
	}
	globfree(&names);
	return settled;
}
