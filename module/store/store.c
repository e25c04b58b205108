// SPDX-License-Identifier: GPL-2.0-only
/* The volatile write cache, and what moves from it to the media. */
#include <linux/sched.h>
#include <linux/siphash.h>
#include <linux/slab.h>

#include "memory.h"
#include "store/store.h"

/**
 * struct fickle_cached - a block with units that are not durable
 * @by_index: in the store's tree
 * @by_age: in the store's list
 * @block: the newest content; outside @dirty it equals the media's
 * @index: which block
 * @born: the store's clock when it became dirty
 * @dirty: a bit for each sector; always whole units, and never empty
 * @firm: those of @dirty that fickle_store_drop() must not lose
 *
 * Like a drive, the cache keeps only the newest content of a unit. The states
 * in which an older write survives are built from the log.
 */
struct fickle_cached {
	struct rb_node by_index;
	struct list_head by_age;
	struct fickle_block *block;
	unsigned long index;
	u64 born;
	u8 dirty;
	u8 firm;
};

#define SECTORS (FICKLE_BLOCK_SIZE / FICKLE_SECTOR_SIZE)

static struct kmem_cache *cached_cache;

/* The sectors of the units that a range within one block touches. */
static u8 units_of(const struct fickle_store *store, u64 offset, u32 length)
{
	u32 start = fickle_block_offset(offset);
	u32 first = round_down(start, store->unit) / FICKLE_SECTOR_SIZE;
	u32 end = round_up(start + length, store->unit) / FICKLE_SECTOR_SIZE;

	return GENMASK(end - 1, first);
}

static __always_inline struct fickle_cached *
to_cached(const struct rb_node *node)
{
	return rb_entry_safe(node, struct fickle_cached, by_index);
}

/* The first entry from @index on, or NULL. */
static __always_inline struct fickle_cached *
cached_from(struct fickle_store *store, unsigned long index)
{
	struct rb_node *node = store->cache.rb_node, *above = NULL;

	while (node && to_cached(node)->index != index) {
		if (to_cached(node)->index > index)
			above = node;
		node = node == above ? node->rb_left : node->rb_right;
	}
	return to_cached(node ?: above);
}

static __always_inline struct fickle_cached *
cached_at(struct fickle_store *store, unsigned long index)
{
	struct fickle_cached *cached = cached_from(store, index);

	return cached && cached->index == index ? cached : NULL;
}

static bool lower_index(struct rb_node *a, const struct rb_node *b)
{
	return to_cached(a)->index < to_cached(b)->index;
}

static struct fickle_cached *cached_add(struct fickle_store *store,
					unsigned long index)
{
	struct fickle_cached *cached;
	int err;

	/* A discard must work at the limit. Data was charged in full. */
	err = fickle_memory_charge_reserve(sizeof(*cached));
	if (err)
		return ERR_PTR(err);
	cached = kmem_cache_zalloc(cached_cache, FICKLE_GFP_NOIO);
	if (!cached) {
		fickle_memory_uncharge(sizeof(*cached));
		return ERR_PTR(-ENOMEM);
	}
	cached->index = index;
	cached->born = ++store->clock;
	rb_add(&cached->by_index, &store->cache, lower_index);
	list_add_tail(&cached->by_age, &store->by_age);
	return cached;
}

/* Frees the entry if that leaves it clean. */
static void cached_set_dirty(struct fickle_store *store,
			     struct fickle_cached *cached, u8 dirty)
{
	if (cached->dirty == dirty)
		return;
	store->cached_bytes -= hweight8(cached->dirty) * FICKLE_SECTOR_SIZE;
	store->cached_bytes += hweight8(dirty) * FICKLE_SECTOR_SIZE;
	cached->dirty = dirty;
	cached->firm &= dirty;
	if (dirty)
		return;
	rb_erase(&cached->by_index, &store->cache);
	list_del(&cached->by_age);
	fickle_block_put(cached->block);
	kmem_cache_free(cached_cache, cached);
	fickle_memory_uncharge(sizeof(*cached));
}

/* Copies some dirty sectors to the media. They stay marked as dirty. */
static int cached_to_media(struct fickle_store *store,
			   struct fickle_cached *cached, unsigned long sectors)
{
	const u8 *data = fickle_block_data(cached->block);
	struct fickle_block *mix;
	unsigned int i;
	int err;

	if (!sectors)
		return 0;
	if (sectors == cached->dirty)
		return fickle_media_set(&store->media, cached->index,
					cached->block);

	mix = fickle_block_copy(fickle_media_get(&store->media, cached->index));
	if (IS_ERR(mix))
		return PTR_ERR(mix);
	for_each_set_bit(i, &sectors, SECTORS)
		memcpy(mix->data + i * FICKLE_SECTOR_SIZE,
		       data + i * FICKLE_SECTOR_SIZE, FICKLE_SECTOR_SIZE);
	err = fickle_media_set(&store->media, cached->index, mix);
	fickle_block_put(mix);
	return err;
}

static int cached_persist(struct fickle_store *store,
			  struct fickle_cached *cached, u8 sectors)
{
	int err = cached_to_media(store, cached, cached->dirty & sectors);

	if (!err)
		cached_set_dirty(store, cached, cached->dirty & ~sectors);
	return err;
}

static void drop_cache(struct fickle_store *store)
{
	struct fickle_cached *cached, *next;

	list_for_each_entry_safe(cached, next, &store->by_age, by_age) {
		cached_set_dirty(store, cached, 0);
		cond_resched();
	}
}

static struct fickle_media *media_of(struct fickle_store *store, u32 view)
{
	lockdep_assert_held(&store->lock);
	return view == FICKLE_VIEW_LOG_BASE ? &store->log.base : &store->media;
}

struct fickle_block *fickle_store_block(struct fickle_store *store, u32 view,
					unsigned long index)
{
	struct fickle_cached *cached;

	if (view == FICKLE_VIEW_CURRENT) {
		cached = cached_at(store, index);
		if (cached)
			return cached->block;
	}
	return fickle_media_get(media_of(store, view), index);
}

unsigned long fickle_store_next(struct fickle_store *store, u32 view,
				unsigned long index)
{
	unsigned long next = fickle_media_next(media_of(store, view), index);
	struct fickle_cached *cached = cached_from(store, index);

	if (view == FICKLE_VIEW_CURRENT && cached)
		return min(next, cached->index);
	return next;
}

void fickle_store_read(struct fickle_store *store, u64 offset, void *buf,
		       size_t length)
{
	while (length) {
		u32 step = fickle_block_step(offset, length);
		struct fickle_block *block;

		block = fickle_store_block(store, FICKLE_VIEW_CURRENT,
					   fickle_block_index(offset));
		memcpy(buf,
		       fickle_block_data(block) + fickle_block_offset(offset),
		       step);
		offset += step;
		buf += step;
		length -= step;
	}
}

/* Writes within one block. An error changes nothing. */
static int write_step(struct fickle_store *store, u64 offset, const void *buf,
		      u32 length, bool droppable)
{
	u8 units = units_of(store, offset, length);
	unsigned long index = fickle_block_index(offset);
	struct fickle_cached *cached = cached_at(store, index);
	struct fickle_block *old, *block;

	old = cached ? cached->block : NULL;
	if (length == FICKLE_BLOCK_SIZE && !buf)
		block = NULL;
	else if (old && fickle_sole_owner(&old->ref))
		block = old;
	else if (length == FICKLE_BLOCK_SIZE)
		block = fickle_block_alloc();
	else
		block = fickle_block_copy(
			fickle_store_block(store, FICKLE_VIEW_CURRENT, index));
	if (IS_ERR(block))
		return PTR_ERR(block);

	if (!cached) {
		cached = cached_add(store, index);
		if (IS_ERR(cached)) {
			fickle_block_put(block);
			return PTR_ERR(cached);
		}
	}
	if (block)
		memcpy(block->data + fickle_block_offset(offset),
		       buf ?: fickle_block_data(NULL), length);
	if (block != old) {
		cached->block = block;
		fickle_block_put(old);
	}
	if (!droppable)
		cached->firm |= units;
	cached_set_dirty(store, cached, cached->dirty | units);
	return 0;
}

/* How much at the start of a range is zeroes, whatever a cut may keep. */
static u64 hole_at(struct fickle_store *store, u64 offset, u64 length)
{
	unsigned long index = fickle_block_index(offset);
	unsigned long next =
		fickle_store_next(store, FICKLE_VIEW_CURRENT, index);

	if (next == index)
		return 0;
	if (next == ULONG_MAX)
		return length;
	return min(length, fickle_block_start(next) - offset);
}

int fickle_store_write(struct fickle_store *store, u64 offset, const void *buf,
		       u64 length, bool droppable, u64 *done)
{
	lockdep_assert_held(&store->lock);
	while (length) {
		u64 step = buf ? 0 : hole_at(store, offset, length);
		int err;

		if (!step) {
			step = fickle_block_step(offset, length);
			err = write_step(store, offset, buf, step, droppable);
			if (err)
				return err;
		}
		offset += step;
		length -= step;
		*done += step;
		if (buf)
			buf += step;
		else
			cond_resched();
	}
	return 0;
}

int fickle_store_persist(struct fickle_store *store, u64 offset, u64 length)
{
	u64 end = offset + length;

	lockdep_assert_held(&store->lock);
	while (offset < end) {
		struct fickle_cached *cached;
		u32 step;
		int err;

		cached = cached_from(store, fickle_block_index(offset));
		if (!cached || fickle_block_start(cached->index) >= end)
			break;
		offset = max(offset, fickle_block_start(cached->index));
		step = fickle_block_step(offset, end - offset);
		err = cached_persist(store, cached,
				     units_of(store, offset, step));
		if (err)
			return err;
		offset += step;
		cond_resched();
	}
	return 0;
}

/*
 * A block that was dirty at @clock and has been written again goes out with its
 * newest content, as a drive may write back at any time.
 */
int fickle_store_flush(struct fickle_store *store, u64 clock)
{
	struct fickle_cached *cached, *next;
	int err;

	lockdep_assert_held(&store->lock);
	list_for_each_entry_safe(cached, next, &store->by_age, by_age) {
		if (cached->born > clock)
			break;
		err = cached_persist(store, cached, cached->dirty);
		if (err)
			return err;
		cond_resched();
	}
	return 0;
}

/* Firm units that share a block with others go out, as they may at any time. */
int fickle_store_drop(struct fickle_store *store)
{
	struct fickle_cached *cached, *next;
	int err;

	lockdep_assert_held(&store->lock);
	list_for_each_entry_safe(cached, next, &store->by_age, by_age) {
		cond_resched();
		if (cached->firm == cached->dirty)
			continue;
		err = cached_to_media(store, cached, cached->firm);
		if (err)
			return err;
		cached_set_dirty(store, cached, 0);
	}
	return 0;
}

static u8 survivors(struct fickle_store *store, struct fickle_cached *cached,
		    u32 keep, u64 seed)
{
	const siphash_key_t key = { { seed } };
	u64 start = fickle_block_start(cached->index);
	u8 sectors = 0;
	u32 at;

	if (keep != FICKLE_KEEP_RANDOM)
		return keep == FICKLE_KEEP_ALL ? cached->dirty : 0;
	for (at = 0; at < FICKLE_BLOCK_SIZE; at += store->unit)
		if (siphash_1u64(start + at, &key) & 1)
			sectors |= units_of(store, at, store->unit);
	return sectors & cached->dirty;
}

int fickle_store_cut(struct fickle_store *store, u32 keep, u64 seed)
{
	struct fickle_cached *cached;
	int err = 0;

	lockdep_assert_held(&store->lock);
	WRITE_ONCE(store->off, true);
	list_for_each_entry(cached, &store->by_age, by_age) {
		err = cached_to_media(store, cached,
				      survivors(store, cached, keep, seed));
		if (err)
			break;
		cond_resched();
	}
	drop_cache(store);
	return err;
}

int fickle_store_share(struct fickle_store *store, unsigned long index,
		       struct fickle_block *block)
{
	struct fickle_cached *cached = cached_at(store, index);
	int err;

	lockdep_assert_held(&store->lock);
	err = fickle_media_set(&store->media, index, block);
	if (!err && cached)
		cached_set_dirty(store, cached, 0);
	return err;
}

int fickle_store_snapshot(struct fickle_store *store, u32 view,
			  struct fickle_media *copy)
{
	struct fickle_cached *cached;
	int err;

	fickle_media_clone(copy, media_of(store, view));
	if (view != FICKLE_VIEW_CURRENT)
		return 0;
	list_for_each_entry(cached, &store->by_age, by_age) {
		err = fickle_media_set(copy, cached->index, cached->block);
		if (err) {
			fickle_media_clear(copy);
			return err;
		}
		cond_resched();
	}
	return 0;
}

void fickle_store_replace(struct fickle_store *store,
			  struct fickle_media *media)
{
	lockdep_assert_held(&store->lock);
	drop_cache(store);
	fickle_media_clear(&store->media);
	store->media = *media;
	WRITE_ONCE(store->off, false);
}

struct fickle_store *fickle_store_create(u64 size, u32 unit)
{
	struct fickle_store *store = kzalloc(sizeof(*store), FICKLE_GFP);

	if (!store)
		return NULL;
	mutex_init(&store->lock);
	store->size = size;
	store->unit = unit;
	fickle_media_init(&store->media, fickle_block_index(size));
	INIT_LIST_HEAD(&store->by_age);
	xa_init(&store->log.records);
	return store;
}

void fickle_store_destroy(struct fickle_store *store)
{
	if (!store)
		return;
	fickle_log_clear(&store->log);
	drop_cache(store);
	fickle_media_clear(&store->media);
	mutex_destroy(&store->lock);
	kfree(store);
}

int __init fickle_stores_init(void)
{
	cached_cache = KMEM_CACHE(fickle_cached, 0);
	if (!cached_cache)
		return -ENOMEM;
	if (fickle_blocks_init())
		goto cached;
	if (fickle_media_cache_init())
		goto blocks;
	return 0;

blocks:
	fickle_blocks_exit();
cached:
	kmem_cache_destroy(cached_cache);
	return -ENOMEM;
}

void fickle_stores_exit(void)
{
	fickle_media_cache_exit();
	fickle_blocks_exit();
	kmem_cache_destroy(cached_cache);
}
