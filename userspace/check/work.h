/* SPDX-License-Identifier: GPL-2.0-only */
/* A worker's part of a check. */
#ifndef CHECK_WORK_H
#define CHECK_WORK_H

#include "check/config.h"

/* Checks on this kernel. A broken scenario ends the program with status 2. */
struct report *work_do(const struct check_config *config);

#endif
