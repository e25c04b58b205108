// SPDX-License-Identifier: GPL-2.0-only
/* The life of a bio: submission, the rules, the store, completion. */
#include <linux/blkdev.h>
#include <linux/highmem.h>
#include <linux/slab.h>

#include "core/power.h"
#include "disk/disk.h"
#include "observe/stats.h"
#include "observe/tracepoints.h"

/**
 * struct request_step - a read, a write or a flush. A bio with PREFLUSH and
 *	data makes two. It lives on the stack unless a rule parks it.
 * @disk: its disk
 * @bio: its bio
 * @op: what it is
 * @clock: the store's at submission, which bounds what a flush covers
 * @logged: it has entries in the log
 * @index: the first of them
 */
struct request_step {
	struct fickle_disk *disk;
	struct bio *bio;
	struct fickle_op op;
	u64 clock;
	bool logged;
	unsigned long index;
};

/* @interrupted: a cut has ended the step, and only its bio is left to fail. */
struct parked_step {
	struct request_step step;
	struct fickle_parked parked;
	struct list_head in_flight;
	bool interrupted;
};

/* Results of a step beside 0 and an errno. */
#define STEP_PARKED 1
#define STEP_CUT 2

static bool touches(const struct fickle_op *op, const struct fickle_rule *rule)
{
	struct bio *bio = container_of(op, struct request_step, op)->bio;
	struct bvec_iter iter = bio->bi_iter;
	struct fickle_run run;

	while (fickle_bio_next_run(bio, &iter, &run))
		if (fickle_rule_covers(rule, &run.owner))
			return true;
	return false;
}

static void find_owner(struct request_step *step)
{
	struct bvec_iter iter = step->bio->bi_iter;
	struct fickle_op *op = &step->op;
	struct fickle_run run;

	while (fickle_bio_next_run(step->bio, &iter, &run)) {
		op->io |= run.io;
		if (!op->owner.ino)
			op->owner = run.owner;
		else if (run.owner.ino)
			op->touches = touches;
	}
}

/* Returns false if no rule can match, and then may leave the owner out. */
static bool describe(struct request_step *step, bool flush)
{
	struct fickle_device *dev = &step->disk->dev;
	struct fickle_op *op = &step->op;
	struct bio *bio = step->bio;

	op->io = fickle_bio_kind(bio);
	if (flush) {
		op->type = FICKLE_OP_FLUSH;
		op->io &= FICKLE_IO_META | FICKLE_IO_NOWAIT;
		return true;
	}
	op->type = op_is_write(bio_op(bio)) ? FICKLE_OP_WRITE : FICKLE_OP_READ;
	op->offset = bio->bi_iter.bi_sector << SECTOR_SHIFT;
	op->length = bio->bi_iter.bi_size;
	op->detail = bio->bi_ioprio;
	if (!fickle_rules_near(&dev->rules, op) &&
	    !fickle_rules_for_files(&dev->rules, op) &&
	    !fickle_tracing(&dev->trace))
		return false;
	if (!(op->io & FICKLE_IO_OWNERLESS))
		find_owner(step);
	return true;
}

static void log_submission(struct request_step *step, struct fickle_log *log)
{
	const u32 of_run = FICKLE_IO_FILE | FICKLE_IO_BLOCKDEV;
	struct bvec_iter iter = step->bio->bi_iter;
	struct fickle_log_entry entry = {
		.submitted = ++log->clock,
		.time_ns = ktime_get_ns(),
		.op = step->op.type,
		.io = step->op.io,
	};
	struct fickle_run run;

	step->logged = true;
	step->index = log->count;
	if (entry.op == FICKLE_OP_FLUSH) {
		fickle_log_append(log, &entry, NULL);
		return;
	}
	while (fickle_bio_next_run(step->bio, &iter, &run)) {
		entry.offset = run.offset;
		entry.length = run.length;
		entry.io = (entry.io & ~of_run) | run.io;
		entry.ino = run.owner.ino;
		entry.generation = run.owner.generation;
		entry.file_offset = run.owner.offset;
		fickle_log_append(log, &entry, NULL);
	}
}

static void read_bio(struct fickle_store *store, struct bio *bio, u64 offset)
{
	struct bio_vec segment;
	struct bvec_iter iter;

	bio_for_each_segment(segment, bio, iter) {
		void *buf = bvec_kmap_local(&segment);

		fickle_store_read(store, offset, buf, segment.bv_len);
		kunmap_local(buf);
		flush_dcache_page(segment.bv_page);
		offset += segment.bv_len;
	}
}

/* Writes the first @length bytes to the cache. */
static __always_inline int write_bio(struct request_step *step, u64 length,
				     u64 *stored)
{
	struct fickle_store *store = step->disk->dev.store;
	u64 offset = step->op.offset;
	struct bio_vec segment;
	struct bvec_iter iter;
	int err = 0;
	bool data;

	if (step->op.io & FICKLE_IO_ZEROES)
		return fickle_store_write(store, offset, NULL, length, false,
					  stored);
	data = fickle_bio_is_data(step->bio);
	bio_for_each_segment(segment, step->bio, iter) {
		u64 take = min_t(u64, segment.bv_len, length - *stored);
		void *buf;

		if (err || !take)
			break;
		flush_dcache_page(segment.bv_page);
		buf = bvec_kmap_local(&segment);
		err = fickle_store_write(store, offset + *stored, buf, take,
					 data, stored);
		kunmap_local(buf);
	}
	return err;
}

/* Turns a failure of the store into an error that a drive could give. */
static int starve(struct request_step *step, int err)
{
	fickle_starved(&step->disk->dev, fickle_memory_why(err));
	return err == -ENOSPC ? err : -EIO;
}

static __always_inline int complete_step(struct request_step *step, u64 stored,
					 int err)
{
	struct fickle_device *dev = &step->disk->dev;

	if (step->logged)
		fickle_log_complete(dev->store, step->index, stored, -err,
				    step->op.rule);
	if (step->op.type == FICKLE_OP_FLUSH)
		trace_fickle_flush(dev, err);
	fickle_op_done(dev, &step->op, err ?: (s64)step->op.length);
	return err;
}

/* Fails with @err, though a write leaves up to @bytes of its start behind. */
static noinline int fail_step(struct request_step *step, int err, u64 bytes)
{
	const struct fickle_op *op = &step->op;
	u64 unit = step->disk->dev.store->unit, stored = 0;
	int lack = 0;

	if (bytes < op->length)
		bytes = max(round_down(op->offset + bytes, unit), op->offset) -
			op->offset;
	if (op->type == FICKLE_OP_WRITE)
		lack = write_bio(step, min(bytes, op->length), &stored);
	if (lack)
		starve(step, lack);
	return complete_step(step, stored, err);
}

static __always_inline int perform_step(struct request_step *step)
{
	struct fickle_device *dev = &step->disk->dev;
	bool honest = !fickle_setting(dev, FICKLE_SET_IGNORE_FLUSH);
	const struct fickle_op *op = &step->op;
	struct fickle_store *store = dev->store;
	u64 stored = 0;
	int err = 0;

	switch (op->type) {
	case FICKLE_OP_READ:
		read_bio(store, step->bio, op->offset);
		break;
	case FICKLE_OP_WRITE:
		err = write_bio(step, op->length, &stored);
		if (!err && honest && (op->io & FICKLE_IO_FUA))
			err = fickle_store_persist(store, op->offset, stored);
		break;
	default:
		if (honest)
			err = fickle_store_flush(store, step->clock);
	}
	return complete_step(step, stored, err ? starve(step, err) : 0);
}

/* What was in flight reaches the cache, so that @keep decides on it too. */
static void cut_locked(struct fickle_disk *disk, struct request_step *trigger,
		       u32 keep, u64 seed)
{
	struct parked_step *parked, *next;

	list_for_each_entry_safe(parked, next, &disk->in_flight, in_flight) {
		list_del(&parked->in_flight);
		WRITE_ONCE(parked->interrupted, true);
		fail_step(&parked->step, -EIO, U64_MAX);
	}
	if (trigger)
		fail_step(trigger, -EIO, U64_MAX);
	fickle_power_off(&disk->dev, keep, seed);
}

static bool is_interrupted(const struct fickle_parked *parked, const void *data)
{
	return READ_ONCE(
		container_of(parked, struct parked_step, parked)->interrupted);
}

static void fail_interrupted(struct fickle_device *dev)
{
	fickle_resume(dev, FICKLE_PARK_IO, is_interrupted, NULL, -EIO);
}

int fickle_disk_cut(struct fickle_device *dev, u32 keep, u64 seed)
{
	int err = 0;

	mutex_lock(&dev->store->lock);
	if (dev->store->off)
		err = -EALREADY;
	else
		cut_locked(to_disk(dev), NULL, keep, seed);
	fickle_disk_unlock(dev);
	fail_interrupted(dev);
	return err;
}

static void resume_step(struct fickle_parked *parked, int err);

static noinline int park_step(struct request_step *step,
			      const struct fickle_fault *fault)
{
	struct parked_step *parked = kzalloc(sizeof(*parked), FICKLE_GFP_NOIO);
	int err;

	if (!parked)
		return complete_step(step, 0, starve(step, -ENOMEM));
	parked->step = *step;
	fickle_parked_init(&parked->parked, &parked->step.op, fault);
	parked->parked.resume = resume_step;
	err = fickle_park(&step->disk->dev, &parked->parked);
	if (err) {
		kfree(parked);
		return complete_step(step, 0, err == -ENOSPC ? err : -EIO);
	}
	/* Whoever resumes it waits for the store's lock first. */
	list_add_tail(&parked->in_flight, &step->disk->in_flight);
	return STEP_PARKED;
}

static int submit_step(struct fickle_disk *disk, struct bio *bio, bool flush)
{
	struct request_step step = { .disk = disk, .bio = bio };
	struct fickle_store *store = disk->dev.store;
	struct fickle_fault fault;
	bool ruled = describe(&step, flush);

	if (store->off || !fickle_device_live(&disk->dev))
		return complete_step(&step, 0, -EIO);
	step.clock = store->clock;
	if (store->log.recording && step.op.type != FICKLE_OP_READ)
		log_submission(&step, &store->log);

	if (!ruled || !fickle_rules_check(&disk->dev, &step.op, true, &fault))
		return perform_step(&step);
	if (fickle_fault_parks(&fault))
		return park_step(&step, &fault);
	if (fault.drop && flush) {
		int lack = fickle_store_drop(store);

		if (lack)
			starve(&step, lack);
	}
	if (fault.action == FICKLE_ACTION_ERRNO)
		return fail_step(&step, -(int)fault.error, fault.bytes);
	cut_locked(disk, &step, fault.keep, fault.seed);
	return STEP_CUT;
}

/*
 * Given the @result of what went before, submits the bio's data if that is still
 * to do, unlocks the store, and ends the bio unless it is parked.
 */
static __always_inline void advance_bio(struct fickle_disk *disk,
					struct bio *bio, int result,
					bool data_to_do)
{
	if (!result && data_to_do && bio->bi_iter.bi_size)
		result = submit_step(disk, bio, false);
	fickle_disk_unlock(&disk->dev);

	if (result == STEP_PARKED)
		return;
	if (result == STEP_CUT) {
		fail_interrupted(&disk->dev);
		result = -EIO;
	}
	if (result)
		bio->bi_status = errno_to_blk_status(result);
	bio_endio(bio);
}

static void resume_step(struct fickle_parked *resumed, int err)
{
	struct parked_step *parked =
		container_of(resumed, struct parked_step, parked);
	struct request_step *step = &parked->step;

	mutex_lock(&step->disk->dev.store->lock);
	if (parked->interrupted) {
		err = -EIO;
	} else {
		list_del(&parked->in_flight);
		if (err == -ENODEV)
			err = -EIO;
		err = err ? complete_step(step, 0, err) : perform_step(step);
	}
	advance_bio(step->disk, step->bio, err,
		    step->op.type == FICKLE_OP_FLUSH);
	kfree(parked);
}

/* Delays and holds complete later, so only the lock can make a submitter wait. */
void fickle_disk_submit_bio(struct bio *bio)
{
	struct fickle_disk *disk = bio->bi_bdev->bd_disk->private_data;
	int result = 0;

	if (!fickle_store_lock(disk->dev.store, bio->bi_opf & REQ_NOWAIT)) {
		bio_wouldblock_error(bio);
		return;
	}
	if (bio->bi_opf & REQ_PREFLUSH)
		result = submit_step(disk, bio, true);
	advance_bio(disk, bio, result, true);
}
