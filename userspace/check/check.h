/* SPDX-License-Identifier: GPL-2.0-only */
/* fickle check, once its arguments are read. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "check/config.h"

/* Checks, here or in VMs, and reports. Returns the exit status. */
int check_main(const struct check_config *config);

#endif
