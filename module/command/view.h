/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks for commands that reach into a store. */
#ifndef FICKLE_VIEW_H
#define FICKLE_VIEW_H

#include "command/command.h"
#include "store/store.h"

/* Takes the store's lock, unless it refuses the view. */
int fickle_view_lock(struct fickle_call *call, struct fickle_store *store,
		     u32 view);

/* Refuses a range that is outside the store, or too long for one command. */
int fickle_check_range(struct fickle_call *call, u64 offset, u64 length);

#endif
