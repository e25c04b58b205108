// SPDX-License-Identifier: GPL-2.0-only
/* Exits early: it takes HUP for the end, although input is still queued. */
#include <poll.h>

#include "relay.h"

int main(int argc, char **argv)
{
	struct pollfd in = { .fd = STDIN_FILENO, .events = POLLIN };
	struct pollfd out = { .fd = STDOUT_FILENO, .events = POLLOUT };
	bool fixed = wants_fix(argc, argv);
	struct relay relay = {};

	never_block();
	while (!relay.ended) {
		if (poll(pending(&relay) ? &out : &in, 1, -1) < 0)
			err(1, "poll");
		if (!fixed && (in.revents & POLLHUP))
			break;
		advance(&relay);
	}
	return 0;
}
