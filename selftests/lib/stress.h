/* SPDX-License-Identifier: GPL-2.0-only */
/* How long and from which seed the stress tests run. */
#ifndef SELFTESTS_STRESS_H
#define SELFTESTS_STRESS_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Longer than the longest run; the tests watch for hangs themselves. */
#define STRESS_TIMEOUT 1500

/* A kernel with the sanitizers is about this many times slower. */
#define DEBUG_SLOWDOWN 5

/* @quick for "make test", @full for "make test-all". */
static inline unsigned int stress_seconds(unsigned int quick, unsigned int full)
{
	return getenv("FICKLE_TEST_ALL") ? full : quick;
}

static inline unsigned int stress_rounds(unsigned int quick, unsigned int full)
{
	if (!access("/sys/kernel/debug/kmemleak", F_OK))
		full /= DEBUG_SLOWDOWN;
	return getenv("FICKLE_TEST_ALL") && full > quick ? full : quick;
}

static inline uint64_t stress_seed(void)
{
	uint64_t seed = strtoull(getenv("FICKLE_SEED") ?: "1", NULL, 0);

	printf("# FICKLE_SEED=%llu\n", (unsigned long long)seed);
	return seed;
}

#endif
