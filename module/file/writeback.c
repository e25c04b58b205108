// SPDX-License-Identifier: GPL-2.0-only
/* Takes the file device's dirty pages to the volatile cache, or fails to. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "file/file.h"
#include "memory.h"
#include "observe/stats.h"

/* A writeback that a rule holds or delays. The page may change meanwhile. */
struct parked_writeback {
	struct fickle_parked parked;
	struct fickle_transfer transfer;
	struct fickle_file *file;
};

/* Stores the whole units among the first @bytes, or all if that covers it. */
int fickle_transfer_store(struct fickle_file *file,
			  const struct fickle_transfer *transfer, u64 bytes)
{
	struct fickle_store *store = file->dev.store;
	u64 offset = transfer->op.offset;
	u64 end = offset + transfer->op.length;
	u64 done = 0;
	int err;

	if (bytes < transfer->op.length)
		end = round_down(offset + bytes, store->unit);
	if (end <= offset)
		return 0;

	err = fickle_store_write(store, offset, transfer->data, end - offset,
				 false, &done);
	if (err && fickle_file_reclaim(file))
		err = fickle_store_write(store, offset, transfer->data,
					 end - offset, false, &done);
	if (err)
		fickle_starved(&file->dev, fickle_memory_why(err));
	fickle_stat_set(&file->dev, FICKLE_STAT_CACHED_BYTES,
			store->cached_bytes);
	return err;
}

static void writeback_failed(struct fickle_file *file, unsigned long index,
			     int err)
{
	/* To a caller EAGAIN would mean "nothing happened". */
	errseq_set(&file->errors, err == -EAGAIN ? -EIO : err);

	switch (fickle_setting(&file->dev, FICKLE_SET_FAILED_PAGE)) {
	case FICKLE_PAGE_REVERTED:
		/* A write since the writeback began has not failed yet. */
		if (!xa_get_mark(&file->pages, index, FICKLE_PAGE_IS_DIRTY))
			fickle_page_drop(file, index);
		break;
	case FICKLE_PAGE_DIRTY:
		fickle_page_mark(file, index, FICKLE_PAGE_IS_DIRTY, true);
		break;
	}
	fickle_stat_add(&file->dev, FICKLE_STAT_WRITEBACK_ERRORS, 1);
}

/* Performs it unless @err says otherwise. After a cut it has no page left. */
static void writeback_end(struct fickle_file *file,
			  struct fickle_transfer *transfer, int err)
{
	unsigned long index = transfer->op.offset / FICKLE_BLOCK_SIZE;

	if (list_empty(&transfer->link)) {
		fickle_op_done(&file->dev, &transfer->op, err ?: -EIO);
		return;
	}
	list_del(&transfer->link);
	if (!err)
		err = fickle_transfer_store(file, transfer, U64_MAX);
	if (err)
		writeback_failed(file, index, err);
	fickle_op_done(&file->dev, &transfer->op, err ?: FICKLE_BLOCK_SIZE);
	fickle_page_mark(file, index, FICKLE_PAGE_IN_WRITEBACK, false);
	fickle_file_changed(file);
}

static void parked_writeback_free(struct parked_writeback *wb)
{
	fickle_free((void *)wb->transfer.data, FICKLE_BLOCK_SIZE);
	kfree(wb);
}

static void writeback_resume(struct fickle_parked *parked, int err)
{
	struct parked_writeback *wb = container_of(parked, typeof(*wb), parked);
	struct fickle_file *file = wb->file;

	fickle_file_lock(file);
	writeback_end(file, &wb->transfer, err);
	fickle_file_unlock(file);
	parked_writeback_free(wb);
	fickle_device_put(&file->dev);
}

static struct parked_writeback *
parked_writeback_alloc(struct fickle_file *file,
		       const struct fickle_transfer *transfer)
{
	/* Only the copy is charged here. Parking charges for the rest. */
	void *copy = fickle_alloc(FICKLE_BLOCK_SIZE, FICKLE_GFP_NOIO);
	struct parked_writeback *wb;

	if (IS_ERR(copy))
		return copy;
	wb = kzalloc(sizeof(*wb), FICKLE_GFP_NOIO);
	if (!wb) {
		fickle_free(copy, FICKLE_BLOCK_SIZE);
		return ERR_PTR(-ENOMEM);
	}
	wb->transfer.data = memcpy(copy, transfer->data, FICKLE_BLOCK_SIZE);
	wb->transfer.op = transfer->op;
	wb->file = file;
	return wb;
}

/* On success a copy has taken the place of @transfer. */
static int writeback_park(struct fickle_file *file,
			  struct fickle_transfer *transfer,
			  const struct fickle_fault *fault)
{
	struct parked_writeback *wb = parked_writeback_alloc(file, transfer);
	int err;

	if (IS_ERR(wb)) {
		fickle_starved(&file->dev, fickle_memory_why(PTR_ERR(wb)));
		return PTR_ERR(wb);
	}
	fickle_parked_init(&wb->parked, &wb->transfer.op, fault);
	wb->parked.resume = writeback_resume;
	err = fickle_park(&file->dev, &wb->parked);
	if (err) {
		parked_writeback_free(wb);
		return err;
	}
	/* In time, since writeback_resume() begins by taking the lock. */
	fickle_device_get(&file->dev);
	list_replace(&transfer->link, &wb->transfer.link);
	return 0;
}

/* For a dirty page that is not in writeback. A cut drops the lock for a time. */
static void writeback_start(struct fickle_file *file, unsigned long index)
{
	struct fickle_transfer transfer = {
		.op.type = FICKLE_OP_WRITEBACK,
		.op.offset = (u64)index * FICKLE_BLOCK_SIZE,
		.op.length = FICKLE_BLOCK_SIZE,
		.data = xa_load(&file->pages, index),
	};
	struct fickle_fault fault = {};
	int err = 0;

	fickle_page_mark(file, index, FICKLE_PAGE_IN_WRITEBACK, true);
	fickle_page_mark(file, index, FICKLE_PAGE_IS_DIRTY, false);
	list_add_tail(&transfer.link, &file->in_flight);

	fickle_rules_check(&file->dev, &transfer.op, true, &fault);
	if (fickle_fault_parks(&fault)) {
		err = writeback_park(file, &transfer, &fault);
		if (!err)
			return;
	} else if (fault.action == FICKLE_ACTION_ERRNO) {
		fickle_transfer_store(file, &transfer, fault.bytes);
		err = -(int)fault.error;
	} else if (fault.action == FICKLE_ACTION_CUT) {
		fickle_file_cut_locked(file, fault.keep, fault.seed);
	}
	writeback_end(file, &transfer, err);
}

/* Moves the start of @span to its first page with @mark, if it has one. */
static bool next_marked(struct fickle_file *file, struct fickle_span *span,
			xa_mark_t mark)
{
	cond_resched();
	return span->first <= span->last &&
	       xa_find(&file->pages, &span->first, span->last, mark);
}

/* Passes over pages whose last writeback has not ended. Returns how many. */
int fickle_file_start_writeback(struct fickle_file *file,
				struct fickle_span span)
{
	u64 epoch = file->epoch;
	int started = 0;

	for (; next_marked(file, &span, FICKLE_PAGE_IS_DIRTY); span.first++) {
		if (xa_get_mark(&file->pages, span.first,
				FICKLE_PAGE_IN_WRITEBACK))
			continue;
		writeback_start(file, span.first);
		if (++started == INT_MAX || file->epoch != epoch)
			break;
	}
	return started;
}

static int writeback_wait(struct fickle_opener *opener, unsigned long index,
			  u32 io)
{
	struct fickle_file *file = opener->file;
	int err = 0;

	if (!xa_get_mark(&file->pages, index, FICKLE_PAGE_IN_WRITEBACK))
		return 0;
	if (io & FICKLE_IO_NOWAIT)
		return -EAGAIN;

	fickle_stat_add(&file->dev, FICKLE_STAT_PAGE_WAITERS, 1);
	do {
		unsigned long seen = file->changes;

		fickle_file_unlock(file);
		if (wait_event_killable(file->changed,
					READ_ONCE(file->changes) != seen))
			err = -EINTR;
		fickle_file_lock(file);
		err = err ?: fickle_opener_check(opener);
	} while (!err &&
		 xa_get_mark(&file->pages, index, FICKLE_PAGE_IN_WRITEBACK));
	fickle_stat_add(&file->dev, FICKLE_STAT_PAGE_WAITERS, -1);
	return err;
}

/* Each pass goes up the file once, so that no writer can keep it going. */
int fickle_file_write_and_wait(struct fickle_opener *opener,
			       struct fickle_span span, u32 io)
{
	struct fickle_file *file = opener->file;
	struct fickle_span left = span;
	int err = 0;

	while (!err && next_marked(file, &left, FICKLE_PAGE_IS_DIRTY)) {
		unsigned long index = left.first++;

		/* Two writebacks of a page could land in the wrong order. */
		err = writeback_wait(opener, index, io);
		if (err ||
		    !xa_get_mark(&file->pages, index, FICKLE_PAGE_IS_DIRTY))
			continue;
		writeback_start(file, index);
		err = fickle_opener_check(opener);
	}
	while (!err && next_marked(file, &span, FICKLE_PAGE_IN_WRITEBACK))
		err = writeback_wait(opener, span.first++, io);
	return err;
}
