/* SPDX-License-Identifier: GPL-2.0-only */
/* A disk's log in a recording's file. See struct source_ops. */
#ifndef CHECK_BLOCK_STORED_H
#define CHECK_BLOCK_STORED_H

#include "check/source.h"

void stored_put(const struct recording *recording,
		struct archive_writer *writer);
bool stored_get(struct recording *recording, struct archive *archive);

#endif
