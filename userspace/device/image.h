/* SPDX-License-Identifier: GPL-2.0-only */
/* A device's store as a sparse file. Both return 0, or a status after a message. */
#ifndef DEVICE_IMAGE_H
#define DEVICE_IMAGE_H

#include "device/device.h"

/* @path must not exist, and does not after a failure. */
int image_save(struct device *device, enum fickle_view view, const char *path);

/* Fills a new disk, which is at least @size bytes, from @fd. */
int image_load(struct fickle_dev *disk, int fd, uint64_t size,
	       const char *path);

#endif
