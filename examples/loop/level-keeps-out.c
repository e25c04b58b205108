// SPDX-License-Identifier: GPL-2.0-only
/* Spins: a level-triggered loop stays registered for OUT with nothing to write. */
#include "relay.h"

/* Registers @fd only while it is @wanted: HUP ignores an empty mask. */
static void want(int epoll, int fd, unsigned int events, bool wanted)
{
	static bool registered[2];

	if (wanted != registered[fd])
		watch(epoll, wanted ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, fd,
		      events);
	registered[fd] = wanted;
}

int main(int argc, char **argv)
{
	bool fixed = wants_fix(argc, argv);
	int epoll = epoll_create1(0);
	struct relay relay = {};

	never_block();
	while (!relay.ended) {
		want(epoll, STDIN_FILENO, EPOLLIN, !pending(&relay));
		want(epoll, STDOUT_FILENO, EPOLLOUT,
		     fixed ? pending(&relay) : true);
		if (next_event(epoll) == STDIN_FILENO)
			fill(&relay);
		else
			flush(&relay);
	}
	return 0;
}
