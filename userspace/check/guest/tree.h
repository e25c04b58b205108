/* SPDX-License-Identifier: GPL-2.0-only */
/* The files in the work folder, taken as a whole. */
#ifndef CHECK_GUEST_TREE_H
#define CHECK_GUEST_TREE_H

#include "check/plan/diagnose.h"

/*
 * A hash of names, types, contents, modes, owners, links, xattrs, mtimes and
 * read errors. False if it was not complete by @deadline.
 */
bool tree_digest(uint64_t deadline, uint64_t *digest);

/* A hash that any change moves, and that reads no content. */
uint64_t tree_stamp(void);

/*
 * Adds a CALL_EXISTS for each file. With @map, it also gives O_DIRECT writes the
 * owners that their blocks have now.
 */
void tree_name_files(struct history *history, bool map);

/* For struct evidence. */
bool tree_look_up(const void *context, const char *path,
		  struct recovered_file *file);

#endif
