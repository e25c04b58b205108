/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An emulated CPU forgets its cached addresses whenever it changes from one
 * process to another. A tracer and its program change places at every call, and
 * both keep theirs if the tracer has a CPU to itself.
 */
#ifndef VM_SPARE_CPU_H
#define VM_SPARE_CPU_H

#include <stdbool.h>

/* Moves this thread to the guest's spare CPU, or back. Without one, it stays. */
void spare_cpu_use(bool wanted);

#endif
