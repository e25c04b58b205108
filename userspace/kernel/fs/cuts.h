/* SPDX-License-Identifier: GPL-2.0-only */
/* What a disk holds after a power cut, as parts of its log. */
#ifndef KERNEL_FS_CUTS_H
#define KERNEL_FS_CUTS_H

#include <fickle.h>
#include <glib.h>
#include <stdbool.h>

#define DISK_UNIT 4096

/* What becomes of the writes that are not yet durable. Any other number is a seed. */
#define KEEP_NONE 0
#define KEEP_ALL 1

/*
 * The power goes as entry @cut of the @count, which is a flush, is submitted;
 * or at the end, if @cut is @count. Returns a new array of struct fickle_log_range,
 * in the order in which they apply.
 */
GArray *cut_ranges(const struct fickle_log_entry *entries, size_t count,
		   size_t cut, uint64_t keep);

#endif
