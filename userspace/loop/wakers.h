/* SPDX-License-Identifier: GPL-2.0-only */
/* What might wake a sleeping program without any help from the checker. */
#ifndef LOOP_WAKERS_H
#define LOOP_WAKERS_H

#include "loop/outside.h"

/*
 * One such thing for the sandbox with this @proc, such as "a timerfd", or NULL if
 * none is known. It errs towards naming something.
 */
const char *find_waker(int proc, const struct known_sockets *known);

#endif
