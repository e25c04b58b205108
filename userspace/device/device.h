/* SPDX-License-Identifier: GPL-2.0-only */
/* A device that the user named, and the messages for what it refuses. */
#ifndef DEVICE_DEVICE_H
#define DEVICE_DEVICE_H

#include <fickle.h>

#include "device/names.h"
#include "util/message.h"

#define JSON_OPTION(target)                                  \
	{                                                    \
		"json", NULL, "print JSON", .flag = (target) \
	}

/* Items to ask the module for at a time. */
#define LIST_BATCH 64

struct device {
	struct fickle_dev *handle;
	struct fickle_info info; /* as it was when opened */
};

/* Those that return an int give 0, or the exit status after a message. */

int module_check(void);

/* Opens the device @name, which must be of one of @types (ON_*). */
int device_open(struct device *device, const char *name, unsigned int types);

/* Opens argv[0], calls @act with the operands after it, and closes it. */
int device_run(char **argv, unsigned int types,
	       int (*act)(struct device *device, char **operands));

/* Takes a result of libfickle, and explains it if it is a failure. */
int device_result(const char *name, int64_t result);

/*
 * udev opens a new disk for a moment, and an open disk cannot be filled. If that
 * explains @result, waits for the close and returns true: try again. *@tries
 * starts at 0.
 */
bool device_outwait_udev(struct fickle_dev *disk, int result, int *tries);

/* Where the disk is mounted, as a new string, or NULL. */
char *device_mount_point(const struct device *device);

/* Gets all devices, in an array to free. */
int devices_list(struct fickle_info **infos, size_t *count);

#endif
