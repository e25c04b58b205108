// SPDX-License-Identifier: GPL-2.0-only
/* Reads and writes of a stream, and the faults that rules put into them. */
#include <linux/sched/signal.h>

#include "fault/sleep.h"
#include "observe/stats.h"
#include "stream/transfer.h"

static int take_error(struct fickle_stream *s)
{
	int err = -(int)s->error;

	s->error = 0;
	return err;
}

static int sleep_on(struct fickle_transfer *t, struct fickle_sleepers *sleepers)
{
	int err = fickle_stream_sleep(t->s, sleepers, &t->news);

	t->news = (struct fickle_news){};
	return err;
}

static __always_inline ssize_t read_locked(struct fickle_transfer *t,
					   bool may_sleep)
{
	struct fickle_stream *s = t->s;
	u64 most = fickle_setting(&s->dev, FICKLE_SET_MAX_READ);
	ssize_t ret = 0;

	if (most && most < t->left)
		t->left = most;
	while (!ret && t->left) {
		size_t bytes = min_t(size_t, t->left, s->input.used);

		if (bytes) {
			ret = fickle_transfer_out(t, &s->input, bytes);
		} else if (s->dead) {
			ret = -ENODEV;
		} else if (s->error) {
			ret = take_error(s);
		} else if (s->ended) {
			fickle_stat_add(&s->dev, FICKLE_STAT_END_READS, 1);
			ret = -fickle_setting(&s->dev, FICKLE_SET_END_ERRNO);
			t->left = 0;
		} else {
			ret = may_sleep ? sleep_on(t, &s->readers) : -EAGAIN;
		}
	}
	return ret;
}

static __always_inline ssize_t write_locked(struct fickle_transfer *t,
					    bool may_sleep, bool may_signal)
{
	struct fickle_stream *s = t->s;
	struct fickle_device *dev = &s->dev;
	bool whole = t->left <= fickle_setting(dev, FICKLE_SET_ATOMIC_WRITE);
	ssize_t done = 0, ret = 0;

	while (ret >= 0 && t->left) {
		struct fickle_queue *sink = fickle_stream_sink(s);
		size_t bytes = min(t->left, fickle_stream_room(s, sink));
		int refusal = fickle_setting(dev, FICKLE_SET_CLOSED_ERRNO);

		if (unlikely(s->dead)) {
			ret = -ENODEV;
		} else if (unlikely(s->error)) {
			/* A count cannot carry it: leave it for the next call. */
			ret = done ? -EAGAIN : take_error(s);
		} else if (unlikely(s->closed && refusal)) {
			ret = -refusal;
			if (ret == -EPIPE && may_signal &&
			    fickle_setting(dev, FICKLE_SET_SIGPIPE))
				send_sig(SIGPIPE, current, 0);
		} else if (unlikely(s->ended && sink == &s->input)) {
			ret = -EPIPE;
		} else if (bytes == t->left ||
			   (bytes && !(whole && sink->used))) {
			ret = fickle_transfer_in(t, sink, bytes);
			done += max_t(ssize_t, ret, 0);
		} else {
			ret = may_sleep ? sleep_on(t, &s->writers) : -EAGAIN;
		}
	}
	return done ?: ret;
}

static u32 direction(const struct fickle_op *op)
{
	return op->type == FICKLE_OP_READ ? FICKLE_READY_IN : FICKLE_READY_OUT;
}

static __always_inline ssize_t move_locked(struct fickle_transfer *t,
					   const struct fickle_op *op)
{
	bool command = op->io & FICKLE_IO_COMMAND;
	bool may_sleep = !command && !(op->io & FICKLE_IO_NOWAIT);

	if (op->type == FICKLE_OP_READ)
		return read_locked(t, may_sleep);
	return write_locked(t, may_sleep, !command);
}

/* Returns the errno that a rule gives the call, or 0; it may shorten the call. */
static noinline int apply_fault(struct fickle_transfer *t, struct fickle_op *op,
				const struct fickle_fault *fault)
{
	switch (fault->action) {
	case FICKLE_ACTION_ERRNO:
		return -fault->error;
	case FICKLE_ACTION_SHORT:
		t->left = min_t(u64, t->left, fault->bytes);
		return 0;
	default:
		return fickle_sleep(&t->s->dev, op, fault);
	}
}

/* What a sound stream owes after a fault, and the faults that it never has. */
static void keep_to_model(struct fickle_transfer *t, const struct fickle_op *op,
			  int err)
{
	struct fickle_stream *s = t->s;
	bool reads = op->type == FICKLE_OP_READ;

	if (err == -EAGAIN) {
		t->news.due = reads ? ~FICKLE_READY_OUT :
				      ~(FICKLE_READY_IN | FICKLE_READY_PRI);
		if (!(op->io & (FICKLE_IO_NOWAIT | FICKLE_IO_COMMAND)))
			WRITE_ONCE(s->dev.off_model, true);
	} else if (!err && reads && op->length && !t->left) {
		if (!s->ended || s->input.used)
			WRITE_ONCE(s->dev.off_model, true);
	}
}

/* A pipe sets the pace, and calls are most of the cost of moving one byte. */
static __always_inline ssize_t stream_call(struct kiocb *iocb,
					   struct iov_iter *iter,
					   enum fickle_op_type type,
					   enum fickle_stat position)
{
	struct fickle_stream *s = fickle_file_stream(iocb->ki_filp);
	struct fickle_device *dev = &s->dev;
	struct fickle_transfer t = { s, iter, iov_iter_count(iter) };
	struct fickle_op op = { .type = type, .length = t.left };
	bool nowait = iocb->ki_flags & IOCB_NOWAIT;
	ssize_t ret = 0;
	int err;

	op.offset = fickle_stat(dev, position);
	if (nowait || (iocb->ki_filp->f_flags & O_NONBLOCK))
		op.io = FICKLE_IO_NOWAIT;

	if (!nowait && fickle_sleep_again(dev, &op, &err)) {
		ret = err;
	} else if (fickle_rules_cover(&dev->rules, FICKLE_OP_BIT(type)) &&
		   fickle_device_live(dev)) {
		struct fickle_fault fault;

		/* O_NONBLOCK is about readiness: such a call can be slow. */
		ret = fickle_rules_check(dev, &op, !nowait, &fault);
		if (ret < 0)
			return ret;
		if (ret)
			ret = apply_fault(&t, &op, &fault);
	}

	mutex_lock(&s->lock);
	s->pretend &= ~direction(&op);
	if (unlikely(op.rule))
		keep_to_model(&t, &op, ret);
	if (!ret)
		ret = move_locked(&t, &op);
	/* Before the gauges, so that whoever waits on those finds it counted. */
	fickle_op_done(dev, &op, ret == -ERESTARTSYS ? -EINTR : ret);
	fickle_stream_unlock(s, &t.news);
	return ret;
}

ssize_t fickle_stream_read(struct kiocb *iocb, struct iov_iter *to)
{
	return stream_call(iocb, to, FICKLE_OP_READ, FICKLE_STAT_READ_BYTES);
}

ssize_t fickle_stream_write(struct kiocb *iocb, struct iov_iter *from)
{
	return stream_call(iocb, from, FICKLE_OP_WRITE,
			   FICKLE_STAT_WRITE_BYTES);
}

void fickle_stream_failed(struct file *file, const struct fickle_op *op,
			  int err)
{
	struct fickle_transfer t = { .s = fickle_file_stream(file) };

	if (op->type != FICKLE_OP_READ && op->type != FICKLE_OP_WRITE)
		return;
	mutex_lock(&t.s->lock);
	t.s->pretend &= ~direction(op);
	keep_to_model(&t, op, err);
	fickle_stream_unlock(t.s, &t.news);
}

ssize_t fickle_stream_perform(struct file *file, struct fickle_op *op,
			      struct iov_iter *iter)
{
	struct fickle_transfer t = { fickle_file_stream(file), iter };
	ssize_t ret;

	if (op->type != FICKLE_OP_READ && op->type != FICKLE_OP_WRITE)
		return 0;

	t.left = iov_iter_count(iter);
	mutex_lock(&t.s->lock);
	t.s->pretend &= ~direction(op);
	if (unlikely(op->rule))
		keep_to_model(&t, op, 0);
	ret = move_locked(&t, op);
	fickle_stream_unlock(t.s, &t.news);
	return ret;
}
