// SPDX-License-Identifier: GPL-2.0-only
/* The SplitMix64 generator. */
#include "util/prng.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

uint64_t prng_next(struct prng *prng)
{
	uint64_t bits;

	prng->state += 0x9e3779b97f4a7c15ULL;
	bits = prng->state;
	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
	return bits ^ bits >> 31;
}

uint64_t prng_below(struct prng *prng, uint64_t bound)
{
	/* The lowest 2^64 % bound draws would favour small results. */
	uint64_t biased = -bound % bound;
	uint64_t draw;

	do {
		draw = prng_next(prng);
	} while (draw < biased);
	return draw % bound;
}

void prng_fill(struct prng *prng, void *buffer, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t bits = htole64(prng_next(prng));

		memcpy((char *)buffer + at, &bits,
		       MIN(sizeof(bits), size - at));
	}
}

void prng_shuffle(struct prng *prng, void *array, size_t count, size_t size)
{
	for (; count > 1; count--) {
		char *last = (char *)array + (count - 1) * size;
		char *pick = (char *)array + prng_below(prng, count) * size;

		for (size_t i = 0; i < size; i++) {
			char byte = last[i];

			last[i] = pick[i];
			pick[i] = byte;
		}
	}
}
