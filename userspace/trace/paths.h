/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds what a path leads to for a thread of the program. */
#ifndef TRACE_PATHS_H
#define TRACE_PATHS_H

#include <stdbool.h>
#include <sys/types.h>

struct path {
	pid_t process, thread;
	int folder; /* the thread's descriptor, or AT_FDCWD */
	const char *text; /* "" for the folder itself */
	bool follows; /* a symlink at its end */
	bool in_root; /* the folder stands for the root, as RESOLVE_IN_ROOT asks */
};

/* Opens the file with O_PATH, or gives -1. */
int path_open(const struct path *path);

/* The same for the folder that has, or would have, its last @name: a new string. */
int path_open_folder(const struct path *path, char **name);

#endif
