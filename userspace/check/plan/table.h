/* SPDX-License-Identifier: GPL-2.0-only */
/* A map from hashes to numbers. */
#ifndef CHECK_PLAN_TABLE_H
#define CHECK_PLAN_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
struct table {
	struct table_cell {
		uint64_t hash, value;
	} * cells;
	size_t size, used;
};

/* The value of @hash, which starts as 0. It lasts until the next call. */
uint64_t *table_slot(struct table *table, uint64_t hash);
void table_free(struct table *table);

#endif
