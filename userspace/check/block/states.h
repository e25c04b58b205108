/* SPDX-License-Identifier: GPL-2.0-only */
/* The fault model applied to a disk's log: its cuts, and the disk that each leaves. */
#ifndef CHECK_BLOCK_STATES_H
#define CHECK_BLOCK_STATES_H

#include "check/block/log.h"

/* See struct source_ops. */
void states_plan(struct recording *recording, const struct span *span);

/*
 * What to write, in order, to a disk that holds the cut's settled writes. The
 * caller frees the array.
 */
struct fickle_log_range *states_ranges(const struct recording *recording,
				       const struct crash_state *state,
				       size_t *count);

/* Puts a crash state on @disk. Nothing may be mounted. */
void states_build(const struct state *state, struct fickle_dev *disk);

/* How many entries had been submitted at the cut. */
size_t states_log_position(const struct state *state);

#endif
