/* SPDX-License-Identifier: GPL-2.0-only */
/* One run: a new server, on a network of its own, and its clients. */
#ifndef LOOP_SERVER_TRIAL_H
#define LOOP_SERVER_TRIAL_H

#include "loop/server/state.h"

/* @trial has its inputs set. These return 0, or an exit status after a message. */

/* Runs the client twice, undisturbed, and fills in @reference. */
int trial_run_reference(struct trial *trial, struct reference *reference);
int trial_run(struct trial *trial);

void trial_free(struct trial *trial);
void reference_free(struct reference *reference);

#endif
