/* SPDX-License-Identifier: GPL-2.0-only */
/* Seeded random numbers. A seed gives the same sequence in every release. */
#ifndef UTIL_PRNG_H
#define UTIL_PRNG_H

#include <stddef.h>
#include <stdint.h>

/* Any value is a good seed: "struct prng prng = { seed };". */
struct prng {
	uint64_t state;
};

uint64_t prng_next(struct prng *prng);
/* Uniform in [0, bound); @bound is not 0. */
uint64_t prng_below(struct prng *prng, uint64_t bound);
void prng_fill(struct prng *prng, void *buffer, size_t size);
void prng_shuffle(struct prng *prng, void *array, size_t count, size_t size);

#endif
