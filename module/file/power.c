// SPDX-License-Identifier: GPL-2.0-only
/* Power cuts of the file device, which take its page cache with them. */
#include <linux/sched.h>

#include "core/power.h"
#include "file/file.h"

/*
 * A description does not outlive a cut. Its dirty pages are gone, so a later
 * fsync that succeeded would vouch for lost data.
 */
int fickle_opener_check(const struct fickle_opener *opener)
{
	const struct fickle_file *file = opener->file;

	if (!fickle_device_live(&file->dev))
		return -ENODEV;
	if (file->dev.store->off || opener->epoch != file->epoch)
		return -EIO;
	return 0;
}

void fickle_file_changed(struct fickle_file *file)
{
	WRITE_ONCE(file->changes, file->changes + 1);
	wake_up_all(&file->changed);
}

/* Drops all that a machine keeps in memory about a file. */
void fickle_file_forget(struct fickle_file *file)
{
	struct fickle_transfer *transfer, *next;
	unsigned long index;
	void *page;

	list_for_each_entry_safe(transfer, next, &file->in_flight, link)
		list_del_init(&transfer->link);
	xa_for_each(&file->pages, index, page) {
		fickle_page_drop(file, index);
		cond_resched();
	}
	file->errors = 0;
	file->first_cursor = 0;
	file->epoch++;
	fickle_file_changed(file);
}

/* Drops the lock for a time. */
int fickle_file_cut_locked(struct fickle_file *file, u32 keep, u64 seed)
{
	struct fickle_device *dev = &file->dev;
	struct fickle_transfer *transfer;

	if (dev->store->off)
		return -EALREADY;

	/* What is in flight has the same chances as what is in the cache. */
	if (keep != FICKLE_KEEP_NONE)
		list_for_each_entry(transfer, &file->in_flight, link)
			fickle_transfer_store(file, transfer, U64_MAX);
	fickle_file_forget(file);
	fickle_power_off(dev, keep, seed);

	/* What is resumed takes the lock. */
	file->cutting++;
	fickle_file_unlock(file);
	fickle_resume(dev, FICKLE_PARK_IO, NULL, NULL, -EIO);
	fickle_file_lock(file);
	file->cutting--;
	fickle_file_changed(file);
	return 0;
}

int fickle_file_cut(struct fickle_device *dev, u32 keep, u64 seed)
{
	struct fickle_file *file = to_fickle_file(dev);
	int err;

	fickle_file_lock(file);
	err = fickle_file_cut_locked(file, keep, seed);
	fickle_file_unlock(file);
	return err;
}

int fickle_file_restore(struct fickle_call *call)
{
	struct fickle_file *file = to_fickle_file(call->dev);
	struct fickle_store *store = call->dev->store;
	int err = 0;

	fickle_file_lock(file);
	/* Or the cut could fail what is parked after the power is back. */
	while (file->cutting) {
		unsigned long seen = file->changes;

		fickle_file_unlock(file);
		wait_event(file->changed, READ_ONCE(file->changes) != seen);
		fickle_file_lock(file);
	}
	if (store->off)
		fickle_power_on(call->dev);
	else
		err = fickle_refuse(call, -EALREADY, "the power is already on");
	fickle_file_unlock(file);
	return err;
}
