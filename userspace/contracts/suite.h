/* SPDX-License-Identifier: GPL-2.0-only */
/* The contracts in a kselftest tree: finding them, and running them here. */
#ifndef CONTRACTS_SUITE_H
#define CONTRACTS_SUITE_H

#include "contracts/matrix.h"

/* Lines that suite_run() puts around the programs' own output. */
#define MARK_ROUND "# fickle: round"
#define MARK_BROKEN_ROUND "# fickle: round with broken premises"
#define MARK_PROGRAM "# fickle: program "
#define MARK_EXIT "# fickle: exit "

struct suite {
	const char *folder; /* holds kselftest-list.txt */
	bool own; /* fickle's, where only some collections hold contracts */
	char *const *patterns; /* ends with NULL; none selects all */
	unsigned int rounds;
	bool prove; /* add a round with the premises broken */
};

/*
 * A pattern is a glob. It selects a name if it matches whole parts of it, one or
 * several in a row; '/' and '.' separate the parts.
 */
bool suite_selects(const struct suite *suite, const char *name);

/* Adds the selected contracts. Returns 0, or an exit status after a message. */
int suite_list(const struct suite *suite, struct matrix *matrix);

/* Runs the pending ones on this kernel, and writes their transcript to @fd. */
void suite_run(const struct suite *suite, const struct matrix *matrix, int fd);

#endif
