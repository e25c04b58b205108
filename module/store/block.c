// SPDX-License-Identifier: GPL-2.0-only
/* Allocation and accounting of blocks. */
#include <linux/err.h>
#include <linux/slab.h>

#include "memory.h"
#include "store/block.h"

#define BLOCK_COST (FICKLE_BLOCK_SIZE + sizeof(struct fickle_block))

static struct kmem_cache *block_cache;
static struct kmem_cache *data_cache;
/* Overwriting frees a block for each that it needs, so keep one at hand. */
static struct fickle_block *spare;

struct fickle_block *fickle_block_alloc(void)
{
	struct fickle_block *block;
	int err;

	err = fickle_memory_charge(BLOCK_COST);
	if (err)
		return ERR_PTR(err);
	block = xchg(&spare, NULL);
	if (block)
		goto found;
	block = kmem_cache_alloc(block_cache, FICKLE_GFP_NOIO);
	if (!block)
		goto uncharge;
	block->data = kmem_cache_alloc(data_cache, FICKLE_GFP_NOIO);
	if (!block->data)
		goto free;
found:
	refcount_set(&block->ref, 1);
	return block;

free:
	kmem_cache_free(block_cache, block);
uncharge:
	fickle_memory_uncharge(BLOCK_COST);
	return ERR_PTR(-ENOMEM);
}

struct fickle_block *fickle_block_copy(const struct fickle_block *block)
{
	struct fickle_block *copy = fickle_block_alloc();

	if (!IS_ERR(copy))
		memcpy(copy->data, fickle_block_data(block), FICKLE_BLOCK_SIZE);
	return copy;
}

static void release(struct fickle_block *block)
{
	if (!block)
		return;
	kmem_cache_free(data_cache, block->data);
	kmem_cache_free(block_cache, block);
}

void fickle_block_free(struct fickle_block *block)
{
	release(xchg(&spare, block));
	fickle_memory_uncharge(BLOCK_COST);
}

int __init fickle_blocks_init(void)
{
	block_cache = KMEM_CACHE(fickle_block, 0);
	data_cache = kmem_cache_create_usercopy("fickle_data",
						FICKLE_BLOCK_SIZE,
						FICKLE_BLOCK_SIZE, 0, 0,
						FICKLE_BLOCK_SIZE, NULL);
	if (block_cache && data_cache)
		return 0;
	fickle_blocks_exit();
	return -ENOMEM;
}

void fickle_blocks_exit(void)
{
	release(spare);
	kmem_cache_destroy(data_cache);
	kmem_cache_destroy(block_cache);
}
