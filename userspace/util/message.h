/* SPDX-License-Identifier: GPL-2.0-only */
/* One-line messages: "fickle: thing: cause; next step". */
#ifndef UTIL_MESSAGE_H
#define UTIL_MESSAGE_H

#include "util/macros.h"
#include "util/status.h"

/*
 * All of these print one line on standard error. They add the prefix and the
 * newline, understand %m, keep errno, and escape what a terminal would obey,
 * so untrusted text may be passed as it is.
 */
void message(const char *fmt, ...) __printf(1, 2);
void warning(const char *fmt, ...) __printf(1, 2);

/* Returns @status, for "return fail(...)". */
int fail(enum status status, const char *fmt, ...) __printf(2, 3);
void die(enum status status, const char *fmt, ...) __printf(2, 3) __noreturn;
/* What die() has said, for a handler that runs at exit; or NULL. */
const char *message_fatal(void);

/* Redraws a terminal's last line. NULL erases it, as any message does. */
void message_status_line(const char *text);

#endif
