// SPDX-License-Identifier: GPL-2.0-only
/* The guest's end of the line to the launcher. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "vm/guest/guest.h"

#define PORT_TRIES 30000

static int port = -1;
static int kernel_log = -1;

/* The port appears some time after its driver has loaded. */
void port_open(void)
{
	glob_t found;

	kernel_log = open("/dev/kmsg", O_WRONLY | O_CLOEXEC);
	for (int i = 0; i < PORT_TRIES; i++) {
		if (!glob("/dev/vport*p1", 0, NULL, &found)) {
			port = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
			globfree(&found);
		}
		if (port >= 0)
			return;
		usleep(1000);
	}
	give_up("no virtio port; the kernel needs VIRTIO_PCI and VIRTIO_CONSOLE");
}

bool write_fully(int fd, const void *data, size_t size)
{
	while (size) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, data, size));

		if (done < 0)
			return false;
		data += done;
		size -= done;
	}
	return true;
}

void port_send(enum frame_type type, const void *data, size_t size)
{
	static struct {
		struct frame_header header;
		char data[FRAME_CHUNK];
	} frame;

	frame.header = (struct frame_header){ type, size };
	if (size)
		memcpy(frame.data, data, size);
	if (!write_fully(port, &frame, sizeof(frame.header) + size))
		_exit(1);
}

static void read_fully(void *data, size_t size)
{
	while (size) {
		ssize_t done = TEMP_FAILURE_RETRY(read(port, data, size));

		if (done < 0)
			_exit(1);
		/* The port reads as empty while QEMU reconnects it. */
		if (!done)
			usleep(1000);
		data += done;
		size -= done;
	}
}

void *port_receive(struct frame_header *header)
{
	void *data;

	read_fully(header, sizeof(*header));
	data = calloc(1, header->size + 1UL);
	if (!data)
		_exit(1);
	read_fully(data, header->size);
	return data;
}

void finish(enum frame_type type, const void *data, size_t size)
{
	static const char end[] = "<0>" CONSOLE_END "\n";

	write_fully(kernel_log, end, strlen(end));
	port_send(type, data, size);
	for (;;)
		pause();
}

void give_up(const char *fmt, ...)
{
	char text[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	if (port >= 0)
		finish(FRAME_FAILED, text, strlen(text) + 1);
	/* The kernel panics when init exits, and the host shows the console. */
	dprintf(kernel_log, "<0>%s\n", text);
	_exit(1);
}
