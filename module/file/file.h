/* SPDX-License-Identifier: GPL-2.0-only */
/* The file device: a page cache over the store. Its parts share this. */
#ifndef FICKLE_FILE_H
#define FICKLE_FILE_H

#include <linux/fs.h>
#include <linux/wait.h>
#include <linux/xarray.h>

#include "core/node.h"
#include "store/store.h"

#define FICKLE_PAGE_IS_DIRTY XA_MARK_0
#define FICKLE_PAGE_IN_WRITEBACK XA_MARK_1

/* What a call leads to, as opposed to the call itself. */
#define FICKLE_STORE_OPS                                                      \
	(FICKLE_OP_BIT(FICKLE_OP_WRITEBACK) | FICKLE_OP_BIT(FICKLE_OP_FILL) | \
	 FICKLE_OP_BIT(FICKLE_OP_FLUSH))

/**
 * struct fickle_file - a file device; the store's lock protects all of it
 * @dev: must come first
 * @node: /dev/fickle/NAME
 * @pages: page number to FICKLE_BLOCK_SIZE bytes, with the marks above
 * @in_flight: struct fickle_transfer of each write to the store that may be
 *	parked, oldest first
 * @errors: failed writebacks
 * @first_cursor: into @errors, for FICKLE_REPORT_FIRST: all syncs share it
 * @epoch: rises at each cut, which ends the use of every open description
 * @cutting: cuts that have yet to fail what was parked
 * @changes: rises when a writeback or a cut ends; read without the lock
 * @changed: woken then
 */
struct fickle_file {
	struct fickle_device dev;
	struct fickle_node node;
	struct xarray pages;
	struct list_head in_flight;
	errseq_t errors;
	errseq_t first_cursor;
	u64 epoch;
	unsigned int cutting;
	unsigned long changes;
	wait_queue_head_t changed;
};

/**
 * struct fickle_opener - an open description
 * @handle: must come first
 * @file: the device
 * @epoch: the device's, when it was opened
 * @cursor: into the device's errors, under its lock
 */
struct fickle_opener {
	struct fickle_handle handle;
	struct fickle_file *file;
	u64 epoch;
	errseq_t cursor;
};

/* Data on its way to the store. A cut takes it off the device's list. */
struct fickle_transfer {
	struct list_head link;
	struct fickle_op op;
	const void *data;
};

/* Page numbers, both included. */
struct fickle_span {
	unsigned long first;
	unsigned long last;
};

static inline struct fickle_file *to_fickle_file(struct fickle_device *dev)
{
	return container_of(dev, struct fickle_file, dev);
}

static inline void fickle_file_lock(struct fickle_file *file)
{
	mutex_lock(&file->dev.store->lock);
}

static inline void fickle_file_unlock(struct fickle_file *file)
{
	mutex_unlock(&file->dev.store->lock);
}

/* fops.c */
extern const struct file_operations fickle_file_fops;
int fickle_file_open(struct fickle_device *dev, struct file *filp);
int fickle_file_usable(struct file *filp);
ssize_t fickle_file_perform(struct file *filp, struct fickle_op *op,
			    struct iov_iter *iter);

/* power.c: the type's methods */
int fickle_file_cut(struct fickle_device *dev, u32 keep, u64 seed);
int fickle_file_restore(struct fickle_call *call);

/*
 * The rest is called with the lock held. A function marked "sleeps" may drop it
 * for a time, and then fails if the description has become unusable. Where its
 * operation has FICKLE_IO_NOWAIT, it gives -EAGAIN instead of waiting.
 */

/* power.c */
int fickle_opener_check(const struct fickle_opener *opener);
int fickle_file_cut_locked(struct fickle_file *file, u32 keep, u64 seed);
void fickle_file_forget(struct fickle_file *file);
void fickle_file_changed(struct fickle_file *file);

/* fault.c; sleeps */
int fickle_file_apply_rules(struct fickle_opener *opener, struct fickle_op *op,
			    struct fickle_fault *fault);

/* pages.c */
struct fickle_span fickle_file_span(struct fickle_file *file, u64 offset,
				    u64 length);
void *fickle_page_add(struct fickle_file *file, unsigned long index);
void fickle_page_drop(struct fickle_file *file, unsigned long index);
void fickle_page_mark(struct fickle_file *file, unsigned long index,
		      xa_mark_t mark, bool set);
bool fickle_page_busy(struct fickle_file *file, unsigned long index);
int fickle_file_evict(struct fickle_file *file, struct fickle_span span);
bool fickle_file_reclaim(struct fickle_file *file);

/* writeback.c */
int fickle_transfer_store(struct fickle_file *file,
			  const struct fickle_transfer *transfer, u64 bytes);
int fickle_file_start_writeback(struct fickle_file *file,
				struct fickle_span span);
/* Sleeps. The errors of the writebacks are only recorded. */
int fickle_file_write_and_wait(struct fickle_opener *opener,
			       struct fickle_span span, u32 io);

/* sync.c and rw.c; all sleep */
int fickle_file_sync(struct fickle_opener *opener, const struct fickle_op *op);
int fickle_file_read_ahead(struct fickle_opener *opener,
			   struct fickle_span span);
ssize_t fickle_file_move(struct fickle_opener *opener,
			 const struct fickle_op *op, struct iov_iter *iter,
			 void *bounce);

#endif
