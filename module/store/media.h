/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A sparse array of blocks that is cloned in constant time: a radix tree whose
 * nodes are shared until one side writes below them. An xarray cannot do that.
 */
#ifndef FICKLE_MEDIA_H
#define FICKLE_MEDIA_H

#include "store/block.h"

struct fickle_media_node;

/* The caller serialises access to one; clones are independent of each other. */
struct fickle_media {
	struct fickle_media_node *root;
	unsigned int shift;
};

void fickle_media_init(struct fickle_media *media, unsigned long blocks);
void fickle_media_clone(struct fickle_media *copy,
			const struct fickle_media *media);
/* Leaves it empty and usable. */
void fickle_media_clear(struct fickle_media *media);

/* No reference is taken. */
struct fickle_block *fickle_media_get(const struct fickle_media *media,
				      unsigned long index);
/* Takes its own reference. After an error the content is unchanged. */
int fickle_media_set(struct fickle_media *media, unsigned long index,
		     struct fickle_block *block);
/* The first index from @index on that has a block, or ULONG_MAX. */
unsigned long fickle_media_next(const struct fickle_media *media,
				unsigned long index);

int fickle_media_cache_init(void);
void fickle_media_cache_exit(void);

#endif
