/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether the model allows a state. The names must be, all together, those of a
 * state of the model. A file's size, its attributes and each of its bytes are judged
 * one by one, so a mix of two allowed states may pass where the model has none.
 */
#ifndef KERNEL_FS_JUDGE_H
#define KERNEL_FS_JUDGE_H

#include "check/model/model.h"
#include "check/model/syncs.h"

/* The name of the calls by which a collapse or an insert moves a file's bytes. */
#define SHIFT "shift"

/* A moment of a trace. Positions are in its calls. */
struct moment {
	const struct model *model;
	const struct trace *trace;
	const GArray
		*saved; /* from find_saved_steps(); NULL if there was no cut */
	size_t ended, begun;
	size_t excused; /* the calls from this one on may be lost, even if synced */
};

/* The first difference from the nearest state that is allowed. */
struct difference {
	const char *what; /* "name", "size", "mode", "xattr" or "data" */
	char text[160]; /* "a has 4096 bytes, not 0" */
	char command[160]; /* that shows it, in a shell */
};

bool state_is_allowed(const struct moment *moment, const struct tree *state,
		      struct difference *difference);

/* The first @size bytes of a file, with zeroes past its end, to be freed. */
char *node_bytes(const struct node *node, uint64_t size);

#endif
