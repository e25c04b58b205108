/* SPDX-License-Identifier: GPL-2.0-only */
/* Visits the items of several lists so that any start is a fair sample. */
#ifndef CHECK_PLAN_ORDER_H
#define CHECK_PLAN_ORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ORDER_MAX_LISTS 32

/*
 * Lists take turns in proportion to their weights. The first starts at its
 * last item; each goes on from a seeded place in even jumps. Starts zeroed.
 */
struct order {
	struct order_list {
		uint64_t size, weight, taken;
		uint64_t ring, step, next; /* all items, or all but the last */
	} lists[ORDER_MAX_LISTS];
	size_t nr_lists;
	uint64_t left;
};

void order_add(struct order *order, uint64_t size, uint64_t weight,
	       uint64_t seed);
/* Returns false once every item has been visited. */
bool order_next(struct order *order, size_t *list, uint64_t *item);

#endif
