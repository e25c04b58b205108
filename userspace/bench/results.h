/* SPDX-License-Identifier: GPL-2.0-only */
/* The samples of the running benchmark, as medians and spreads. */
#ifndef BENCH_RESULTS_H
#define BENCH_RESULTS_H

#include "bench/bench.h"

/* Sets the members "tables" and "comparisons" of @result. */
void results_to_json(struct json_object *result);

#endif
