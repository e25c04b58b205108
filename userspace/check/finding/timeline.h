/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells a finding's story in files and calls. */
#ifndef CHECK_FINDING_TIMELINE_H
#define CHECK_FINDING_TIMELINE_H

#include "check/finding/rejection.h"

/* Adds the lost ranges, the files beside the live ones, and the events. */
void timeline_fill(const struct rejection *rejection, struct finding *finding);

#endif
