/* SPDX-License-Identifier: GPL-2.0-only */
/* Every contract runs on a real pipe and socket, and on a stream as each. */
#ifndef SELFTESTS_EPOLL_FIXTURE_H
#define SELFTESTS_EPOLL_FIXTURE_H

#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"

FIXTURE(ready)
{
	struct channel c;
};

FIXTURE_VARIANT(ready)
{
	enum channel_kind kind;
	bool real;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(ready, pipe) { CHANNEL_PIPE, true };
FIXTURE_VARIANT_ADD(ready, socket) { CHANNEL_SOCKET, true };
FIXTURE_VARIANT_ADD(ready, stream_pipe) { CHANNEL_PIPE, false };
FIXTURE_VARIANT_ADD(ready, stream_socket) { CHANNEL_SOCKET, false };
/* clang-format on */

FIXTURE_SETUP(ready)
{
	signal(SIGPIPE, SIG_IGN);
	channel_open(&self->c, variant->kind, variant->real);
}

FIXTURE_TEARDOWN(ready)
{
	channel_close(&self->c);
}

/* Arrival is the premise of many contracts. */
#define ARRIVE_UNLESS_BROKEN(channel, size)            \
	do {                                           \
		if (PREMISE(true, false))              \
			channel_arrive(channel, size); \
	} while (0)

#endif
