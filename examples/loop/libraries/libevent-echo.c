// SPDX-License-Identifier: GPL-2.0-only
/* An echo server on port 7000, on libevent's bufferevents. */
#include <err.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <signal.h>

static void received(struct bufferevent *client, void *unused)
{
	bufferevent_write_buffer(client, bufferevent_get_input(client));
}

static void flushed(struct bufferevent *client, void *unused)
{
	bufferevent_free(client);
}

static void ended(struct bufferevent *client, short what, void *unused)
{
	if ((what & BEV_EVENT_ERROR) ||
	    !evbuffer_get_length(bufferevent_get_output(client)))
		bufferevent_free(client);
	else
		bufferevent_setcb(client, NULL, flushed, ended, NULL);
}

static void connected(struct evconnlistener *listener, int fd,
		      struct sockaddr *peer, int size, void *base)
{
	struct bufferevent *client =
		bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);

	bufferevent_setcb(client, received, NULL, ended, NULL);
	bufferevent_enable(client, EV_READ);
}

int main(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(7000),
				       .sin_addr.s_addr =
					       htonl(INADDR_LOOPBACK) };
	struct event_base *base = event_base_new();

	signal(SIGPIPE, SIG_IGN);
	if (!evconnlistener_new_bind(base, connected, base, 0, 16,
				     (struct sockaddr *)&address,
				     sizeof(address)))
		err(1, "port 7000");
	return event_base_dispatch(base);
}
