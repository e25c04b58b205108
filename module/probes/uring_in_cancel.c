// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if the count of a task's cancellations is called in_cancel. */
#include "uring_headers.h"

size_t probe = offsetof(struct io_uring_task, in_cancel);
