// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if a command points at its whole SQE. */
#include "uring_headers.h"

size_t probe = offsetof(struct io_uring_cmd, sqe);
