/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads what suite_run() wrote. */
#ifndef CONTRACTS_TRANSCRIPT_H
#define CONTRACTS_TRANSCRIPT_H

#include "contracts/suite.h"

/*
 * Sets each pending contract's outcome on @kernel. It is an error unless every
 * round of @suite is there and gave the same. Those that came to their end in
 * the last round are pending no more. Returns the first that a round left
 * without an end, or NULL.
 */
struct contract *transcript_read(const char *text, size_t size,
				 const struct suite *suite,
				 struct matrix *matrix, size_t kernel);

#endif
