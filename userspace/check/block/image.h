/* SPDX-License-Identifier: GPL-2.0-only */
/* A disk's content in an archive: the blocks that are not all zeroes. */
#ifndef CHECK_BLOCK_IMAGE_H
#define CHECK_BLOCK_IMAGE_H

#include <fickle.h>

#include "check/formats/archive.h"

void image_put(struct archive_writer *writer, struct fickle_dev *disk,
	       enum fickle_view view);

/* Whether every extent lies on whole sectors of a disk of @size. */
bool image_fits(const struct archive *archive, uint64_t size);

/* @disk must be empty. */
void image_get(const struct archive *archive, struct fickle_dev *disk);

#endif
