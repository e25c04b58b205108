/* SPDX-License-Identifier: GPL-2.0-only */
/* 4 KiB of data, shared between caches, media, clones and logs. */
#ifndef FICKLE_BLOCK_H
#define FICKLE_BLOCK_H

#include <linux/fickle.h>
#include <linux/mm.h>
#include <linux/refcount.h>

#define FICKLE_BLOCK_SHIFT 12

/* Only a sole owner may change @data. Everywhere, NULL stands for zeroes. */
struct fickle_block {
	refcount_t ref;
	u8 *data;
};

static inline unsigned long fickle_block_index(u64 offset)
{
	return offset >> FICKLE_BLOCK_SHIFT;
}

static inline u64 fickle_block_start(unsigned long index)
{
	return (u64)index << FICKLE_BLOCK_SHIFT;
}

static inline u32 fickle_block_offset(u64 offset)
{
	return offset & (FICKLE_BLOCK_SIZE - 1);
}

/* How much of a range lies in its first block. */
static inline u32 fickle_block_step(u64 offset, u64 length)
{
	return min_t(u64, length,
		     FICKLE_BLOCK_SIZE - fickle_block_offset(offset));
}

/*
 * True if nobody else can see the object. The barrier orders the reads of an
 * owner that has just let go before the caller's writes.
 */
static inline bool fickle_sole_owner(refcount_t *ref)
{
	if (refcount_read(ref) != 1)
		return false;
	smp_acquire__after_ctrl_dep();
	return true;
}

static inline struct fickle_block *fickle_block_get(struct fickle_block *block)
{
	if (block)
		refcount_inc(&block->ref);
	return block;
}

/* These return an error pointer on failure. A new block holds anything. */
struct fickle_block *fickle_block_alloc(void);
struct fickle_block *fickle_block_copy(const struct fickle_block *block);
void fickle_block_free(struct fickle_block *block);

static __always_inline void fickle_block_put(struct fickle_block *block)
{
	if (block && refcount_dec_and_test(&block->ref))
		fickle_block_free(block);
}

static inline const u8 *fickle_block_data(const struct fickle_block *block)
{
	BUILD_BUG_ON(PAGE_SIZE < FICKLE_BLOCK_SIZE);
	return block ? block->data : page_address(ZERO_PAGE(0));
}

int fickle_blocks_init(void);
void fickle_blocks_exit(void);

#endif
