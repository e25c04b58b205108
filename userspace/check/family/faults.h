/* SPDX-License-Identifier: GPL-2.0-only */
/* Faults that the program meets: its reaction matters, so each takes a run. */
#ifndef CHECK_FAMILY_FAULTS_H
#define CHECK_FAMILY_FAULTS_H

#include "check/family/queue.h"

extern const struct queue_ops fault_queue;

#endif
