/* SPDX-License-Identifier: GPL-2.0-only */
/* All the extended attributes of a file, as one interned string; NULL for none. */
#ifndef UTIL_XATTRS_H
#define UTIL_XATTRS_H

#include <stdbool.h>

const char *xattrs_read(const char *path, bool follow);

/* Some filesystems and users cannot have some attributes, so errors are let pass. */
void xattrs_write(const char *path, const char *xattrs);

#endif
