/* SPDX-License-Identifier: GPL-2.0-only */
/* The results of fickle bench, which are kept as JSON, for people to read. */
#ifndef BENCH_OUTPUT_H
#define BENCH_OUTPUT_H

#include <stdio.h>

#include "util/json.h"

/* Every plot has this near its start, which tells it from the user's own pictures. */
#define BENCH_PLOT_MARK "<!-- fickle bench -->\n"

void bench_write_text(struct json_object *results, FILE *out);
void bench_write_plot(struct json_object *results, struct json_object *table,
		      FILE *out);

/* "6.12.1, 1 CPU, under emulation", as a new string. */
char *bench_machine(struct json_object *results);

static inline const char *text_of(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?:
									     "";
}

static inline double number_of(struct json_object *object, const char *key)
{
	return json_object_get_double(json_object_object_get(object, key));
}

static inline size_t length_of(struct json_object *object, const char *key)
{
	struct json_object *array = json_object_object_get(object, key);

	return array ? json_object_array_length(array) : 0;
}

static inline struct json_object *item_of(struct json_object *object,
					  const char *key, size_t index)
{
	return json_object_array_get_idx(json_object_object_get(object, key),
					 index);
}

#endif
