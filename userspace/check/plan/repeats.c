// SPDX-License-Identifier: GPL-2.0-only
/* Names that differ only in their numbers count as one. */
#include "check/plan/repeats.h"

#include <xxhash.h>

#include "check/run/names.h"

size_t repeats_start(const struct trace *trace)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	const char *path = NULL, *pattern = name_pattern(path);
	size_t start = 0;

	for (size_t i = 0; i < trace->nr_calls; i++) {
		const struct call *call = &trace->calls[i];
		uint64_t key;

		/* Output has no site if it was read before its call had ended. */
		if (call->kind == CALL_OUTPUT && !call->stack)
			continue;
		if (call->path != path)
			pattern = name_pattern(call->path);
		path = call->path;
		key = XXH3_64bits((size_t[]){ (size_t)call->stack,
					      (size_t)pattern, call->kind },
				  3 * sizeof(size_t));
		if (g_hash_table_add(seen, GSIZE_TO_POINTER(key)))
			start = i + 1;
	}
	return start;
}
