/* SPDX-License-Identifier: GPL-2.0-only */
/* Watches a server and its client for a crash, a hang or a spin. */
#ifndef LOOP_SERVER_WATCH_H
#define LOOP_SERVER_WATCH_H

#include "loop/server/state.h"
#include "util/macros.h"

/* Sets the outcome, and keeps the trace and the logs as they are now. */
void trial_decide(struct trial *trial, enum trial_outcome outcome,
		  const char *format, ...) __printf(3, 4);
/* Passes on libfickle's @result. A failure leaves the trial undecided. */
long trial_must(struct trial *trial, long result);
/* Keeps the trace in @trial->events. */
void trial_keep_events(struct trial *trial);

/* All of these return early once there is an outcome. */

/* Returns false if the server ends, or rests for good, without listening. */
bool await_listeners(struct trial *trial);
/* A client that @may_hang is then left running, without an outcome. */
void await_client(struct trial *trial, bool may_hang);
void await_rest(struct trial *trial);

size_t server_descriptors(const struct trial *trial);
/* Gives the server its patience to get down to @most, and says if it did. */
bool await_descriptors(struct trial *trial, size_t most);

#endif
