/* SPDX-License-Identifier: GPL-2.0-only */
/* A matrix as the "extra" member of report.json, where it serves as a baseline. */
#ifndef CONTRACTS_STORED_H
#define CONTRACTS_STORED_H

#include "contracts/matrix.h"
#include "report/report.h"

#define CONTRACTS_TOOL "contracts"

void matrix_store(const struct matrix *matrix, struct report *report);

/* Reads a report.json or its folder. Returns 0, or 2 after a message. */
int matrix_load(struct matrix *matrix, const char *path);

#endif
