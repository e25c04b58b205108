// SPDX-License-Identifier: GPL-2.0-only
/* Whose data a bio carries. Where that cannot be known, it has no owner. */
#include <linux/blkdev.h>
#include <linux/pagemap.h>

#include "disk/disk.h"

/*
 * Writeback, or the lock on a folio that is being read, holds off truncation.
 * Without them the folio is somebody's buffer, such as a mapping of another file.
 */
static bool is_file_io(struct bio *bio, struct folio *folio, struct inode *host)
{
	struct block_device *bdev = host->i_sb->s_bdev;

	/* Btrfs names no device in its superblock. */
	if (!S_ISREG(host->i_mode) || (bdev && bdev != bio->bi_bdev))
		return false;
	if (op_is_write(bio_op(bio)))
		return folio_test_writeback(folio);
	return folio_test_locked(folio) && !folio_test_uptodate(folio);
}

static void identify(struct bio *bio, const struct bio_vec *segment,
		     struct fickle_run *run)
{
	struct folio *folio = page_folio(segment->bv_page);
	struct address_space *mapping;
	struct inode *host;

	*run = (struct fickle_run){ .length = segment->bv_len };
	if (folio_test_swapcache(folio))
		return;

	/* Inodes are freed after a grace period. Only numbers are kept. */
	rcu_read_lock();
	mapping = folio_mapping(folio);
	host = mapping ? READ_ONCE(mapping->host) : NULL;
	if (host && S_ISBLK(host->i_mode)) {
		run->io = FICKLE_IO_BLOCKDEV;
	} else if (host && is_file_io(bio, folio, host)) {
		u64 page = folio_page_idx(folio, segment->bv_page);

		run->io = FICKLE_IO_FILE;
		run->owner = (struct fickle_owner){
			.ino = host->i_ino,
			.generation = host->i_generation,
			.offset = folio_pos(folio) + (page << PAGE_SHIFT) +
				  segment->bv_offset,
			.length = segment->bv_len,
		};
	}
	rcu_read_unlock();
}

/* Nothing merges bios above this disk, so the first page speaks for all. */
bool fickle_bio_is_data(struct bio *bio)
{
	struct bio_vec segment = bio_iovec(bio);
	u32 kind = fickle_bio_kind(bio);
	struct fickle_run run;

	if (kind & FICKLE_IO_OWNERLESS)
		return kind & FICKLE_IO_DIRECT;
	identify(bio, &segment, &run);
	return run.io != FICKLE_IO_BLOCKDEV;
}

static bool continues(const struct fickle_run *run,
		      const struct fickle_run *next)
{
	if (next->io != run->io)
		return false;
	return run->io != FICKLE_IO_FILE ||
	       (next->owner.ino == run->owner.ino &&
		next->owner.generation == run->owner.generation &&
		next->owner.offset == run->owner.offset + run->owner.length);
}

bool fickle_bio_next_run(struct bio *bio, struct bvec_iter *iter,
			 struct fickle_run *run)
{
	struct fickle_run next;
	struct bio_vec segment;

	if (!iter->bi_size)
		return false;
	*run = (struct fickle_run){ .offset = iter->bi_sector << SECTOR_SHIFT };
	if (fickle_bio_kind(bio) & FICKLE_IO_OWNERLESS) {
		run->length = iter->bi_size;
		iter->bi_size = 0;
		return true;
	}

	while (iter->bi_size) {
		segment = bio_iter_iovec(bio, *iter);
		identify(bio, &segment, &next);
		if (!run->length) {
			run->io = next.io;
			run->owner = next.owner;
		} else if (continues(run, &next)) {
			run->owner.length += next.owner.length;
		} else {
			break;
		}
		run->length += next.length;
		bio_advance_iter_single(bio, iter, segment.bv_len);
	}
	return true;
}
