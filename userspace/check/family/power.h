/* SPDX-License-Identifier: GPL-2.0-only */
/* Power cuts: the workload runs once, and its states are built from the recording. */
#ifndef CHECK_FAMILY_POWER_H
#define CHECK_FAMILY_POWER_H

#include "check/family/queue.h"

extern const struct queue_ops power_queue;

#endif
