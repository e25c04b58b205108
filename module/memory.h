/* SPDX-License-Identifier: GPL-2.0-only */
/* One limit on the memory that all devices hold. */
#ifndef FICKLE_MEMORY_H
#define FICKLE_MEMORY_H

#include <linux/errno.h>
#include <linux/gfp.h>
#include <linux/types.h>

/* Fails quietly rather than wake the OOM killer. */
#define FICKLE_GFP (GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)
/* Under the store's lock, which reclaim may need in order to write. */
#define FICKLE_GFP_NOIO (GFP_NOIO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

#define FICKLE_MEMORY_WHY "the memory limit (max_memory_mb) is reached"

/* The cause behind -ENOSPC or -ENOMEM from something that allocates. */
static inline const char *fickle_memory_why(int err)
{
	return err == -ENOSPC ? FICKLE_MEMORY_WHY :
				"the kernel is out of memory";
}

/* Returns 0, or -ENOSPC if @bytes would pass the limit. */
int fickle_memory_charge(size_t bytes);
/* For the bookkeeping that it takes to free memory: may pass it by an eighth. */
int fickle_memory_charge_reserve(size_t bytes);
void fickle_memory_uncharge(size_t bytes);

/* Allocates and charges. Returns ERR_PTR(-ENOSPC or -ENOMEM) on failure. */
void *fickle_alloc(size_t size, gfp_t gfp);
/* Takes the same @size, or NULL and 0. */
void fickle_free(void *memory, size_t size);

u64 fickle_memory_used(void);
u64 fickle_memory_limit(void);

#endif
