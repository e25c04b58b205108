/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the sockets of a server and its client, and attaches those of one side. */
#ifndef LOOP_SERVER_SOCKETS_H
#define LOOP_SERVER_SOCKETS_H

#include "loop/server/state.h"

/* Moves the checker to a new network. Returns false with errno set. */
bool sockets_begin(struct trial *trial);

/* An intercept_fn for the trial: for the server's listen, the client's connect. */
bool sockets_intercept(void *context, const struct intercepted *call);

/* Opens an idle connection to each listener, and closes those. */
void sockets_open_idle(struct trial *trial);
void sockets_close_idle(struct trial *trial);

/* Removes the files of a killed server's Unix sockets, so that it can restart. */
void sockets_end(struct trial *trial);

#endif
