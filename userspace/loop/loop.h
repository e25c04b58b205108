/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks a program that copies one descriptor to another. */
#ifndef LOOP_LOOP_H
#define LOOP_LOOP_H

#include "loop/spec.h"
#include "report/report.h"

/* Adds the results to @report. Returns 0, or an exit status after a message. */
int loop_check(const struct loop_spec *spec, struct report *report);

#endif
