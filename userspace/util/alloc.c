// SPDX-License-Identifier: GPL-2.0-only
/* Allocation that ends the program instead of failing. */
#include "util/alloc.h"

#include <stdlib.h>
#include <string.h>

#include "util/status.h"

void *xcheck(void *pointer)
{
	if (pointer)
		return pointer;
	/* die() allocates. */
	fputs("fickle: out of memory; in a VM, raise --memory\n", stderr);
	exit(STATUS_INCONCLUSIVE);
}

void *xmalloc(size_t size)
{
	return xcheck(malloc(size ?: 1));
}

void *xcalloc(size_t count, size_t size)
{
	return xcheck(calloc(count ?: 1, size ?: 1));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return xcheck(reallocarray(old, count ?: 1, size ?: 1));
}

void *xmemdup(const void *data, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, data, size) : copy;
}

char *xstrdup(const char *text)
{
	return xcheck(strdup(text));
}

char *xstrndup(const char *text, size_t limit)
{
	return xcheck(strndup(text, limit));
}

char *xvasprintf(const char *fmt, va_list args)
{
	char *text;

	return xcheck(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	return text;
}

FILE *xmemstream(char **text, size_t *size)
{
	return xcheck(open_memstream(text, size));
}

void xmemstream_close(FILE *stream)
{
	if (ferror(stream) || fclose(stream))
		xcheck(NULL);
}

void *array_grow(void *array, size_t *count, size_t size)
{
	size_t used = (*count)++;

	/* The capacity is implied: the count, rounded up to a power of two. */
	if (!(used & (used - 1)))
		array = xreallocarray(array, used ? used * 2 : 1, size);
	memset((char *)array + used * size, 0, size);
	return array;
}
