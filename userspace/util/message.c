// SPDX-License-Identifier: GPL-2.0-only
/* One-line messages on standard error. */
#include "util/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/text.h"

static char *last_line;
static bool dying;

void message_status_line(const char *text)
{
	static bool drawn;

	if (text || drawn)
		fprintf(stderr, "\r%s\033[K", text ?: "");
	drawn = text;
}

static __printf(2, 0) void say(const char *kind, const char *fmt, va_list args)
{
	int saved = errno;
	char *raw = xvasprintf(fmt, args);
	char *line = text_line(raw);

	message_status_line(NULL);
	fflush(stdout);
	fprintf(stderr, "fickle: %s%s\n", kind, line);
	free(last_line);
	last_line = line;
	free(raw);
	errno = saved;
}

void message(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say("", fmt, args);
	va_end(args);
}

void warning(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say("warning: ", fmt, args);
	va_end(args);
}

int fail(enum status status, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say("", fmt, args);
	va_end(args);
	return status;
}

void die(enum status status, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	say("", fmt, args);
	va_end(args);
	dying = true;
	exit(status);
}

const char *message_fatal(void)
{
	return dying ? last_line : NULL;
}
