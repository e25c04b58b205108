/* SPDX-License-Identifier: GPL-2.0-only */
/* A matrix for people. */
#ifndef CONTRACTS_SHOW_H
#define CONTRACTS_SHOW_H

#include <stdio.h>

#include "contracts/matrix.h"

/* What differs between the kernels; nothing if there is only one. */
void show_differences(const struct matrix *matrix, FILE *out);

/* Every contract by kernel, as reStructuredText. */
void show_table(const struct matrix *matrix, FILE *out);

#endif
