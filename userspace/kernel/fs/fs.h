/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A workload runs once on a disk that logs its writes, and yields a trace. Each
 * state that a cut could have left is then built from the log, mounted, and
 * held against the model of that trace.
 */
#ifndef KERNEL_FS_FS_H
#define KERNEL_FS_FS_H

#include "kernel/interpreter.h"

extern const struct interpreter fs_interpreter;

#endif
