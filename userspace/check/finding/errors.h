/* SPDX-License-Identifier: GPL-2.0-only */
/* The rules for a run that met a fault: what did it do about the error? */
#ifndef CHECK_FINDING_ERRORS_H
#define CHECK_FINDING_ERRORS_H

#include "check/finding/facts.h"

/* Adds a fact if the program went on as if nothing had happened. */
void errors_examine(struct inquiry *inquiry);

/* Adds a fact in any case, for when no lost call explains the state. */
void errors_conclude(struct inquiry *inquiry);

#endif
