/* SPDX-License-Identifier: GPL-2.0-only */
/* Random acts on a few named devices that several processes share. */
#ifndef SELFTESTS_CHAOS_H
#define SELFTESTS_CHAOS_H

#include <fickle.h>

#include "util/prng.h"

#define CHAOS_SIZE (16 << 20)
#define CHAOS_MAX_ACTS 24

/* How often each act succeeded. It may be in shared memory. */
struct chaos_tally {
	uint64_t done[CHAOS_MAX_ACTS];
};

/* NULL past the last act. */
const char *chaos_act_name(unsigned int act);

/* One act of control or of I/O. Failing is normal: others are at work too. */
void chaos_control(struct prng *prng, struct chaos_tally *tally);
void chaos_io(struct prng *prng, struct chaos_tally *tally);

/*
 * Adds a rule of any action that @dev may take, with waits of milliseconds.
 * A call that the rule cuts short moves a multiple of @grain bytes.
 */
int chaos_inject(struct prng *prng, struct fickle_dev *dev, unsigned int grain);

void chaos_destroy_all(void);

#endif
