// SPDX-License-Identifier: GPL-2.0-only
/* A stream as pollers see it: its mask, its wait queues and SIGIO. */
#include <linux/sched.h>

#include "observe/stats.h"
#include "stream/stream.h"

#define TROUBLE (FICKLE_READY_ERR | FICKLE_READY_HUP)

static __poll_t to_events(u32 bits)
{
	__poll_t events = (__force __poll_t)bits;

	if (events & EPOLLIN)
		events |= EPOLLRDNORM;
	if (events & EPOLLOUT)
		events |= EPOLLWRNORM;
	return events;
}

static void join_queues(struct fickle_stream *s, struct file *file,
			poll_table *table)
{
	if (fickle_setting(&s->dev, FICKLE_SET_WAIT_QUEUES) == 1) {
		poll_wait(file, &s->pollers[FICKLE_QUEUE_SHARED], table);
	} else if (!(file->f_mode & FMODE_READ)) {
		poll_wait(file, &s->pollers[FICKLE_QUEUE_OUT], table);
	} else {
		poll_wait(file, &s->pollers[FICKLE_QUEUE_IN], table);
		if (file->f_mode & FMODE_WRITE)
			poll_wait(file, &s->pollers[FICKLE_QUEUE_OUT_TOO],
				  table);
	}
	WRITE_ONCE(s->heard, true);
	/*
	 * Pairs with the barrier in announce(): either this
	 * poll sees the new mask, or the waker sees this poller.
	 */
	smp_mb();
}

__poll_t fickle_stream_poll(struct file *file, poll_table *table)
{
	struct fickle_stream *s = fickle_file_stream(file);
	struct fickle_device *dev = &s->dev;
	u64 mode = fickle_setting(dev, FICKLE_SET_POLL);
	bool joins = table && table->_qproc;
	u32 masks, mask = 0;

	if (joins)
		join_queues(s, file, table);

	masks = READ_ONCE(s->masks);
	if (file->f_mode & FMODE_READ)
		mask |= masks & FICKLE_READY_ALL;
	if (file->f_mode & FMODE_WRITE)
		mask |= masks >> FICKLE_WRITER_SHIFT;
	if (mode == FICKLE_POLL_ALWAYS)
		mask |= FICKLE_READY_IN | FICKLE_READY_OUT;
	if (mode >= FICKLE_POLL_EARLY) {
		u32 racing = atomic_fetch_andnot(mask, &s->unseen) & mask;

		if (racing)
			fickle_stream_wake_pollers(s, racing);
		if (mode == FICKLE_POLL_LATE)
			mask &= ~racing;
	}

	if (fickle_tracing(&dev->trace)) {
		u32 asked = (__force u32)poll_requested_events(table);
		struct fickle_op op = { .type = FICKLE_OP_POLL,
					.detail = asked & FICKLE_READY_ALL };

		fickle_trace_add(dev, &op, mask);
	}
	fickle_stat_add(dev, FICKLE_STAT_POLLS, 1);
	/* Last, so that whoever waits for this poller finds its poll over. */
	if (joins && atomic_read(&dev->lazy_waits))
		fickle_stream_count_pollers(dev);
	return to_events(mask);
}

static inline void wake_queue(struct fickle_stream *s,
			      enum fickle_poll_queue which, u32 bits)
{
	void *key = NULL;

	/* Unlocked: see fickle_stream_wake_pollers(). */
	if (!bits || !waitqueue_active(&s->pollers[which]))
		return;
	if (fickle_setting(&s->dev, FICKLE_SET_KEYED_WAKE))
		key = poll_to_key(to_events(bits));
	/* One exclusive waiter can take data, but all must hear of an end. */
	__wake_up(&s->pollers[which], TASK_NORMAL,
		  bits & (TROUBLE | FICKLE_READY_RDHUP) ? 0 : 1, key);
}

static int signal_band(u32 bits)
{
	if (bits & FICKLE_READY_ERR)
		return POLL_ERR;
	if (bits & FICKLE_READY_HUP)
		return POLL_HUP;
	if (bits & FICKLE_READY_PRI)
		return POLL_PRI;
	return bits == FICKLE_READY_OUT ? POLL_OUT : POLL_IN;
}

/* The caller has the barrier that looking at the queues unlocked needs. */
void fickle_stream_wake_pollers(struct fickle_stream *s, u32 bits)
{
	u32 for_writers = bits & (FICKLE_READY_OUT | TROUBLE);

	if (fickle_tracing(&s->dev.trace)) {
		struct fickle_op op = { .type = FICKLE_OP_WAKE,
					.detail = bits };

		fickle_trace_add(&s->dev, &op, 0);
	}
	wake_queue(s, FICKLE_QUEUE_SHARED, bits);
	wake_queue(s, FICKLE_QUEUE_IN, bits & ~FICKLE_READY_OUT);
	wake_queue(s, FICKLE_QUEUE_OUT, for_writers);
	wake_queue(s, FICKLE_QUEUE_OUT_TOO, for_writers);
	if (READ_ONCE(s->fasync))
		kill_fasync(&s->fasync, SIGIO, signal_band(bits));
}

static unsigned int count_entries(wait_queue_head_t *queue)
{
	struct list_head *entry;
	unsigned int count = 0;

	spin_lock_irq(&queue->lock);
	list_for_each(entry, &queue->head)
		count++;
	spin_unlock_irq(&queue->lock);
	return count;
}

/*
 * A driver is not told when a poller leaves its queue. So pollers are counted
 * on demand, and again at each tick for as long as a wait depends on the count.
 */
void fickle_stream_count_pollers(struct fickle_device *dev)
{
	struct fickle_stream *s = fickle_stream(dev);
	unsigned int i, count = 0;

	mutex_lock(&s->lock);
	for (i = 0; i < FICKLE_QUEUE_OUT_TOO; i++)
		count += count_entries(&s->pollers[i]);
	fickle_stat_set(dev, FICKLE_STAT_POLLERS, count);
	if (!s->dead && atomic_read(&dev->lazy_waits))
		schedule_delayed_work(&s->recount, 1);
	mutex_unlock(&s->lock);
}

static void recount(struct work_struct *work)
{
	struct fickle_stream *s =
		container_of(work, struct fickle_stream, recount.work);

	fickle_stream_count_pollers(&s->dev);
}

void fickle_stream_init_polling(struct fickle_stream *s)
{
	int i;

	for (i = 0; i < FICKLE_POLL_QUEUES; i++)
		init_waitqueue_head(&s->pollers[i]);
	INIT_DELAYED_WORK(&s->recount, recount);
}
