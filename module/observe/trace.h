/* SPDX-License-Identifier: GPL-2.0-only */
/* What happened on a device, in order. */
#ifndef FICKLE_TRACE_H
#define FICKLE_TRACE_H

#include <linux/fickle.h>

#include "core/op.h"

struct fickle_device;

/* Under the device's lock. It holds the last @used events up to @last_seq. */
struct fickle_trace {
	struct fickle_event *ring;
	u32 size;
	u32 used;
	u32 head;
	u64 last_seq;
};

static inline bool fickle_tracing(const struct fickle_trace *trace)
{
	return READ_ONCE(trace->size);
}

/* Adds an event if the trace is on. Does not sleep. */
void fickle_trace_add(struct fickle_device *dev, const struct fickle_op *op,
		      s64 result);

struct fickle_event *fickle_trace_alloc(u32 size);
/* Frees the old ring, and takes over @ring. */
void fickle_trace_replace(struct fickle_device *dev, struct fickle_event *ring,
			  u32 size);
bool fickle_trace_get(struct fickle_device *dev, u64 *cursor, void *item);

#endif
