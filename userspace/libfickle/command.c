// SPDX-License-Identifier: MIT
/* The envelope, and the reasons for failures. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "private.h"

static __thread char last_error[512];

const char *fickle_error(void)
{
	return last_error;
}

int libfickle_fail(int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(last_error, sizeof(last_error), format, args);
	va_end(args);
	return -error;
}

int libfickle_fail_errno(const char *what)
{
	int error = errno;

	return libfickle_fail(error, "%s: %s", what, strerror(error));
}

int fickle_control_open(void)
{
	int fd = open(FICKLE_CONTROL_PATH, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		return libfickle_fail(ENOENT,
				      "the fickle module is not loaded");
	return libfickle_fail_errno(FICKLE_CONTROL_PATH);
}

static int issue(int fd, unsigned int op, void *args, size_t size)
{
	struct fickle_cmd envelope = {
		.arg = libfickle_address(args),
		.size = size > UINT32_MAX ? UINT32_MAX : size,
	};

	return ioctl(fd, op, &envelope);
}

int fickle_command(int fd, unsigned int op, void *args, size_t size)
{
	int result = issue(fd, op, args, size), error = errno;
	struct fickle_why why = {};

	if (result >= 0)
		return result;
	issue(fd, FICKLE_CMD_WHY, &why, sizeof(why));
	return libfickle_fail(error, "%s",
			      why.text[0] ? why.text : strerror(error));
}

int fickle_control(struct fickle_dev *dev, unsigned int op, void *args,
		   size_t size)
{
	if (size >= sizeof(dev->id))
		memcpy(args, &dev->id, sizeof(dev->id));
	return fickle_command(dev->control, op, args, size);
}

int fickle_list(struct fickle_dev *dev, unsigned int op, uint64_t *cursor,
		void *items, unsigned int count, size_t item_size)
{
	int fd = dev ? dev->control : fickle_control_open();
	struct fickle_list list = {
		.dev = dev ? dev->id : 0,
		.count = count,
		.items = libfickle_address(items),
		.item_size = item_size > UINT32_MAX ? UINT32_MAX : item_size,
		.cursor = *cursor,
	};
	int result;

	if (fd < 0)
		return fd;
	result = fickle_command(fd, op, &list, sizeof(list));
	if (result >= 0)
		*cursor = list.cursor;
	if (!dev)
		close(fd);
	return result;
}
