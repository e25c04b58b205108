/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the suite on one kernel of a matrix. */
#ifndef CONTRACTS_RUN_H
#define CONTRACTS_RUN_H

#include "contracts/suite.h"
#include "report/report.h"
#include "vm/vm.h"

/* The hidden option that makes the command print a transcript and no more. */
#define TRANSCRIPT_OPTION "transcript"

/* On the running kernel, which is the matrix's only one. */
void run_here(const struct suite *suite, struct matrix *matrix);

/* Returns 2, after a message, if a VM cannot have such a kernel. Otherwise 0. */
int check_kernel(const struct vm_spec *machine, const char *name);

/*
 * In a VM like @machine. A VM that fails makes @report inconclusive. Returns 0,
 * or 2 if there is no such kernel.
 */
int run_in_vm(const struct suite *suite, const struct vm_spec *machine,
	      struct matrix *matrix, size_t kernel, struct report *report);

#endif
