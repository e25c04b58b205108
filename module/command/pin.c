// SPDX-License-Identifier: GPL-2.0-only
/* Pins the buffer of a data command that cannot finish at once. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "command/pin.h"
#include "memory.h"

#define PIN_BATCH 32

/*
 * A rule may keep the command waiting for minutes, so the pin is a long one. A
 * file's own pages refuse that, and are pinned as for direct I/O to a slow disk.
 */
static int pin_batch(unsigned long address, int count, bool write,
		     struct page **pages)
{
	unsigned int flags = write ? FOLL_WRITE : 0;
	int got;

	address &= PAGE_MASK;
	got = pin_user_pages_fast(address, count, flags | FOLL_LONGTERM, pages);
	if (got == -EFAULT || got == -EOPNOTSUPP)
		got = pin_user_pages_fast(address, count, flags, pages);
	return got;
}

static int pin_pages(struct fickle_pin *pin, unsigned long address, size_t left)
{
	struct page *pages[PIN_BATCH];

	while (left) {
		size_t span = offset_in_page(address) + left;
		int wanted = min_t(size_t, PFN_UP(span), PIN_BATCH);
		int got = pin_batch(address, wanted, pin->dirty, pages);
		int i;

		if (got <= 0)
			return got ?: -EFAULT;
		for (i = 0; i < got; i++) {
			struct bio_vec *segment = &pin->segments[pin->count++];

			segment->bv_page = pages[i];
			segment->bv_offset = offset_in_page(address);
			segment->bv_len = min_t(size_t, left,
						PAGE_SIZE - segment->bv_offset);
			address += segment->bv_len;
			left -= segment->bv_len;
		}
		cond_resched();
	}
	return 0;
}

int fickle_pin(struct fickle_pin *pin, u64 address, u32 length, int direction,
	       struct iov_iter *iter)
{
	size_t pages = length ? PFN_UP(offset_in_page(address) + length) : 0;
	size_t charge = pages * (PAGE_SIZE + sizeof(*pin->segments));
	int err = fickle_memory_charge(charge);

	if (err)
		return err;
	pin->charged = charge;
	pin->dirty = direction == ITER_DEST;
	pin->segments =
		kvmalloc_array(pages, sizeof(*pin->segments), FICKLE_GFP);
	err = pin->segments ? pin_pages(pin, address, length) : -ENOMEM;
	if (err) {
		pin->dirty = false;
		fickle_unpin(pin);
		return err;
	}
	iov_iter_bvec(iter, direction, pin->segments, pin->count, length);
	return 0;
}

void fickle_unpin(struct fickle_pin *pin)
{
	unsigned int i;

	for (i = 0; i < pin->count; i++)
		unpin_user_pages_dirty_lock(&pin->segments[i].bv_page, 1,
					    pin->dirty);
	kvfree(pin->segments);
	fickle_memory_uncharge(pin->charged);
	*pin = (struct fickle_pin){};
}
