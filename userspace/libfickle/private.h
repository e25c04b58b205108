/* SPDX-License-Identifier: MIT */
/* What the library's own files share. */
#ifndef FICKLE_PRIVATE_H
#define FICKLE_PRIVATE_H

#include <sys/types.h>

#include "fickle.h"

/* @owner is -1 unless the device dies with the handle. */
struct fickle_dev {
	int control;
	int owner;
	uint32_t id;
	dev_t number;
	char name[FICKLE_NAME_SIZE];
	char path[sizeof(FICKLE_DEVICE_DIR) + FICKLE_NAME_SIZE];
};

/* Sets the text of fickle_error(), and returns -@error. */
int libfickle_fail(int error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Fails with errno, as "@what: its text". */
int libfickle_fail_errno(const char *what);

static inline uint64_t libfickle_address(const void *pointer)
{
	return (uintptr_t)pointer;
}

#endif
