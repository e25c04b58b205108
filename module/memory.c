// SPDX-License-Identifier: GPL-2.0-only
/* The memory limit. */
#include <linux/atomic.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/slab.h>

#include "memory.h"

static unsigned int max_memory_mb;
module_param(max_memory_mb, uint, 0644);
MODULE_PARM_DESC(max_memory_mb,
		 "MiB that all devices may hold (default 0: half of the RAM)");

static atomic64_t used;

u64 fickle_memory_limit(void)
{
	u64 mb = READ_ONCE(max_memory_mb);

	return mb ? mb << 20 : (u64)totalram_pages() << (PAGE_SHIFT - 1);
}

u64 fickle_memory_used(void)
{
	return atomic64_read(&used);
}

static int charge(size_t bytes, u64 limit)
{
	if (atomic64_add_return(bytes, &used) <= limit)
		return 0;
	atomic64_sub(bytes, &used);
	return -ENOSPC;
}

int fickle_memory_charge(size_t bytes)
{
	return charge(bytes, fickle_memory_limit());
}

int fickle_memory_charge_reserve(size_t bytes)
{
	u64 limit = fickle_memory_limit();

	return charge(bytes, limit + limit / 8);
}

void fickle_memory_uncharge(size_t bytes)
{
	atomic64_sub(bytes, &used);
}

/* The charge is for what the allocator sets aside, up to twice @size. */
void *fickle_alloc(size_t size, gfp_t gfp)
{
	size_t cost = kmalloc_size_roundup(size);
	int err = fickle_memory_charge(cost);
	void *memory;

	if (err)
		return ERR_PTR(err);
	memory = kvmalloc(size, gfp);
	if (memory)
		return memory;
	fickle_memory_uncharge(cost);
	return ERR_PTR(-ENOMEM);
}

void fickle_free(void *memory, size_t size)
{
	kvfree(memory);
	fickle_memory_uncharge(kmalloc_size_roundup(size));
}
