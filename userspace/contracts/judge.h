/* SPDX-License-Identifier: GPL-2.0-only */
/* Decides what a matrix means, alone or against a baseline. */
#ifndef CONTRACTS_JUDGE_H
#define CONTRACTS_JUDGE_H

#include "contracts/suite.h"
#include "report/report.h"

struct baseline {
	const char *path;
	struct matrix matrix;
	size_t column[MAX_KERNELS]; /* its kernel for each of the run's */
};

/*
 * Loads @baseline->path and pairs its kernels with those of @run, which has not
 * run yet. Returns 0, or 2 after a message.
 */
int baseline_open(struct baseline *baseline, const struct matrix *run);

/* Adds cases and findings to @report. @baseline may be NULL. */
void judge(const struct matrix *run, const struct suite *suite,
	   const struct baseline *baseline, struct report *report);

#endif
