// SPDX-License-Identifier: GPL-2.0-only
/* The mask that a stream's state gives, and who is woken when it changes. */
#include <linux/sched/signal.h>

#include "observe/stats.h"
#include "observe/tracepoints.h"
#include "stream/stream.h"

#define IN FICKLE_READY_IN
#define OUT FICKLE_READY_OUT

static bool readable(struct fickle_stream *s)
{
	u64 watermark = fickle_setting(&s->dev, FICKLE_SET_READ_WATERMARK);

	return s->input.used >= (s->ended ? 1 : watermark);
}

static bool writable(struct fickle_stream *s)
{
	const struct fickle_queue *sink = fickle_stream_sink(s);
	u64 watermark = fickle_setting(&s->dev, FICKLE_SET_WRITE_WATERMARK);

	return fickle_stream_room(s, sink) >= (sink->used ? watermark : 1);
}

static __always_inline u32 masks_now(struct fickle_stream *s)
{
	struct fickle_device *dev = &s->dev;
	u32 reader = readable(s) ? IN : s->pretend & IN;
	u32 writer = writable(s) ? OUT : s->pretend & OUT;
	u32 both = s->raise;

	if (s->ended)
		reader |= fickle_setting(dev, FICKLE_SET_END_MASK);
	if (s->closed)
		writer |= fickle_setting(dev, FICKLE_SET_CLOSED_MASK);
	if (s->ended && s->closed)
		both |= fickle_setting(dev, FICKLE_SET_HANGUP_MASK);
	if (s->error)
		both |= FICKLE_READY_ERR;
	reader = (reader | both) & ~s->hide;
	writer = (writer | both) & ~s->hide;
	if (unlikely(s->dead)) {
		reader = FICKLE_READY_ERR | FICKLE_READY_HUP;
		writer = reader;
	}
	return reader | writer << FICKLE_WRITER_SHIFT;
}

u32 fickle_stream_masks(struct fickle_stream *s)
{
	return masks_now(s);
}

/* IN if reads have this enum fickle_wake, and OUT if writes do. */
static u32 directions(struct fickle_stream *s, enum fickle_wake wake)
{
	return (fickle_setting(&s->dev, FICKLE_SET_READ_WAKE) == wake) * IN |
	       (fickle_setting(&s->dev, FICKLE_SET_WRITE_WAKE) == wake) * OUT;
}

static inline void show(struct fickle_stream *s, enum fickle_stat gauge,
			u64 value)
{
	if (fickle_stat(&s->dev, gauge) != value)
		fickle_stat_set(&s->dev, gauge, value);
}

static inline bool rouse(struct fickle_stream *s,
			 struct fickle_sleepers *sleepers)
{
	if (!sleepers->count)
		return false;
	sleepers->count = 0;
	WRITE_ONCE(sleepers->round, sleepers->round + 1);
	show(s, sleepers->stat, 0);
	return true;
}

static noinline void note_lost(struct fickle_stream *s, u32 bits)
{
	struct fickle_op op = { .type = FICKLE_OP_LOST_WAKE, .detail = bits };

	trace_fickle_wake(&s->dev, bits, true);
	fickle_trace_add(&s->dev, &op, 0);
	fickle_stat_add(&s->dev, FICKLE_STAT_LOST_WAKES, 1);
}

static inline void announce(struct fickle_stream *s, u32 bits)
{
	u32 copies = fickle_setting(&s->dev, FICKLE_SET_DUPLICATE_WAKES) + 1;

	trace_fickle_wake(&s->dev, bits, false);
	/* Its full barrier pairs with the one in join_queues(). */
	fickle_stat_add(&s->dev, FICKLE_STAT_WAKES, copies);
	if (READ_ONCE(s->heard) || fickle_tracing(&s->dev.trace))
		while (copies--)
			fickle_stream_wake_pollers(s, bits);
}

void fickle_stream_publish(struct fickle_stream *s,
			   const struct fickle_news *news,
			   struct fickle_sleepers *joined)
{
	u32 masks = masks_now(s);
	u32 ready = fickle_either_mask(masks);
	u32 gained = fickle_either_mask(masks & ~s->masks);
	u32 due = gained | (news->due & ready);
	u32 stirred = news->state ? IN | OUT : 0;
	u32 lost = 0;
	bool readers, writers;

	if (news->moved) {
		u32 never = news->moved & directions(s, FICKLE_WAKE_NEVER);

		/* Readiness that was only pretended must not hide the edge. */
		due |= news->moved & ready &
		       (directions(s, FICKLE_WAKE_EVERY) | s->pretend);
		stirred |= news->moved & ~never;
		lost = due & never;
	}
	if (unlikely(news->lose)) {
		lost = due;
		stirred = 0;
	}
	if (unlikely(lost))
		note_lost(s, lost);
	due = (due & ~lost) | news->forced;
	if (unlikely(news->forced))
		stirred = IN | OUT;

	if (fickle_setting(&s->dev, FICKLE_SET_POLL) >= FICKLE_POLL_EARLY)
		atomic_or(gained, &s->unseen);
	WRITE_ONCE(s->masks, masks);
	show(s, FICKLE_STAT_READY, ready);
	show(s, FICKLE_STAT_INPUT_BYTES, s->input.used);
	show(s, FICKLE_STAT_OUTPUT_BYTES, s->output.used);
	readers = (stirred & IN) && rouse(s, &s->readers);
	writers = (stirred & OUT) && rouse(s, &s->writers);
	if (joined)
		show(s, joined->stat, ++joined->count);
	mutex_unlock(&s->lock);

	/* Only now, or those woken would run straight into the lock. */
	if (readers)
		wake_up_interruptible_sync(&s->readers.wait);
	if (writers)
		wake_up_interruptible_sync(&s->writers.wait);
	if (due)
		announce(s, due);
}

static bool woken(const struct fickle_sleepers *sleepers, unsigned int round)
{
	return READ_ONCE(sleepers->round) != round;
}

/* A call's own @news never wake its own direction, so the round stays. */
int fickle_stream_sleep(struct fickle_stream *s,
			struct fickle_sleepers *sleepers,
			const struct fickle_news *news)
{
	unsigned int round = sleepers->round;
	DEFINE_WAIT(wait);

	fickle_stream_publish(s, news, sleepers);
	/* wait_event() would join the queue once more after the wake-up. */
	while (!woken(sleepers, round) && !signal_pending(current)) {
		prepare_to_wait(&sleepers->wait, &wait, TASK_INTERRUPTIBLE);
		if (!woken(sleepers, round))
			schedule();
		finish_wait(&sleepers->wait, &wait);
	}
	mutex_lock(&s->lock);
	if (woken(sleepers, round))
		return 0;
	show(s, sleepers->stat, --sleepers->count);
	return -ERESTARTSYS;
}
