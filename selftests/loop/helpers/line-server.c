// SPDX-License-Identifier: GPL-2.0-only
/*
 * line-server MISTAKE|none [PATH]: answers each line with its length and itself, on
 * port 7000 or on a Unix socket. It uses edge-triggered epoll, or with the mistakes
 * "eintr" and "none-blocking", blocking calls.
 */
#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define MAX_FDS 32
#define CHUNK 256

static struct client {
	char in[2 * CHUNK], out[16 * CHUNK];
	size_t nr_in, nr_out;
} clients[MAX_FDS];

static const char *mistake;

static bool makes(const char *name)
{
	return !strcmp(mistake, name);
}

static void consume(char *buf, size_t *used, size_t count)
{
	*used -= count;
	memmove(buf, buf + count, *used);
}

static void answer(struct client *client)
{
	while (client->nr_in) {
		char *end = memchr(client->in, '\n', client->nr_in);
		int size = (int)(end ? end + 1 - client->in :
				       (ssize_t)client->nr_in);

		if (!end && size < CHUNK && !makes("read-is-a-line"))
			return;
		client->nr_out += sprintf(client->out + client->nr_out,
					  "%d %.*s", size, size, client->in);
		consume(client->in, &client->nr_in, size);
	}
}

/* Returns 0 at the end of the input, or the errno that stopped it. */
static int serve(int fd, struct client *client, unsigned int events)
{
	for (int reads = 0;; reads++) {
		ssize_t moved;

		while (client->nr_out) {
			moved = send(fd, client->out, client->nr_out, 0);
			if (moved >= 0)
				consume(client->out, &client->nr_out, moved);
			else if (errno != EAGAIN || !makes("retries-at-once"))
				return errno;
		}
		if (reads == 2 && makes("reads-twice"))
			return EAGAIN;
		moved = recv(fd, client->in + client->nr_in, CHUNK, 0);
		if (moved < 0 && errno == EAGAIN && !reads &&
		    (events & EPOLLIN) && makes("trusts-readiness"))
			return 0;
		if (moved <= 0)
			return moved ? errno : 0;
		client->nr_in += moved;
		answer(client);
	}
}

static void finish(int fd, int error)
{
	if (error && makes("aborts-on-error"))
		abort();
	clients[fd].nr_out = 0;
	if (!error || !makes("keeps-buffer"))
		clients[fd].nr_in = 0;
	if (!error || !makes("leaks"))
		close(fd);
}

static void watch(int epoll, int fd, unsigned int events)
{
	struct epoll_event event = { events | EPOLLET, { .fd = fd } };

	if (fd >= MAX_FDS || epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event))
		errx(1, "cannot watch %d", fd);
}

static void admit(int epoll, int listener)
{
	for (int count = 0;; count++) {
		int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);

		if (fd >= 0)
			watch(epoll, fd, EPOLLIN | EPOLLOUT | EPOLLRDHUP);
		else if (errno == EAGAIN &&
			 (count || !makes("trusts-listener")))
			return;
		else if (errno == EMFILE && makes("stops-accepting"))
			epoll_ctl(epoll, EPOLL_CTL_DEL, listener, NULL);
		else if (errno == EAGAIN || makes("accept-is-fatal"))
			err(1, "accept");
		if (fd < 0 && makes("stops-accepting"))
			return;
	}
}

static void run_epoll(int listener)
{
	int epoll = epoll_create1(0), error;
	struct epoll_event event;

	watch(epoll, listener, EPOLLIN);
	while (epoll_wait(epoll, &event, 1, -1) == 1) {
		int fd = event.data.fd;

		if (fd == listener) {
			admit(epoll, listener);
			continue;
		}
		error = (event.events & EPOLLRDHUP) &&
					makes("quits-on-hang-up") &&
					!clients[fd].nr_out ?
				0 :
				serve(fd, &clients[fd], event.events);
		if (error != EAGAIN)
			finish(fd, error);
	}
}

static void notice(int signal)
{
}

static void run_blocking(int listener)
{
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = notice }, NULL);
	for (;;) {
		int fd = accept(listener, NULL, NULL), error;

		if (fd < 0)
			continue;
		do
			error = serve(fd, &clients[fd], 0);
		while (error == EINTR && !makes("eintr"));
		finish(fd, error);
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_in port = { .sin_family = AF_INET,
				    .sin_port = htons(7000),
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr_un path = { .sun_family = AF_UNIX };
	bool blocks;
	int listener;

	mistake = argv[1];
	blocks = makes("eintr") || makes("none-blocking");
	/* Undisturbed, these must take each line the moment that it is sent. */
	if (makes("reads-twice") || makes("trusts-readiness"))
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	signal(SIGPIPE, SIG_IGN);
	snprintf(path.sun_path, sizeof(path.sun_path), "%s", argv[2] ?: "");
	listener = socket(argv[2] ? AF_UNIX : AF_INET,
			  SOCK_STREAM | (blocks ? 0 : SOCK_NONBLOCK), 0);
	if ((argv[2] ? bind(listener, &path, sizeof(path)) :
		       bind(listener, &port, sizeof(port))) ||
	    listen(listener, 16))
		err(1, "cannot listen");
	if (blocks)
		run_blocking(listener);
	run_epoll(listener);
	return 1;
}
