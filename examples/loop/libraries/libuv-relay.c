// SPDX-License-Identifier: GPL-2.0-only
/* A relay on libuv's streams, which leaves all handling of readiness to libuv. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

static uv_pipe_t in, out;

static void must(int result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, uv_strerror(result));
}

static void allocate(uv_handle_t *handle, size_t size, uv_buf_t *buf)
{
	buf->base = malloc(size);
	buf->len = buf->base ? size : 0;
}

static void written(uv_write_t *request, int status)
{
	must(status, "write");
	free(request->data);
	free(request);
}

static void received(uv_stream_t *stream, ssize_t got, const uv_buf_t *buf)
{
	uv_buf_t data = uv_buf_init(buf->base, got);
	uv_write_t *request;

	if (got <= 0) {
		free(buf->base);
		/* The loop ends once the queued writes have. */
		if (got == UV_EOF)
			uv_close((uv_handle_t *)stream, NULL);
		else
			must((int)got, "read");
		return;
	}
	request = malloc(sizeof(*request));
	if (!request)
		err(1, "malloc");
	request->data = buf->base;
	must(uv_write(request, (uv_stream_t *)&out, &data, 1, written),
	     "write");
}

int main(void)
{
	uv_loop_t *loop = uv_default_loop();

	/* Not uv_guess_handle(), which takes a character device for a file. */
	must(uv_pipe_init(loop, &in, 0), "input");
	must(uv_pipe_open(&in, STDIN_FILENO), "input");
	must(uv_pipe_init(loop, &out, 0), "output");
	must(uv_pipe_open(&out, STDOUT_FILENO), "output");
	must(uv_read_start((uv_stream_t *)&in, allocate, received), "read");
	return uv_run(loop, UV_RUN_DEFAULT);
}
