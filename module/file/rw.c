// SPDX-License-Identifier: GPL-2.0-only
/* Reads and writes of the file device, through its pages or past them. */
#include <linux/sched/signal.h>
#include <linux/string.h>
#include <linux/uio.h>

#include "file/file.h"
#include "memory.h"
#include "observe/stats.h"

/**
 * struct piece - the part of a read or write that lies in one page
 * @opener: whose it is
 * @io: FICKLE_IO_* of the call
 * @index: the page
 * @start: within the page
 * @length: in bytes
 * @data: the kernel's copy, since user memory is not touched under the lock
 */
struct piece {
	struct fickle_opener *opener;
	u32 io;
	unsigned long index;
	size_t start;
	size_t length;
	void *data;
};

static struct fickle_op piece_op(const struct piece *piece, u32 type)
{
	return (struct fickle_op){
		.type = type,
		.io = piece->io,
		.offset = (u64)piece->index * FICKLE_BLOCK_SIZE + piece->start,
		.length = piece->length,
	};
}

static void *page_add(struct fickle_file *file, unsigned long index)
{
	void *page = fickle_page_add(file, index);

	if (IS_ERR(page))
		fickle_starved(&file->dev, fickle_memory_why(PTR_ERR(page)));
	return page;
}

/* Lets the rules decide on a read of the store, which the caller then makes. */
static int fill(const struct piece *piece)
{
	struct fickle_op op = piece_op(piece, FICKLE_OP_FILL);
	struct fickle_fault fault;
	int err;

	err = fickle_file_apply_rules(piece->opener, &op, &fault);
	if (err != -EAGAIN)
		fickle_op_done(&piece->opener->file->dev, &op,
			       err ?: (s64)op.length);
	return err;
}

/* The page, read from the store if it is not in the cache. */
static void *page_get(struct fickle_opener *opener, unsigned long index, u32 io)
{
	struct piece whole = { opener, io, index, 0, FICKLE_BLOCK_SIZE };
	struct fickle_file *file = opener->file;
	void *page = xa_load(&file->pages, index);
	int err;

	if (page)
		return page;
	err = fill(&whole);
	if (err)
		return ERR_PTR(err);
	/* It may have been written while a rule held the fill. */
	page = xa_load(&file->pages, index);
	if (page)
		return page;
	page = page_add(file, index);
	if (!IS_ERR(page))
		fickle_store_read(file->dev.store,
				  (u64)index * FICKLE_BLOCK_SIZE, page,
				  FICKLE_BLOCK_SIZE);
	return page;
}

static int read_cached(const struct piece *piece)
{
	void *page = page_get(piece->opener, piece->index, piece->io);

	if (IS_ERR(page))
		return PTR_ERR(page);
	memcpy(piece->data, page + piece->start, piece->length);
	return 0;
}

static int write_cached(const struct piece *piece)
{
	struct fickle_file *file = piece->opener->file;
	void *page;

	if (piece->length < FICKLE_BLOCK_SIZE)
		page = page_get(piece->opener, piece->index, piece->io);
	else
		page = xa_load(&file->pages, piece->index) ?:
			       page_add(file, piece->index);
	if (IS_ERR(page))
		return PTR_ERR(page);
	memcpy(page + piece->start, piece->data, piece->length);
	fickle_page_mark(file, piece->index, FICKLE_PAGE_IS_DIRTY, true);
	return 0;
}

/* Direct I/O comes after what was written to the page before it. */
static int settle_page(const struct piece *piece)
{
	struct fickle_span span = { piece->index, piece->index };

	return fickle_file_write_and_wait(piece->opener, span, piece->io);
}

static int read_direct(const struct piece *piece)
{
	struct fickle_file *file = piece->opener->file;
	int err = settle_page(piece) ?: fill(piece);

	if (err)
		return err;
	/* A page that stays dirty after a failure is still the newest. */
	if (fickle_page_busy(file, piece->index))
		return read_cached(piece);
	fickle_store_read(file->dev.store,
			  piece_op(piece, FICKLE_OP_FILL).offset, piece->data,
			  piece->length);
	return 0;
}

static int write_direct(const struct piece *piece)
{
	struct fickle_transfer transfer = {
		.op = piece_op(piece, FICKLE_OP_WRITEBACK),
		.data = piece->data,
	};
	struct fickle_file *file = piece->opener->file;
	struct fickle_fault fault;
	void *page;
	int err;

	err = settle_page(piece);
	if (err)
		return err;

	list_add_tail(&transfer.link, &file->in_flight);
	err = fickle_file_apply_rules(piece->opener, &transfer.op, &fault);
	list_del(&transfer.link);
	if (err == -EAGAIN)
		return err;
	if (!err)
		err = fickle_transfer_store(file, &transfer, U64_MAX);
	else if (fault.action == FICKLE_ACTION_ERRNO)
		fickle_transfer_store(file, &transfer, fault.bytes);
	fickle_op_done(&file->dev, &transfer.op, err ?: (s64)piece->length);

	page = xa_load(&file->pages, piece->index);
	if (page && !fickle_page_busy(file, piece->index))
		fickle_page_drop(file, piece->index);
	else if (page && !err)
		return write_cached(piece);
	return err;
}

/* Returns the bytes moved: fewer than the piece's if user memory faulted. */
static ssize_t read_piece(struct piece *piece, struct iov_iter *iter)
{
	struct fickle_file *file = piece->opener->file;
	size_t copied;
	int err;

	err = fickle_opener_check(piece->opener);
	if (!err)
		err = piece->io & FICKLE_IO_DIRECT ? read_direct(piece) :
						     read_cached(piece);
	if (err)
		return err;

	fickle_file_unlock(file);
	copied = copy_to_iter(piece->data, piece->length, iter);
	cond_resched();
	fickle_file_lock(file);
	return copied ?: -EFAULT;
}

static ssize_t write_piece(struct piece *piece, struct iov_iter *iter)
{
	struct fickle_file *file = piece->opener->file;
	bool direct = piece->io & FICKLE_IO_DIRECT;
	size_t copied;
	int err;

	fickle_file_unlock(file);
	copied = copy_from_iter(piece->data, piece->length, iter);
	cond_resched();
	fickle_file_lock(file);

	err = fickle_opener_check(piece->opener);
	if (!err && (!copied || (direct && copied < piece->length)))
		err = -EFAULT;
	piece->length = copied;
	if (!err)
		err = direct ? write_direct(piece) : write_cached(piece);
	if (err) {
		iov_iter_revert(iter, copied);
		return err;
	}
	return copied;
}

/* A ring's command may be running in its releaser, whose death is not its own. */
static bool is_killed(const struct fickle_op *op)
{
	return fatal_signal_pending(current) &&
	       !(op->io & FICKLE_IO_COMMAND && op->io & FICKLE_IO_NOWAIT);
}

/*
 * Performs the read or write @op, to which the rules have been applied, for as
 * many bytes as @iter has. They lie within the file. @bounce holds a page.
 */
ssize_t fickle_file_move(struct fickle_opener *opener,
			 const struct fickle_op *op, struct iov_iter *iter,
			 void *bounce)
{
	struct piece piece = { .opener = opener, .io = op->io, .data = bounce };
	size_t done = 0;
	ssize_t moved = 0;

	while (moved >= 0 && iov_iter_count(iter)) {
		u64 offset = op->offset + done;

		piece.index = offset / FICKLE_BLOCK_SIZE;
		piece.start = offset % FICKLE_BLOCK_SIZE;
		piece.length = min_t(size_t, FICKLE_BLOCK_SIZE - piece.start,
				     iov_iter_count(iter));
		if (is_killed(op))
			moved = -EINTR;
		else if (op->type == FICKLE_OP_READ)
			moved = read_piece(&piece, iter);
		else
			moved = write_piece(&piece, iter);
		if (moved > 0)
			done += moved;
	}
	if (moved >= 0)
		return done;

	/*
	 * Direct I/O fails as a whole, as on Linux. So does a call that must be
	 * made again: io_uring would not continue a short one on this node.
	 */
	if (done && moved != -EAGAIN && !(op->io & FICKLE_IO_DIRECT))
		return done;
	iov_iter_revert(iter, done);
	return moved;
}

int fickle_file_read_ahead(struct fickle_opener *opener,
			   struct fickle_span span)
{
	/* It is advice: like Linux, take a bounded part of it. */
	unsigned long last = min(span.last, span.first + 511);
	int err = 0;

	for (; !err && span.first <= last; span.first++)
		err = PTR_ERR_OR_ZERO(page_get(opener, span.first, 0));
	return err;
}
