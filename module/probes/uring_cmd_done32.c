// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if io_uring_cmd_done32() exists. */
#include "uring_headers.h"

typeof(&io_uring_cmd_done32) probe = io_uring_cmd_done32;
