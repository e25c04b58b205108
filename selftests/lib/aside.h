/* SPDX-License-Identifier: GPL-2.0-only */
/* A call that may block, made by a child process so that it can be killed. */
#ifndef SELFTESTS_ASIDE_H
#define SELFTESTS_ASIDE_H

#include <stdbool.h>
#include <sys/types.h>

/* No errno, so no expected result equals them. */
#define ASIDE_KILLED (-1000)
#define ASIDE_STUCK (-1001)

/* @call returns 0 to 127, or a negative errno down to -128. */
pid_t aside_start(int (*call)(int fd), int fd);

/* fsync(2) and syncfs(2), as such calls. */
int sync_result(int fd);
int syncfs_result(int fd);

bool aside_running(pid_t child);

/* What the call returned. A child that does not end in time is killed. */
int aside_result(pid_t child);

#endif
