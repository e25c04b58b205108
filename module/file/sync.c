// SPDX-License-Identifier: GPL-2.0-only
/* fsync on the file device: write back, report an error, or flush. */
#include "file/file.h"
#include "memory.h"
#include "observe/stats.h"
#include "observe/tracepoints.h"

/* Both cursors move, so that a change of the setting repeats no old error. */
static int take_error(struct fickle_opener *opener, u64 report)
{
	struct fickle_file *file = opener->file;
	int each = errseq_check_and_advance(&file->errors, &opener->cursor);
	int first =
		errseq_check_and_advance(&file->errors, &file->first_cursor);

	return report == FICKLE_REPORT_FIRST ? first : each;
}

static int flush_cache(struct fickle_opener *opener, u32 io)
{
	struct fickle_op op = { .type = FICKLE_OP_FLUSH, .io = io };
	struct fickle_device *dev = &opener->file->dev;
	/* It does not cover what is written while a rule holds it. */
	u64 clock = dev->store->clock;
	struct fickle_fault fault;
	int err;

	err = fickle_file_apply_rules(opener, &op, &fault);
	if (err == -EAGAIN)
		return err;
	if (!err && !fickle_setting(dev, FICKLE_SET_IGNORE_FLUSH)) {
		err = fickle_store_flush(dev->store, clock);
		if (err)
			fickle_starved(dev, fickle_memory_why(err));
		fickle_stat_set(dev, FICKLE_STAT_CACHED_BYTES,
				dev->store->cached_bytes);
	}
	trace_fickle_flush(dev, err);
	fickle_op_done(dev, &op, err);
	return err;
}

/* Performs the FICKLE_OP_SYNC @op, to which the rules have been applied. */
int fickle_file_sync(struct fickle_opener *opener, const struct fickle_op *op)
{
	struct fickle_file *file = opener->file;
	u64 report = fickle_setting(&file->dev, FICKLE_SET_ERROR_REPORT);
	struct fickle_span span =
		fickle_file_span(file, op->offset, op->length);
	int earlier = 0;
	int err;

	if (report == FICKLE_REPORT_NEXT)
		earlier = take_error(opener, report);
	err = fickle_file_write_and_wait(opener, span, op->io);
	if (!err && report != FICKLE_REPORT_NEXT)
		err = take_error(opener, report);
	/* Like Linux's filesystems, it gives up before the flush. */
	if (earlier || err)
		return earlier ?: err;

	if (!(op->io & FICKLE_IO_FUA) &&
	    !fickle_setting(&file->dev, FICKLE_SET_SYNC_FLUSHES))
		return 0;
	return flush_cache(opener, op->io);
}
