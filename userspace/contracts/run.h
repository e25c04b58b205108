/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the suite on one kernel of a matrix. */
#ifndef CONTRACTS_RUN_H
#define CONTRACTS_RUN_H

#include "contracts/judge.h"
#include "vm/worker.h"

/* Returns 2, after a message, if a VM cannot have such a kernel. Otherwise 0. */
int check_kernel(const struct vm_spec *machine, const char *name);

/*
 * In a VM like @machine, or on the running kernel if that is NULL. A run that
 * fails makes @report inconclusive. Returns 0, or 2 if there is no such kernel.
 * What differs from @baseline, which may be NULL, is run again.
 */
int run_on_kernel(const struct suite *suite, const struct vm_spec *machine,
		  struct matrix *matrix, size_t kernel,
		  const struct baseline *baseline, struct report *report);

/* The worker's side of that: prints a transcript. */
void run_as_worker(const struct suite *suite, struct matrix *matrix);

#endif
