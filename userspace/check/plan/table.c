// SPDX-License-Identifier: GPL-2.0-only
/* Open addressing. The keys are hashes already, and 0 marks a free cell. */
#include "check/plan/table.h"

#include <stdlib.h>

#include "util/alloc.h"

static struct table_cell *find(const struct table *table, uint64_t hash)
{
	size_t i = hash % table->size;

	while (table->cells[i].hash && table->cells[i].hash != hash)
		i = (i + 1) % table->size;
	return &table->cells[i];
}

static void grow(struct table *table)
{
	struct table old = *table;

	table->size = 2 * old.size + 61;
	table->cells = xcalloc(table->size, sizeof(*table->cells));
	for (size_t i = 0; i < old.size; i++)
		if (old.cells[i].hash)
			*find(table, old.cells[i].hash) = old.cells[i];
	free(old.cells);
}

uint64_t *table_slot(struct table *table, uint64_t hash)
{
	struct table_cell *cell;

	if (2 * table->used >= table->size)
		grow(table);
	hash = hash ?: UINT64_MAX;
	cell = find(table, hash);
	if (!cell->hash) {
		cell->hash = hash;
		table->used++;
	}
	return &cell->value;
}

void table_free(struct table *table)
{
	free(table->cells);
	*table = (struct table){};
}
