/* SPDX-License-Identifier: GPL-2.0-only */
/* A filesystem's own mkfs and fsck. */
#ifndef CHECK_BLOCK_TOOLS_H
#define CHECK_BLOCK_TOOLS_H

#include "check/block/filesystems.h"

/* These end the program with a message if they fail. */
void tools_require_mkfs(const struct filesystem *fs);
void tools_mkfs(const struct disk_spec *spec, const char *device);

/*
 * Runs fsck as a boot would, if @fs needs that. Returns false if fsck gave up.
 * @damage becomes a new string with all that it said of real damage, or NULL.
 */
bool tools_fsck(const struct filesystem *fs, const char *device, char **damage);

#endif
