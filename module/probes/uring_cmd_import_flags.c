// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if io_uring_cmd_import_fixed() takes the issue flags. */
#include "uring_headers.h"

typeof(io_uring_cmd_import_fixed(0, 0, 0, NULL, NULL, 0)) probe;
