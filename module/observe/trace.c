// SPDX-License-Identifier: GPL-2.0-only
/* The trace: a ring that keeps the newest events and counts the rest. */
#include <linux/ktime.h>
#include <linux/pid.h>
#include <linux/sched.h>

#include "memory.h"
#include "observe/stats.h"

#define CREATE_TRACE_POINTS
#include "observe/tracepoints.h"

void fickle_trace_add(struct fickle_device *dev, const struct fickle_op *op,
		      s64 result)
{
	struct fickle_trace *trace = &dev->trace;
	bool dropped = false;

	if (!fickle_tracing(trace))
		return;
	spin_lock(&dev->lock);
	if (trace->size) {
		trace->ring[trace->head] = (struct fickle_event){
			.seq = ++trace->last_seq,
			.time_ns = ktime_get_ns(),
			.offset = op->offset,
			.length = op->length,
			.ino = op->owner.ino,
			.file_offset = op->owner.offset,
			.result = result,
			.op = op->type,
			.io = op->io,
			.rule = op->rule,
			.pid = op->pid ?: task_tgid_nr(current),
			.detail = op->detail,
			.connection = op->connection,
		};
		if (++trace->head == trace->size)
			trace->head = 0;
		dropped = trace->used == trace->size;
		trace->used += !dropped;
	}
	spin_unlock(&dev->lock);
	if (dropped)
		fickle_stat_add(dev, FICKLE_STAT_TRACE_DROPPED, 1);
}

bool fickle_trace_get(struct fickle_device *dev, u64 *cursor, void *item)
{
	struct fickle_trace *trace = &dev->trace;
	struct fickle_event *event = item;
	bool found;
	u32 back;

	spin_lock(&dev->lock);
	found = trace->used && *cursor <= trace->last_seq;
	if (found) {
		back = min_t(u64, trace->last_seq - *cursor + 1, trace->used);
		*event = trace->ring[(trace->head + trace->size - back) %
				     trace->size];
		*cursor = event->seq + 1;
	}
	spin_unlock(&dev->lock);
	return found;
}

struct fickle_event *fickle_trace_alloc(u32 size)
{
	size_t bytes = array_size(size, sizeof(struct fickle_event));

	return size ? fickle_alloc(bytes, FICKLE_GFP) : NULL;
}

void fickle_trace_replace(struct fickle_device *dev, struct fickle_event *ring,
			  u32 size)
{
	struct fickle_trace *trace = &dev->trace;
	u32 old_size;

	spin_lock(&dev->lock);
	swap(trace->ring, ring);
	old_size = trace->size;
	WRITE_ONCE(trace->size, size);
	trace->used = 0;
	trace->head = 0;
	spin_unlock(&dev->lock);
	fickle_free(ring, array_size(old_size, sizeof(*ring)));
}
