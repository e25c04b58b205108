// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if io_uring_cmd_done() takes a second result and the issue flags. */
#include "uring_headers.h"

typeof(io_uring_cmd_done(NULL, 0, 0, 0)) *probe;
