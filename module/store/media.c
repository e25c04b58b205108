// SPDX-License-Identifier: GPL-2.0-only
/* The copy-on-write radix tree. It is at most six levels deep. */
#include <linux/sched.h>
#include <linux/slab.h>

#include "memory.h"
#include "store/media.h"

#define LEVEL_BITS 6
#define SLOTS (1 << LEVEL_BITS)

/* A node's shift, the index bits below it, is 0 if it holds blocks. */
struct fickle_media_node {
	refcount_t ref;
	u64 used; /* a bit for each slot that is not NULL */
	union {
		struct fickle_media_node *child[SLOTS];
		struct fickle_block *block[SLOTS];
	};
};

static struct kmem_cache *node_cache;

static unsigned int slot_of(unsigned long index, unsigned int shift)
{
	return (index >> shift) & (SLOTS - 1);
}

/* Takes the lowest slot from a set that is not empty. */
static unsigned int take_slot(u64 *slots)
{
	unsigned int slot = __ffs64(*slots);

	*slots &= *slots - 1;
	return slot;
}

static struct fickle_media_node *node_get(struct fickle_media_node *node)
{
	if (node)
		refcount_inc(&node->ref);
	return node;
}

static void node_free(struct fickle_media_node *node, unsigned int shift);

static __always_inline void node_put(struct fickle_media_node *node,
				     unsigned int shift)
{
	if (node && refcount_dec_and_test(&node->ref))
		node_free(node, shift);
}

static void node_free(struct fickle_media_node *node, unsigned int shift)
{
	while (node->used) {
		unsigned int i = take_slot(&node->used);

		if (shift)
			node_put(node->child[i], shift - LEVEL_BITS);
		else
			fickle_block_put(node->block[i]);
	}
	kmem_cache_free(node_cache, node);
	fickle_memory_uncharge(sizeof(*node));
	cond_resched();
}

/* Leaves in *@link, which is the caller's alone, a node that is too. */
static int unshare(struct fickle_media_node **link, unsigned int shift)
{
	struct fickle_media_node *old = *link, *node;
	u64 slots;

	if (old && fickle_sole_owner(&old->ref))
		return 0;
	/* A flush must work at the limit: it is what frees overwritten data. */
	if (fickle_memory_charge_reserve(sizeof(*node)))
		return -ENOSPC;
	node = kmem_cache_zalloc(node_cache, FICKLE_GFP_NOIO);
	if (!node) {
		fickle_memory_uncharge(sizeof(*node));
		return -ENOMEM;
	}
	refcount_set(&node->ref, 1);
	node->used = old ? old->used : 0;
	for (slots = node->used; slots;) {
		unsigned int i = take_slot(&slots);

		if (shift)
			node->child[i] = node_get(old->child[i]);
		else
			node->block[i] = fickle_block_get(old->block[i]);
	}
	*link = node;
	node_put(old, shift);
	return 0;
}

void fickle_media_init(struct fickle_media *media, unsigned long blocks)
{
	media->root = NULL;
	media->shift = 0;
	while ((blocks - 1) >> media->shift >= SLOTS)
		media->shift += LEVEL_BITS;
}

void fickle_media_clone(struct fickle_media *copy,
			const struct fickle_media *media)
{
	copy->root = node_get(media->root);
	copy->shift = media->shift;
}

void fickle_media_clear(struct fickle_media *media)
{
	node_put(media->root, media->shift);
	media->root = NULL;
}

struct fickle_block *fickle_media_get(const struct fickle_media *media,
				      unsigned long index)
{
	const struct fickle_media_node *node = media->root;
	unsigned int shift;

	for (shift = media->shift; node && shift; shift -= LEVEL_BITS)
		node = node->child[slot_of(index, shift)];
	return node ? node->block[slot_of(index, 0)] : NULL;
}

/* Frees the nodes on a private path that hold nothing, so no search meets them. */
static void prune(struct fickle_media_node **link, unsigned int shift,
		  unsigned long index)
{
	struct fickle_media_node *node = *link;
	unsigned int slot = slot_of(index, shift);

	if (shift) {
		prune(&node->child[slot], shift - LEVEL_BITS, index);
		if (!node->child[slot])
			node->used &= ~BIT_ULL(slot);
	}
	if (node->used)
		return;
	*link = NULL;
	node_put(node, shift);
}

int fickle_media_set(struct fickle_media *media, unsigned long index,
		     struct fickle_block *block)
{
	struct fickle_media_node **link = &media->root, *node = NULL;
	struct fickle_block *old = fickle_media_get(media, index);
	unsigned int shift = media->shift, slot = 0;
	int err;

	if (old == block)
		return 0;
	for (;; shift -= LEVEL_BITS) {
		err = unshare(link, shift);
		if (err)
			return err;
		if (node)
			node->used |= BIT_ULL(slot);
		node = *link;
		slot = slot_of(index, shift);
		if (!shift)
			break;
		link = &node->child[slot];
	}
	node->block[slot] = fickle_block_get(block);
	node->used &= ~BIT_ULL(slot);
	node->used |= (u64) !!block << slot;
	fickle_block_put(old);
	if (!node->used)
		prune(&media->root, media->shift, index);
	return 0;
}

static unsigned long next_below(const struct fickle_media_node *node,
				unsigned int shift, unsigned long index)
{
	unsigned long found;
	unsigned int i;

	for (i = slot_of(index, shift); node && i < SLOTS; i++) {
		if (shift)
			found = next_below(node->child[i], shift - LEVEL_BITS,
					   index);
		else
			found = node->block[i] ? index : ULONG_MAX;
		if (found != ULONG_MAX)
			return found;
		index = ((index >> shift) + 1) << shift;
	}
	return ULONG_MAX;
}

unsigned long fickle_media_next(const struct fickle_media *media,
				unsigned long index)
{
	if (index >> media->shift >= SLOTS)
		return ULONG_MAX;
	return next_below(media->root, media->shift, index);
}

int __init fickle_media_cache_init(void)
{
	node_cache = KMEM_CACHE(fickle_media_node, 0);
	return node_cache ? 0 : -ENOMEM;
}

void fickle_media_cache_exit(void)
{
	kmem_cache_destroy(node_cache);
}
