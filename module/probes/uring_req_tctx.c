// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a request points at its task's context, not at the task. */
#include "uring_headers.h"

size_t probe = offsetof(struct io_kiocb, tctx);
