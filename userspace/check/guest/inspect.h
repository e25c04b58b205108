/* SPDX-License-Identifier: GPL-2.0-only */
/* Looks at files on the disk under test without opening them. */
#ifndef CHECK_GUEST_INSPECT_H
#define CHECK_GUEST_INSPECT_H

#include <sys/types.h>

#include "check/plan/history.h"

/* Fills in what a call records about a file. False if it is not there. */
bool inspect_path(const char *path, bool follow, struct call *call);

/*
 * Where the link @link in /proc leads, relative to the work folder, as a new
 * string. NULL if that is not within the work folder.
 */
char *inspect_link(const char *link);

/* The same for a path that need not exist, whose last part is not followed. */
char *inspect_name(const char *path);

/* The path that a thread passed with @folder_fd, as we can use it; or NULL. */
char *inspect_argument(pid_t thread, int folder_fd, uint64_t address);
bool inspect_memory(pid_t thread, uint64_t address, void *buffer, size_t size);

/* The /proc link of the mapping at @address, as a new string; or NULL. */
char *inspect_mapping(pid_t thread, uint64_t address);

#endif
