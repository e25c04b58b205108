/* SPDX-License-Identifier: GPL-2.0-only */
/* The cases for a program that copies. */
#ifndef LOOP_CASES_H
#define LOOP_CASES_H

#include "loop/run.h"

/* Ends with {}. */
extern const struct loop_case loop_cases[];

#endif
