/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading /proc, where anything may vanish at any time. */
#ifndef LOOP_PROCFS_H
#define LOOP_PROCFS_H

#include <stdbool.h>
#include <sys/types.h>

/* A file in the folder @dir as a new string, or NULL. */
char *proc_read(int dir, const char *name);

/* Whether that file can be read and contains @text. */
bool proc_mentions(int dir, const char *name, const char *text);

/*
 * Calls @visit for each entry of @dir/@name that is a number, giving it that
 * folder and the entry's name. Stops, and returns true, if @visit does.
 */
bool proc_each(int dir, const char *name,
	       bool (*visit)(int dir, const char *entry, void *context),
	       void *context);

/* The process that @thread of our own namespace belongs to, or 0. */
pid_t proc_process_of(pid_t thread);

/* A copy of a descriptor of @thread, or -1. */
int proc_copy_fd(pid_t thread, int fd);

#endif
