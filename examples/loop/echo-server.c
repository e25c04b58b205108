// SPDX-License-Identifier: GPL-2.0-only
/* An epoll echo server on port 7000. It ignores a short send, unless --fixed. */
#include <netinet/in.h>
#include <sys/socket.h>

#include "relay.h"

#define MAX_FDS 64

static struct relay clients[MAX_FDS];
static bool fixed;

/* Returns false when the connection is finished. */
static bool echo(int fd, struct relay *client)
{
	ssize_t got, sent;

	if (!pending(client)) {
		got = recv(fd, client->buf, sizeof(client->buf), 0);
		if (got <= 0)
			return got < 0 && errno == EAGAIN;
		client->start = 0;
		client->end = got;
	}
	sent = send(fd, client->buf + client->start,
		    client->end - client->start, MSG_NOSIGNAL);
	if (sent < 0)
		return errno == EAGAIN;
	client->start = fixed ? client->start + sent : client->end;
	return true;
}

static void admit(int epoll, int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);

	if (fd >= MAX_FDS) {
		close(fd);
	} else if (fd >= 0) {
		clients[fd].start = clients[fd].end;
		watch(epoll, EPOLL_CTL_ADD, fd, EPOLLIN);
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(7000),
				       .sin_addr.s_addr =
					       htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	int epoll = epoll_create1(0);

	fixed = wants_fix(argc, argv);
	if (bind(listener, &address, sizeof(address)) || listen(listener, 16))
		err(1, "port 7000");
	watch(epoll, EPOLL_CTL_ADD, listener, EPOLLIN);
	for (;;) {
		int fd = next_event(epoll);

		if (fd == listener)
			admit(epoll, listener);
		else if (echo(fd, &clients[fd]))
			watch(epoll, EPOLL_CTL_MOD, fd,
			      pending(&clients[fd]) ? EPOLLOUT : EPOLLIN);
		else
			close(fd);
	}
}
