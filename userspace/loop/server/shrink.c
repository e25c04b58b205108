// SPDX-License-Identifier: GPL-2.0-only
/* Finds the fewest items of a list that still make a run fail. */
#include "loop/server/shrink.h"

struct shrinker {
	GArray *list;
	bool (*fails)(const GArray *list, void *context);
	void *context;
	unsigned int runs_left;
	bool gave_up;
};

/* Takes the @count items from @first out, if the rest still fail. */
static bool try_without(struct shrinker *shrinker, guint first, guint count)
{
	g_autoptr(GArray) rest = g_array_copy(shrinker->list);

	if (!count || count == rest->len)
		return false;
	shrinker->gave_up = !shrinker->runs_left;
	if (shrinker->gave_up)
		return false;
	shrinker->runs_left--;
	g_array_remove_range(rest, first, count);
	if (!shrinker->fails(rest, shrinker->context))
		return false;
	g_array_remove_range(shrinker->list, first, count);
	return true;
}

/* From the end, since what follows a failure is seldom needed for it. */
static bool try_chunks(struct shrinker *shrinker, guint size)
{
	bool shrunk = false;

	for (guint end = shrinker->list->len; end; end -= MIN(size, end))
		shrunk |= try_without(shrinker, end - MIN(size, end),
				      MIN(size, end));
	return shrunk;
}

bool shrink_list(GArray *list, bool (*fails)(const GArray *list, void *context),
		 void *context, unsigned int max_runs)
{
	struct shrinker shrinker = { list, fails, context, max_runs, false };

	/* Most mistakes show at the first chance. */
	try_without(&shrinker, 1, list->len - 1);
	for (guint size = list->len / 2; size > 1;
	     size = MIN(size, list->len) / 2)
		try_chunks(&shrinker, size);
	while (try_chunks(&shrinker, 1))
		;
	return !shrinker.gave_up;
}
