// SPDX-License-Identifier: GPL-2.0-only
/* A weighted round of lists, each walked in strides of the golden ratio. */
#include "check/plan/order.h"

#include "util/prng.h"

#define GOLDEN_SECTION 0.3819660112501051

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

void order_add(struct order *order, uint64_t size, uint64_t weight,
	       uint64_t seed)
{
	struct order_list *list = &order->lists[order->nr_lists];
	struct prng prng = { seed + order->nr_lists++ };

	*list = (struct order_list){ .size = size, .weight = weight };
	list->ring = size - (size && !order->left);
	order->left += size;
	if (!list->ring)
		return;
	list->next = prng_below(&prng, list->ring);
	list->step = (uint64_t)((double)list->ring * GOLDEN_SECTION);
	while (common_divisor(list->step, list->ring) != 1)
		list->step++;
}

bool order_next(struct order *order, size_t *list, uint64_t *item)
{
	struct order_list *best = NULL;

	for (size_t i = 0; i < order->nr_lists; i++) {
		struct order_list *other = &order->lists[i];

		if (other->taken == other->size)
			continue;
		if (!best || (other->taken + 1) * best->weight <
				     (best->taken + 1) * other->weight)
			best = other;
	}
	if (!best)
		return false;
	*list = best - order->lists;
	if (!best->taken && best->ring < best->size) {
		*item = best->ring;
	} else {
		*item = best->next;
		best->next = (best->next + best->step) % best->ring;
	}
	best->taken++;
	order->left--;
	return true;
}
