/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The states of one cut differ only where its pending writes go. If a state can be
 * mounted and all its files read without a read from there, all have those files.
 */
#ifndef CHECK_BLOCK_UNREAD_H
#define CHECK_BLOCK_UNREAD_H

#include "check/source.h"

/* Before @state, which may be NULL, is mounted from the scratch disk. */
void unread_watch(struct source *source, const struct state *state);

/* See struct source_ops. */
void unread_learn(const struct state *state, uint64_t digest);
uint64_t unread_foresee(const struct state *state);

#endif
