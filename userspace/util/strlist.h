/* SPDX-License-Identifier: GPL-2.0-only */
/* A growing list of strings, which can also serve as an argument vector. */
#ifndef UTIL_STRLIST_H
#define UTIL_STRLIST_H

#include <stdbool.h>
#include <stddef.h>

#include "util/macros.h"

/* Starts zeroed. Owns its strings. Once not empty, items[count] is NULL. */
struct strlist {
	char **items;
	size_t count;
};

void strlist_add(struct strlist *list, const char *text);
void strlist_addf(struct strlist *list, const char *fmt, ...) __printf(2, 3);
/* Adds each piece of @text between @separators, empty ones too. */
void strlist_split(struct strlist *list, const char *text,
		   const char *separators);
bool strlist_has(const struct strlist *list, const char *text);
char *strlist_join(const struct strlist *list, const char *separator);
void strlist_free(struct strlist *list);

#endif
