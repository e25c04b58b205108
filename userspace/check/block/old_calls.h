/* SPDX-License-Identifier: GPL-2.0-only */
/* Release 0.1 recorded fewer calls, and kept the output in the disk's log. */
#ifndef CHECK_BLOCK_OLD_CALLS_H
#define CHECK_BLOCK_OLD_CALLS_H

#include "check/source.h"

/* Makes the trace from those, given the log. Returns false if they are damaged. */
bool old_calls_get(struct recording *recording);

#endif
