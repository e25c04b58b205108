// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if io_uring can ask a driver to cancel a command. */
#include "uring_headers.h"

typeof(&io_uring_cmd_mark_cancelable) probe = io_uring_cmd_mark_cancelable;
