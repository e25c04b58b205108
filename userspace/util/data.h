/* SPDX-License-Identifier: GPL-2.0-only */
/* Where fickle's own files are, in a build folder or once installed. */
#ifndef UTIL_DATA_H
#define UTIL_DATA_H

/* The running program. It has the same path in a VM. */
const char *program_path(void);

/* Returns, as a new string, the path of "selftests", "examples/sqlite"... */
char *data_path(const char *name);

#endif
