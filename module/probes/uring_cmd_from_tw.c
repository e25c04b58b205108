// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if task work is given a token rather than the command. */
#include "uring_headers.h"

typeof(&io_uring_cmd_from_tw) probe = io_uring_cmd_from_tw;
