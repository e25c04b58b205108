// SPDX-License-Identifier: GPL-2.0-only
/* An echo server on port 7000, on io_uring. */
#include <err.h>
#include <liburing.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>

/* Each has one request in flight: a send if @start < @end, or else a receive. */
struct client {
	int fd;
	size_t start, end;
	char buf[16384];
};

static struct io_uring ring;

static void queue(int listener, struct client *client)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	if (!client)
		io_uring_prep_accept(sqe, listener, NULL, NULL, 0);
	else if (client->start < client->end)
		io_uring_prep_send(sqe, client->fd, client->buf + client->start,
				   client->end - client->start, MSG_NOSIGNAL);
	else
		io_uring_prep_recv(sqe, client->fd, client->buf,
				   sizeof(client->buf), 0);
	io_uring_sqe_set_data(sqe, client);
}

static void accepted(int listener, int fd)
{
	struct client *client = fd < 0 ? NULL : calloc(1, sizeof(*client));

	queue(listener, NULL);
	if (client) {
		client->fd = fd;
		queue(listener, client);
	}
}

static void moved(struct client *client, int bytes)
{
	if (bytes <= 0) {
		close(client->fd);
		free(client);
		return;
	}
	if (client->start < client->end) {
		client->start += bytes;
	} else {
		client->start = 0;
		client->end = bytes;
	}
	queue(-1, client);
}

int main(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(7000),
				       .sin_addr.s_addr =
					       htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	struct io_uring_cqe *cqe;

	if (io_uring_queue_init(64, &ring, 0) ||
	    bind(listener, &address, sizeof(address)) || listen(listener, 16))
		err(1, "port 7000");
	queue(listener, NULL);
	for (;;) {
		io_uring_submit(&ring);
		if (io_uring_wait_cqe(&ring, &cqe))
			continue;
		if (cqe->user_data)
			moved(io_uring_cqe_get_data(cqe), cqe->res);
		else
			accepted(listener, cqe->res);
		io_uring_cqe_seen(&ring, cqe);
	}
}
