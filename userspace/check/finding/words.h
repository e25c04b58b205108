/* SPDX-License-Identifier: GPL-2.0-only */
/* The sentences of a finding. */
#ifndef CHECK_FINDING_WORDS_H
#define CHECK_FINDING_WORDS_H

#include "check/finding/rejection.h"

const char *words_class(const struct rejection *rejection);
/* "after a power cut", or how else the oracle came to see the state. */
const char *words_view(const struct state *state);

/* Gives @finding its title, fault, diagnosis, fix and outputs. */
void words_fill(const struct rejection *rejection, struct finding *finding);

#endif
