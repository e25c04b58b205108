/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading /proc, where anything may vanish at any time. */
#ifndef LOOP_PROCFS_H
#define LOOP_PROCFS_H

#include <stdbool.h>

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

#endif
