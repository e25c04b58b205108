// SPDX-License-Identifier: GPL-2.0-only
/* The file device's page cache: its memory, its marks and eviction. */
#include <linux/sched.h>
#include <linux/slab.h>

#include "file/file.h"
#include "memory.h"
#include "observe/stats.h"

/* Far from its neighbours, a page needs nodes of the xarray to itself. */
#define PAGE_COST (FICKLE_BLOCK_SIZE + sizeof(struct xa_node))

/* The pages that a range touches; a @length of 0 has no end. May be empty. */
struct fickle_span fickle_file_span(struct fickle_file *file, u64 offset,
				    u64 length)
{
	u64 size = file->dev.store->size;

	if (offset >= size)
		return (struct fickle_span){ .first = 1, .last = 0 };
	if (!length || length > size - offset)
		length = size - offset;
	return (struct fickle_span){
		.first = offset / FICKLE_BLOCK_SIZE,
		.last = (offset + length - 1) / FICKLE_BLOCK_SIZE,
	};
}

static void *page_insert(struct fickle_file *file, unsigned long index)
{
	void *page;
	int err;

	err = fickle_memory_charge(PAGE_COST);
	if (err)
		return ERR_PTR(err);
	page = kmalloc(FICKLE_BLOCK_SIZE, FICKLE_GFP_NOIO);
	if (!page || xa_insert(&file->pages, index, page, FICKLE_GFP_NOIO)) {
		kfree(page);
		fickle_memory_uncharge(PAGE_COST);
		return ERR_PTR(-ENOMEM);
	}
	fickle_stat_add(&file->dev, FICKLE_STAT_PAGES, 1);
	return page;
}

/* Adds a clean page, which the caller fills before it drops the lock. */
void *fickle_page_add(struct fickle_file *file, unsigned long index)
{
	void *page = page_insert(file, index);

	if (IS_ERR(page) && fickle_file_reclaim(file))
		page = page_insert(file, index);
	return page;
}

void fickle_page_drop(struct fickle_file *file, unsigned long index)
{
	fickle_page_mark(file, index, FICKLE_PAGE_IS_DIRTY, false);
	fickle_page_mark(file, index, FICKLE_PAGE_IN_WRITEBACK, false);
	kfree(xa_erase(&file->pages, index));
	fickle_memory_uncharge(PAGE_COST);
	fickle_stat_add(&file->dev, FICKLE_STAT_PAGES, -1);
}

void fickle_page_mark(struct fickle_file *file, unsigned long index,
		      xa_mark_t mark, bool set)
{
	enum fickle_stat stat = mark == FICKLE_PAGE_IS_DIRTY ?
					FICKLE_STAT_DIRTY_PAGES :
					FICKLE_STAT_WRITEBACK_PAGES;

	if (xa_get_mark(&file->pages, index, mark) == set)
		return;
	if (set)
		xa_set_mark(&file->pages, index, mark);
	else
		xa_clear_mark(&file->pages, index, mark);
	fickle_stat_add(&file->dev, stat, set ? 1 : -1);
}

/* Does the page hold data that has yet to be offered to the store? */
bool fickle_page_busy(struct fickle_file *file, unsigned long index)
{
	return xa_get_mark(&file->pages, index, FICKLE_PAGE_IS_DIRTY) ||
	       xa_get_mark(&file->pages, index, FICKLE_PAGE_IN_WRITEBACK);
}

static int evict(struct fickle_file *file, struct fickle_span span, u64 most)
{
	struct fickle_op op = { .type = FICKLE_OP_EVICT };
	unsigned long index;
	void *page;

	if (span.first > span.last)
		return 0;
	xa_for_each_range(&file->pages, index, page, span.first, span.last) {
		if (!fickle_page_busy(file, index)) {
			fickle_page_drop(file, index);
			if (++op.detail == most)
				break;
		}
		cond_resched();
	}
	op.offset = (u64)span.first * FICKLE_BLOCK_SIZE;
	op.length = (u64)(span.last - span.first + 1) * FICKLE_BLOCK_SIZE;
	fickle_trace_add(&file->dev, &op, 0);
	return min_t(u64, op.detail, INT_MAX);
}

/* Drops the pages that are not busy, and returns how many. */
int fickle_file_evict(struct fickle_file *file, struct fickle_span span)
{
	return evict(file, span, U64_MAX);
}

/* Clean pages give way when memory is short. True if there were any. */
bool fickle_file_reclaim(struct fickle_file *file)
{
	struct fickle_device *dev = &file->dev;
	s64 clean = fickle_stat(dev, FICKLE_STAT_PAGES) -
		    fickle_stat(dev, FICKLE_STAT_DIRTY_PAGES) -
		    fickle_stat(dev, FICKLE_STAT_WRITEBACK_PAGES);

	/* A sync comes here for each page: search no further than need be. */
	return clean > 0 && evict(file, fickle_file_span(file, 0, 0), clean);
}
