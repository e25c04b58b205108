// SPDX-License-Identifier: GPL-2.0-only
/* The commands with which a test plays the far end of a stream. */
#include <linux/uaccess.h>

#include "command/handlers.h"
#include "observe/stats.h"
#include "stream/transfer.h"

#define STEP_FLAGS                                                     \
	(FICKLE_STEP_HANG_UP | FICKLE_STEP_REOPEN | FICKLE_STEP_MASK | \
	 FICKLE_STEP_LOSE_WAKE)

static int check_step(struct fickle_call *call, const struct fickle_step *step)
{
	if (step->flags & ~STEP_FLAGS)
		return fickle_refuse(call, -EINVAL, "a flag is unknown");
	if ((step->raise | step->hide | step->wake) & ~FICKLE_READY_ALL)
		return fickle_refuse(call, -EINVAL,
				     "a mask has an unknown bit");
	if ((step->raise | step->hide) && !(step->flags & FICKLE_STEP_MASK))
		return fickle_refuse(call, -EINVAL,
				     "raise and hide need FICKLE_STEP_MASK");
	if (step->raise & step->hide)
		return fickle_refuse(call, -EINVAL,
				     "a bit is both raised and hidden");
	if (step->pretend & ~(FICKLE_READY_IN | FICKLE_READY_OUT))
		return fickle_refuse(call, -EINVAL,
				     "only IN and OUT can be pretended");
	if (!fickle_stream_errno_valid(step->error))
		return fickle_refuse(call, -EINVAL, FICKLE_STREAM_ERRNO_WHY);
	return 0;
}

static int open_buffer(struct iov_iter *iter, unsigned int direction,
		       u64 address, u32 length)
{
	void __user *buf = u64_to_user_ptr(address);

	if (length && !access_ok(buf, length))
		return -EFAULT;
	iov_iter_ubuf(iter, direction, buf, length);
	return 0;
}

static int check_input(struct fickle_call *call, struct fickle_stream *s,
		       const struct fickle_step *step)
{
	if (s->dead)
		return -ENODEV;
	if (!step->length)
		return 0;
	if (s->ended && !(step->flags & FICKLE_STEP_REOPEN))
		return fickle_refuse(call, -EPIPE, "the input has ended");
	if (step->length > FICKLE_MAX_QUEUE - s->input.used)
		return fickle_refuse(call, -ENOSPC,
				     "a stream queues at most 64 MiB of input");
	return fickle_memory_refusal(call, fickle_queue_reserve(&s->input,
								step->length));
}

/* Locks the stream and stages all of the step's bytes, or does neither. */
static int lock_and_stage(struct fickle_call *call, struct fickle_stream *s,
			  const struct fickle_step *step)
{
	size_t length = step->length;
	struct iov_iter iter;
	int err;

	for (;;) {
		err = open_buffer(&iter, WRITE, step->buf, length);
		if (err)
			return err;
		mutex_lock(&s->lock);
		err = check_input(call, s, step);
		if (!err && (!length || fickle_queue_stage(&s->input, &iter,
							   length) == length))
			return 0;
		mutex_unlock(&s->lock);
		if (err)
			return err;
		if (fault_in_iov_iter_readable(&iter, iov_iter_count(&iter)))
			return -EFAULT;
		err = fickle_call_yield();
		if (err)
			return err;
	}
}

static void change_state(struct fickle_stream *s,
			 const struct fickle_step *step,
			 struct fickle_news *news)
{
	if (step->flags & FICKLE_STEP_REOPEN) {
		s->ended = false;
		s->closed = false;
		s->error = 0;
	}
	if ((step->flags & FICKLE_STEP_END) && !s->ended) {
		s->ended = true;
		news->due |= fickle_setting(&s->dev, FICKLE_SET_END_MASK);
		news->state = true;
	}
	if ((step->flags & FICKLE_STEP_CLOSE) && !s->closed) {
		s->closed = true;
		news->due |= fickle_setting(&s->dev, FICKLE_SET_CLOSED_MASK);
		news->state = true;
	}
	if (step->error) {
		s->error = step->error;
		news->due |= FICKLE_READY_ERR;
		news->state = true;
	}
	if (step->flags & FICKLE_STEP_MASK) {
		s->raise = step->raise;
		s->hide = step->hide;
	}
	s->pretend |= step->pretend;
	news->due |= step->pretend;
	news->forced = step->wake;
}

static void lose_if_asked(struct fickle_stream *s, u32 flags,
			  struct fickle_news *news)
{
	if (flags & FICKLE_STEP_LOSE_WAKE) {
		news->lose = true;
		WRITE_ONCE(s->dev.off_model, true);
	}
}

int fickle_stream_step(struct fickle_call *call)
{
	struct fickle_stream *s = fickle_stream(call->dev);
	const struct fickle_step *step = call->args;
	struct fickle_op op = { .type = FICKLE_OP_STEP,
				.length = step->length,
				.detail = step->flags };
	struct fickle_news news = {};
	int err;

	err = check_step(call, step) ?: lock_and_stage(call, s, step);
	if (err)
		return err;

	fickle_queue_commit(&s->input, step->length);
	if (step->length)
		news.moved = FICKLE_READY_IN;
	change_state(s, step, &news);
	lose_if_asked(s, step->flags, &news);

	op.offset = fickle_stat(&s->dev, FICKLE_STAT_FED_BYTES);
	fickle_trace_add(&s->dev, &op,
			 fickle_either_mask(fickle_stream_masks(s)));
	fickle_stat_add(&s->dev, FICKLE_STAT_FED_BYTES, step->length);
	fickle_stream_unlock(s, &news);
	return 0;
}

static ssize_t drain_locked(struct fickle_transfer *t, bool discard)
{
	struct fickle_queue *output = &t->s->output;
	ssize_t ret = 0;

	while (!ret && t->left && output->used) {
		size_t bytes = min_t(size_t, t->left, output->used);

		if (discard) {
			fickle_queue_consume(output, bytes);
			t->news.moved = FICKLE_READY_OUT;
			return bytes;
		}
		ret = fickle_transfer_out(t, output, bytes);
	}
	return ret;
}

static ssize_t peek_output(struct fickle_transfer *t)
{
	struct fickle_queue *output = &t->s->output;
	ssize_t ret = 0;

	mutex_lock(&t->s->lock);
	while (!ret && t->left && output->used) {
		size_t bytes = min_t(size_t, t->left, output->used);

		ret = fickle_transfer_count(
			t, fickle_queue_peek(output, t->iter, bytes), bytes);
	}
	mutex_unlock(&t->s->lock);
	return ret;
}

int fickle_cmd_drain(struct fickle_call *call)
{
	struct fickle_stream *s = fickle_stream(call->dev);
	const struct fickle_drain *drain = call->args;
	struct fickle_op op = { .type = FICKLE_OP_DRAIN,
				.length = drain->length };
	struct iov_iter iter;
	struct fickle_transfer t = { s, &iter };
	ssize_t ret;

	if (drain->flags & ~(FICKLE_STEP_LOSE_WAKE | FICKLE_DRAIN_PEEK))
		return fickle_refuse(call, -EINVAL, "a flag is unknown");
	t.left = min(drain->length, FICKLE_MAX_QUEUE);
	ret = open_buffer(&iter, READ, drain->buf, t.left);
	if (ret)
		return ret;
	if (drain->flags & FICKLE_DRAIN_PEEK)
		return peek_output(&t);

	mutex_lock(&s->lock);
	ret = drain_locked(&t, !drain->buf);
	if (ret > 0) {
		lose_if_asked(s, drain->flags, &t.news);
		op.offset = fickle_stat(&s->dev, FICKLE_STAT_DRAINED_BYTES);
		fickle_trace_add(&s->dev, &op, ret);
		fickle_stat_add(&s->dev, FICKLE_STAT_DRAINED_BYTES, ret);
	}
	fickle_stream_unlock(s, &t.news);
	return ret;
}
