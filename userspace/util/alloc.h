/* SPDX-License-Identifier: GPL-2.0-only */
/* Allocation that ends the program, with status 3, instead of failing. */
#ifndef UTIL_ALLOC_H
#define UTIL_ALLOC_H

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include "util/macros.h"

#define __never_null __attribute__((returns_nonnull))

/* For other libraries' allocations: returns @pointer unless it is NULL. */
void *xcheck(void *pointer) __never_null;

void *xmalloc(size_t size) __never_null;
void *xcalloc(size_t count, size_t size) __never_null;
void *xreallocarray(void *old, size_t count, size_t size) __never_null;
void *xmemdup(const void *data, size_t size) __never_null;
char *xstrdup(const char *text) __never_null;
char *xstrndup(const char *text, size_t limit) __never_null;
char *xasprintf(const char *fmt, ...) __printf(1, 2) __never_null;
char *xvasprintf(const char *fmt, va_list args) __printf(1, 0) __never_null;

/* Builds a string with stdio. It is complete after xmemstream_close(). */
FILE *xmemstream(char **text, size_t *size) __never_null;
void xmemstream_close(FILE *stream);

void *array_grow(void *array, size_t *count, size_t size) __never_null;

/*
 * Appends a zeroed element and returns its address. Takes the addresses of the
 * array, which starts as NULL and is grown by nothing else, and of its count.
 */
#define ARRAY_PUSH(array_address, count_address)         \
	({                                               \
		__auto_type a_ = (array_address);        \
		size_t *n_ = (count_address);            \
		*a_ = array_grow(*a_, n_, sizeof(**a_)); \
		&(*a_)[*n_ - 1];                         \
	})

#endif
