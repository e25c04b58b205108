/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the command in the user's own folder, under the throw-away layer. */
#ifndef AUDIT_RUN_H
#define AUDIT_RUN_H

#include "trace/spec.h"

struct run_result {
	int status; /* as from wait(2) */
	bool interrupted;
};

/*
 * @spec needs only its trace and hooks. A file's name is relative to the current
 * folder, or else its whole path. What the command prints goes to our stderr.
 */
void run_traced(char **command, const struct tracer_spec *spec,
		struct run_result *result);

/* The interned name of the file at a whole @path. */
const char *run_name(const char *path);
/* Where we see the command's file of that name, as a new string. */
char *run_path(const char *name);

#endif
