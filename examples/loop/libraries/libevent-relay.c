// SPDX-License-Identifier: GPL-2.0-only
/* A relay on libevent's bufferevents. */
#include <err.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <unistd.h>

static void received(struct bufferevent *in, void *out)
{
	if (bufferevent_write_buffer(out, bufferevent_get_input(in)))
		errx(1, "cannot queue the output");
}

/* At the end of the input libevent stops reading, and the loop runs dry. */
static void happened(struct bufferevent *end, short what, void *unused)
{
	if (what & BEV_EVENT_ERROR)
		err(1, "%s", what & BEV_EVENT_READING ? "read" : "write");
}

int main(void)
{
	struct event_base *base = event_base_new();
	struct bufferevent *in, *out;

	if (!base || evutil_make_socket_nonblocking(STDIN_FILENO) ||
	    evutil_make_socket_nonblocking(STDOUT_FILENO))
		err(1, "cannot set up");
	in = bufferevent_socket_new(base, STDIN_FILENO, 0);
	out = bufferevent_socket_new(base, STDOUT_FILENO, 0);
	if (!in || !out)
		err(1, "cannot set up");
	bufferevent_setcb(in, received, NULL, happened, out);
	bufferevent_setcb(out, NULL, NULL, happened, NULL);
	bufferevent_enable(in, EV_READ);
	return event_base_dispatch(base) < 0;
}
