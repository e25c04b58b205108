/* SPDX-License-Identifier: GPL-2.0-only */
/* Stores to a shared mapping make no call. They are found by comparing pages. */
#ifndef TRACE_STORES_H
#define TRACE_STORES_H

#include "trace/internal.h"

/* Starts to watch @file, which is open as @fd. */
void stores_watch(struct tracer *tracer, uint32_t file, int fd);

/* Records the stores that came before @next; NULL at the end of the run. */
void stores_collect(struct tracer *tracer, const struct call *next);

/* Records, with EFAULT, the store for which @request's thread is to get SIGBUS. */
void stores_note_failure(struct tracer *tracer, struct request *request);

/* Takes note of a write or a new size, lest it be taken for a store. */
void stores_ignore(struct tracer *tracer, const struct call *call);

void stores_free(struct tracer *tracer);

#endif
