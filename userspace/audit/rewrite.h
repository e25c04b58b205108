/* SPDX-License-Identifier: GPL-2.0-only */
/* One time that a name which had content is given other content. */
#ifndef AUDIT_REWRITE_H
#define AUDIT_REWRITE_H

#include "trace/trace.h"

#define REWRITE_MAX_CALLS 12
/* So much of the content is compared. Past it, only the sizes are. */
#define REWRITE_HEAD 4096

enum way {
	WAY_TRUNCATED, /* and written again */
	WAY_OVERWRITTEN, /* from its start */
	WAY_REPLACED, /* by a rename */
	WAY_REMOVED, /* or renamed away, and then made again */
};

/* Writes that follow each other on one file are joined into one. */
struct calls {
	struct call *items;
	size_t count;
};

struct rewrite {
	enum way way;
	const char *path;
	uint32_t old_file, new_file;
	uint64_t old_size, new_size;
	struct calls calls;
	/* Only of WAY_OVERWRITTEN, and NULL if they could not be read. */
	char *old_head, *new_head;
};

#endif
