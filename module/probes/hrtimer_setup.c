// SPDX-License-Identifier: GPL-2.0-only
/* Compiles if hrtimer_setup() exists. */
#include <linux/hrtimer.h>

typeof(&hrtimer_setup) probe = hrtimer_setup;
