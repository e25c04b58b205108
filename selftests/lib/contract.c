// SPDX-License-Identifier: GPL-2.0-only
/* What contract.h's macros call. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "contract_output.h"

#define TIMEOUT_MS 15000
/* With its premise broken, a contract often waits in vain. */
#define BROKEN_TIMEOUT_MS 500

static bool breaking_premises(void)
{
	const char *value = getenv("FICKLE_BREAK_PREMISE");

	return value && *value && strcmp(value, "0") != 0;
}

void contract_line(const char *fmt, ...)
{
	char text[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	for (char *end = text; (end = strpbrk(end, "\r\n"));)
		*end = ' ';
	/* Unbuffered: tests fork, and end without flushing. */
	dprintf(STDOUT_FILENO, "# contract: %s\n", text);
}

bool contract_break_premise(void)
{
	static bool told;

	if (!breaking_premises())
		return false;
	if (!told)
		contract_line("premise broken");
	told = true;
	return true;
}

int contract_timeout_ms(void)
{
	return breaking_premises() ? BROKEN_TIMEOUT_MS : TIMEOUT_MS;
}

const char *contract_result(long result)
{
	static __thread char text[24];
	const char *name = result < 0 ? strerrorname_np((int)-result) : NULL;

	if (name)
		return name;
	snprintf(text, sizeof(text), "%ld", result);
	return text;
}
