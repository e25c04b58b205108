// SPDX-License-Identifier: GPL-2.0-only
/* Hangs: an edge-triggered handler reads once, and the rest is never reported. */
#include "relay.h"

int main(int argc, char **argv)
{
	bool fixed = wants_fix(argc, argv);
	int epoll = epoll_create1(0);
	struct relay relay = {};
	bool readable = false;

	never_block();
	watch(epoll, EPOLL_CTL_ADD, STDIN_FILENO, EPOLLIN | EPOLLET);
	watch(epoll, EPOLL_CTL_ADD, STDOUT_FILENO, EPOLLOUT | EPOLLET);
	while (!relay.ended) {
		if (next_event(epoll) == STDIN_FILENO)
			readable = true;
		while (flush(&relay) && readable && !relay.ended) {
			readable = fill(&relay);
			if (!fixed)
				readable = false; /* Only EAGAIN means that. */
		}
	}
	return 0;
}
