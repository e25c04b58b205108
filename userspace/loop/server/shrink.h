/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the fewest items of a list that still make a run fail. */
#ifndef LOOP_SERVER_SHRINK_H
#define LOOP_SERVER_SHRINK_H

#include <glib.h>
#include <stdbool.h>

/*
 * Takes items out of @list, which fails, for as long as it still @fails. Returns
 * true if no single one can go, or false if @max_runs did not tell.
 */
bool shrink_list(GArray *list, bool (*fails)(const GArray *list, void *context),
		 void *context, unsigned int max_runs);

#endif
