/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of the kernel that workloads can be tried on. */
#ifndef KERNEL_SUBJECTS_H
#define KERNEL_SUBJECTS_H

#include "kernel/interpreter.h"

/* Ends with {}. */
extern const struct subject subjects[];

/* Returns NULL if there is none. */
const struct subject *subject_find(const char *name);

#endif
