/* SPDX-License-Identifier: GPL-2.0-only */
/* The fewest numbers that include one of each of some sets. */
#ifndef CHECK_FIX_COVER_H
#define CHECK_FIX_COVER_H

#include <glib.h>
#include <stdbool.h>

/*
 * Each of @sets is a GArray of size_t, the preferred ones first. Sets the numbers
 * in @chosen, which starts cleared and has @count elements. Returns false if it
 * takes more than @most, or too long a search.
 */
bool cover_find(const GPtrArray *sets, size_t most, bool *chosen, size_t count);

#endif
