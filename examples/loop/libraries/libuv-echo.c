// SPDX-License-Identifier: GPL-2.0-only
/* An echo server on port 7000, on libuv. */
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <uv.h>

static void *allocate(size_t size)
{
	void *memory = malloc(size);

	if (!memory)
		err(1, "malloc");
	return memory;
}

static void closed(uv_handle_t *client)
{
	free(client);
}

static void drop(uv_stream_t *client)
{
	if (!uv_is_closing((uv_handle_t *)client))
		uv_close((uv_handle_t *)client, closed);
}

static void lend(uv_handle_t *client, size_t size, uv_buf_t *buf)
{
	*buf = uv_buf_init(allocate(size), size);
}

static void written(uv_write_t *request, int status)
{
	if (status)
		drop(request->handle);
	free(request->data);
	free(request);
}

static void flushed(uv_shutdown_t *request, int status)
{
	drop(request->handle);
	free(request);
}

static void received(uv_stream_t *client, ssize_t size, const uv_buf_t *buf)
{
	if (size > 0) {
		uv_write_t *request = allocate(sizeof(*request));
		uv_buf_t part = uv_buf_init(buf->base, size);

		request->data = buf->base;
		if (!uv_write(request, client, &part, 1, written))
			return;
		free(request);
	}
	free(buf->base);
	if (size == UV_EOF) {
		uv_shutdown_t *request = allocate(sizeof(*request));

		if (!uv_shutdown(request, client, flushed))
			return;
		free(request);
	}
	if (size)
		drop(client);
}

static void connected(uv_stream_t *listener, int status)
{
	uv_stream_t *client;

	if (status)
		return;
	client = allocate(sizeof(uv_tcp_t));
	uv_tcp_init(listener->loop, (uv_tcp_t *)client);
	if (uv_accept(listener, client) ||
	    uv_read_start(client, lend, received))
		drop(client);
}

int main(void)
{
	struct sockaddr_in address;
	uv_tcp_t listener;

	signal(SIGPIPE, SIG_IGN);
	uv_ip4_addr("127.0.0.1", 7000, &address);
	uv_tcp_init(uv_default_loop(), &listener);
	if (uv_tcp_bind(&listener, (struct sockaddr *)&address, 0) ||
	    uv_listen((uv_stream_t *)&listener, 16, connected))
		errx(1, "cannot listen on port 7000");
	return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
