// SPDX-License-Identifier: GPL-2.0-only
/* Hangs: EPOLLONESHOT disarms the input at its first event, for good. */
#include "relay.h"

int main(int argc, char **argv)
{
	bool fixed = wants_fix(argc, argv);
	int epoll = epoll_create1(0);
	struct relay relay = {};

	never_block();
	watch(epoll, EPOLL_CTL_ADD, STDIN_FILENO, EPOLLIN | EPOLLONESHOT);
	watch(epoll, EPOLL_CTL_ADD, STDOUT_FILENO, EPOLLONESHOT);
	while (!relay.ended) {
		next_event(epoll);
		advance(&relay);
		if (pending(&relay))
			watch(epoll, EPOLL_CTL_MOD, STDOUT_FILENO,
			      EPOLLOUT | EPOLLONESHOT);
		else if (fixed)
			watch(epoll, EPOLL_CTL_MOD, STDIN_FILENO,
			      EPOLLIN | EPOLLONESHOT);
	}
	return 0;
}
