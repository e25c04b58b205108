/* SPDX-License-Identifier: GPL-2.0-only */
/* Scripts as people save them. */
#ifndef CHECK_RUN_SCRIPT_H
#define CHECK_RUN_SCRIPT_H

#include <stdbool.h>

#define BLANKS " \t\r\n"

/* Returns 0, or STATUS_USAGE after a message. Unless @required, it may be empty. */
int script_check(const char *path, bool required);

/*
 * Covers a script that cannot run as it was saved (CRLF, a byte order mark, no
 * run bit) with a mended copy. Call it in the check's own mount namespace.
 */
void script_mend(const char *path, const char *name);

#endif
