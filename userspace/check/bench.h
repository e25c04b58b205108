/* SPDX-License-Identifier: GPL-2.0-only */
/* One crash state, for "fickle bench" to time against the least it could cost. */
#ifndef CHECK_BENCH_H
#define CHECK_BENCH_H

struct state_bench;

/*
 * Records a small run on ext4, and takes the state at its end. Needs root and
 * the module, moves the process into a mount namespace of its own, and ends the
 * program on any failure.
 */
struct state_bench *state_bench_open(void);

/* Builds the state and judges it, as a check does, without comparing files. */
void state_bench_checked(struct state_bench *bench);

/* Builds it too, lest it be mended; then only mounts, verifies and unmounts. */
void state_bench_bare(struct state_bench *bench);

void state_bench_close(struct state_bench *bench);

#endif
