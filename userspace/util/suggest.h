/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the word that a mistyped one was meant to be. */
#ifndef UTIL_SUGGEST_H
#define UTIL_SUGGEST_H

#include <stddef.h>

/* Set @typed, offer each valid word, then read @best: NULL if none is near. */
struct suggestion {
	const char *typed;
	const char *best;
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *word);

#endif
