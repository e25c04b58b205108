/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the fewest items of a list that still make a run fail. */
#ifndef UTIL_SHRINK_H
#define UTIL_SHRINK_H

#include <stdbool.h>
#include <stddef.h>

enum shrink_answer {
	SHRINK_FAILS,
	SHRINK_PASSES,
	SHRINK_STOP,
};

/* Tries the list less @count items from @first. If it fails, they stay out. */
typedef enum shrink_answer shrink_fn(void *context, size_t first, size_t count);

/*
 * Takes ever smaller pieces out of a failing list of @length items. Returns
 * whether it came to the end: no single item is then needless.
 */
bool shrink_list(size_t length, shrink_fn *try_without, void *context);

#endif
