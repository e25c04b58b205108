/* SPDX-License-Identifier: GPL-2.0-only */
/* The stream device: what its files share. */
#ifndef FICKLE_STREAM_H
#define FICKLE_STREAM_H

#include <linux/poll.h>
#include <linux/uio.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "core/node.h"
#include "stream/queue.h"

/**
 * struct fickle_sleepers - the blocked calls of one direction
 * @wait: where they sleep
 * @count: those not yet woken. The waker resets it, so that a test which waits
 *	for a sleeper never sees one that is on its way out.
 * @round: rises with each wake-up
 * @stat: the gauge that shows @count
 */
struct fickle_sleepers {
	wait_queue_head_t wait;
	unsigned int count;
	unsigned int round;
	enum fickle_stat stat;
};

/*
 * A poller joins the shared queue, or one for each direction that it is open for.
 * Wake-ups go to all, so that FICKLE_SET_WAIT_QUEUES can change meanwhile.
 */
enum fickle_poll_queue {
	FICKLE_QUEUE_SHARED,
	FICKLE_QUEUE_IN,
	FICKLE_QUEUE_OUT,
	FICKLE_QUEUE_OUT_TOO, /* for those on IN as well, so they count once */
	FICKLE_POLL_QUEUES,
};

/* One word holds the mask for readers and, above it, the mask for writers. */
#define FICKLE_WRITER_SHIFT 16

/**
 * struct fickle_stream - a stream
 * @dev: what all devices share
 * @node: its node
 * @lock: protects @input to @writers. Nobody waits for a page fault or for the
 *	far end with it held, so no user can keep it from the test.
 * @input: what reads consume
 * @output: what writes fill, unless they loop back
 * @ended: no more input will come
 * @closed: the far end has stopped reading
 * @dead: the device is destroyed
 * @error: the pending errno, or 0
 * @raise: as in struct fickle_step
 * @hide: likewise
 * @pretend: likewise
 * @masks: the readiness that all this gives; polls read it without the lock
 * @unseen: bits that were gained, and that no racing poll has met yet
 * @readers: blocked reads
 * @writers: blocked writes
 * @heard: it has ever had a poller or O_ASYNC; until then wake-ups only count
 * @pollers: see enum fickle_poll_queue
 * @fasync: descriptors with O_ASYNC
 * @recount: keeps FICKLE_STAT_POLLERS fresh while somebody waits on it
 */
struct fickle_stream {
	struct fickle_device dev;
	struct fickle_node node;

	struct mutex lock;
	struct fickle_queue input;
	struct fickle_queue output;
	bool ended;
	bool closed;
	bool dead;
	u32 error;
	u32 raise;
	u32 hide;
	u32 pretend;
	u32 masks;
	atomic_t unseen;
	struct fickle_sleepers readers;
	struct fickle_sleepers writers;

	bool heard;
	wait_queue_head_t pollers[FICKLE_POLL_QUEUES];
	struct fasync_struct *fasync;
	struct delayed_work recount;
};

/**
 * struct fickle_news - what the holder of the lock did, in FICKLE_READY_* bits
 * @moved: IN if input arrived, OUT if room was made
 * @due: wake pollers about these, even if the mask had them before
 * @forced: likewise, blocked calls too, and never lost
 * @state: the state or the settings changed: blocked calls must look again
 * @lose: lose all wake-ups but @forced
 */
struct fickle_news {
	u32 moved;
	u32 due;
	u32 forced;
	bool state;
	bool lose;
};

static inline struct fickle_stream *fickle_stream(struct fickle_device *dev)
{
	return container_of(dev, struct fickle_stream, dev);
}

static inline struct fickle_stream *fickle_file_stream(struct file *file)
{
	const struct fickle_handle *handle = file->private_data;

	return fickle_stream(handle->dev);
}

static inline struct fickle_queue *fickle_stream_sink(struct fickle_stream *s)
{
	return fickle_setting(&s->dev, FICKLE_SET_LOOPBACK) ? &s->input :
							      &s->output;
}

/* How much more writes may add to @sink. */
static inline size_t fickle_stream_room(struct fickle_stream *s,
					const struct fickle_queue *sink)
{
	u64 capacity = fickle_setting(&s->dev, FICKLE_SET_CAPACITY);

	return capacity > sink->used ? capacity - sink->used : 0;
}

/* stream.c */
#define FICKLE_STREAM_ERRNO_WHY "the errno is not one that can end a stream"
bool fickle_stream_errno_valid(u64 error);

/* ready.c */

/* The masks that the state gives now, whatever @s->masks still says. */
u32 fickle_stream_masks(struct fickle_stream *s);
void fickle_stream_publish(struct fickle_stream *s,
			   const struct fickle_news *news,
			   struct fickle_sleepers *joined);

/* Publishes the masks and the gauges, unlocks, and sends the wake-ups. */
static inline void fickle_stream_unlock(struct fickle_stream *s,
					const struct fickle_news *news)
{
	fickle_stream_publish(s, news, NULL);
}

/* Unlocks likewise, sleeps, and locks again. Returns 0 or -ERESTARTSYS. */
int fickle_stream_sleep(struct fickle_stream *s,
			struct fickle_sleepers *sleepers,
			const struct fickle_news *news);

static inline u32 fickle_either_mask(u32 masks)
{
	return (masks | masks >> FICKLE_WRITER_SHIFT) & FICKLE_READY_ALL;
}

/* far_end.c */
int fickle_stream_step(struct fickle_call *call);

/* poll.c */
__poll_t fickle_stream_poll(struct file *file, poll_table *table);
void fickle_stream_wake_pollers(struct fickle_stream *s, u32 bits);
void fickle_stream_count_pollers(struct fickle_device *dev);
void fickle_stream_init_polling(struct fickle_stream *s);

/* io.c */
ssize_t fickle_stream_read(struct kiocb *iocb, struct iov_iter *to);
ssize_t fickle_stream_write(struct kiocb *iocb, struct iov_iter *from);
void fickle_stream_failed(struct file *file, const struct fickle_op *op,
			  int err);
ssize_t fickle_stream_perform(struct file *file, struct fickle_op *op,
			      struct iov_iter *iter);

#endif
