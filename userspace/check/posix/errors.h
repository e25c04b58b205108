/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who hears of a failed write, as by Linux's errseq_t. The error waits in the inode
 * until a sync has returned it. Each file that is open by then returns it once, and
 * one that is opened later does not. syncfs() has an error of its own.
 */
#ifndef CHECK_POSIX_ERRORS_H
#define CHECK_POSIX_ERRORS_H

#include "trace/tracer.h"

struct write_errors {
	GHashTable *dirty; /* files with writes that no sync has covered */
	GHashTable *unseen; /* files with an error that no call has returned */
	bool unseen_by_syncfs;
};

void write_errors_init(struct write_errors *errors);
void write_errors_free(struct write_errors *errors);

/* For each call. With @failed, the disk refuses what it wrote or synced. */
void write_errors_note(struct write_errors *errors, const struct call *call,
		       bool failed);

/* Whether the sync @call, through @fd, has an error to return. */
bool write_errors_take(struct write_errors *errors, struct tracer *tracer,
		       const struct call *call, int fd);

/* Before @call opens its file: forgets the error if nobody has that open. */
void write_errors_evict(struct write_errors *errors, const struct call *call);

#endif
