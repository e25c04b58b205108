// SPDX-License-Identifier: GPL-2.0-only
/* Parking: things are taken under the device's lock, and resumed outside it. */
#include <linux/completion.h>
#include <linux/pid.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>

#include "compat.h"
#include "memory.h"
#include "observe/stats.h"

/* Covers the largest: a data command, with what its interface and its ring keep. */
#define PARKED_COST 1024

static const enum fickle_stat gauges[FICKLE_PARK_KINDS] = {
	[FICKLE_PARK_HELD] = FICKLE_STAT_HELD,
	[FICKLE_PARK_DELAYED] = FICKLE_STAT_DELAYED,
	[FICKLE_PARK_WAITING] = FICKLE_STAT_WAITING,
};

/*
 * Resuming a write may allocate, which the timer itself cannot do. Reclaim may
 * wait for a disk, so disks share no queue with what may wait for reclaim.
 */
static struct workqueue_struct *disk_queue, *other_queue;

static void count(struct fickle_device *dev, enum fickle_park_kind kind,
		  int change)
{
	dev->parking.count[kind] += change;
	atomic64_set(&dev->stats[gauges[kind]], dev->parking.count[kind]);
}

static void take(struct fickle_device *dev, struct fickle_parked *parked,
		 int outcome, struct list_head *taken)
{
	parked->outcome = outcome;
	list_del_init(&parked->by_deadline);
	list_move_tail(&parked->by_age, taken);
	count(dev, parked->kind, -1);
	fickle_memory_uncharge(PARKED_COST);
	if (dev->parking.listed == parked)
		dev->parking.listed = NULL;
}

static int resume_all(struct list_head *taken)
{
	struct fickle_parked *parked, *next;
	int resumed = 0;

	list_for_each_entry_safe(parked, next, taken, by_age) {
		parked->resume(parked, parked->outcome);
		resumed++;
	}
	return resumed;
}

void fickle_waits_check(struct fickle_device *dev)
{
	struct list_head *waits = &dev->parking.by_age[FICKLE_PARK_WAITING];
	struct fickle_parked *parked, *next;
	struct list_head taken;
	int i, ret;

	/* Ending one wait changes a gauge that another may be waiting on. */
	do {
		INIT_LIST_HEAD(&taken);
		spin_lock(&dev->lock);
		list_for_each_entry_safe(parked, next, waits, by_age) {
			ret = parked->satisfied(parked);
			if (ret)
				take(dev, parked, min(ret, 0), &taken);
		}
		for (i = 0; list_empty(waits) && i < ARRAY_SIZE(dev->watched);
		     i++)
			WRITE_ONCE(dev->watched[i], 0);
		spin_unlock(&dev->lock);
	} while (resume_all(&taken));
}

/* The gauges and the bits in @watched both change under the device's lock. */
static void gauges_changed(struct fickle_device *dev)
{
	int kind;

	for (kind = 0; kind < FICKLE_PARK_KINDS; kind++) {
		if (test_bit(gauges[kind], dev->watched)) {
			fickle_waits_check(dev);
			return;
		}
	}
}

/* Waits for a gauge to fall end after the work that it stood for is done. */
static int resume_and_tell(struct fickle_device *dev, struct list_head *taken)
{
	int resumed = resume_all(taken);

	if (resumed)
		gauges_changed(dev);
	return resumed;
}

int fickle_resume(struct fickle_device *dev, unsigned int kinds,
		  bool (*match)(const struct fickle_parked *parked,
				const void *data),
		  const void *data, int err)
{
	struct fickle_parked *parked, *next;
	LIST_HEAD(taken);
	int kind;

	spin_lock(&dev->lock);
	for (kind = 0; kind < FICKLE_PARK_KINDS; kind++) {
		if (!(kinds & BIT(kind)))
			continue;
		list_for_each_entry_safe(parked, next,
					 &dev->parking.by_age[kind], by_age)
			if (!match || match(parked, data))
				take(dev, parked, err, &taken);
	}
	spin_unlock(&dev->lock);
	return resume_and_tell(dev, &taken);
}

static void expire(struct work_struct *work)
{
	struct fickle_device *dev =
		container_of(work, struct fickle_device, parking.expire);
	struct fickle_parking *parking = &dev->parking;
	struct fickle_parked *parked, *next;
	ktime_t now = ktime_get();
	LIST_HEAD(taken);

	spin_lock(&dev->lock);
	list_for_each_entry_safe(parked, next, &parking->by_deadline,
				 by_deadline) {
		if (ktime_after(parked->deadline, now)) {
			hrtimer_start(&parking->timer, parked->deadline,
				      HRTIMER_MODE_ABS);
			break;
		}
		take(dev, parked,
		     parked->kind == FICKLE_PARK_DELAYED ? 0 : -ETIMEDOUT,
		     &taken);
	}
	spin_unlock(&dev->lock);
	resume_and_tell(dev, &taken);
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	struct fickle_device *dev =
		container_of(timer, struct fickle_device, parking.timer);

	queue_work(dev->type->type == FICKLE_DISK ? disk_queue : other_queue,
		   &dev->parking.expire);
	return HRTIMER_NORESTART;
}

void fickle_parked_init(struct fickle_parked *parked, struct fickle_op *op,
			const struct fickle_fault *fault)
{
	bool held = fault->action == FICKLE_ACTION_HOLD;

	*parked = (struct fickle_parked){
		.kind = held ? FICKLE_PARK_HELD : FICKLE_PARK_DELAYED,
		.time_ns = fault->time_ns,
		.op = op,
	};
	if (held && !parked->time_ns)
		parked->time_ns = FICKLE_DEFAULT_TIME_NS;
}

static void insert(struct fickle_device *dev, struct fickle_parked *parked)
{
	struct fickle_parking *parking = &dev->parking;
	struct fickle_parked *before;

	parked->deadline = ktime_add_ns(ktime_get(), parked->time_ns);
	if (parked->kind == FICKLE_PARK_HELD)
		parked->id = ++parking->last_held_id;
	list_add_tail(&parked->by_age, &parking->by_age[parked->kind]);
	count(dev, parked->kind, 1);

	/* A new deadline is nearly always the latest. */
	list_for_each_entry_reverse(before, &parking->by_deadline, by_deadline)
		if (!ktime_after(before->deadline, parked->deadline))
			break;
	list_add(&parked->by_deadline, &before->by_deadline);
	if (list_is_first(&parked->by_deadline, &parking->by_deadline))
		hrtimer_start(&parking->timer, parked->deadline,
			      HRTIMER_MODE_ABS);
}

/* Returns the limit that is met. The reserve is for flushes, which free memory. */
static const char *make_room(const struct fickle_parking *parking)
{
	unsigned int kind, total = 0;

	for (kind = 0; kind < FICKLE_PARK_KINDS; kind++)
		total += parking->count[kind];
	if (total >= FICKLE_MAX_PARKED)
		return FICKLE_LIMIT_WHY(FICKLE_MAX_PARKED, "parked operations");
	if (fickle_memory_charge_reserve(PARKED_COST))
		return FICKLE_MEMORY_WHY;
	return NULL;
}

static void trace_parking(struct fickle_device *dev, struct fickle_op *op)
{
	struct fickle_op event;

	op->pid = op->pid ?: task_tgid_nr(current);
	event = *op;
	event.type = FICKLE_OP_PARK;
	event.detail = op->type;
	fickle_trace_add(dev, &event, 0);
}

int fickle_park(struct fickle_device *dev, struct fickle_parked *parked)
{
	int over = 0, err = 0;

	/* Once it is inserted it may be resumed and freed at any moment. */
	if (parked->op)
		trace_parking(dev, parked->op);
	INIT_LIST_HEAD(&parked->by_deadline);

	spin_lock(&dev->lock);
	if (!dev->live)
		err = -ENODEV;
	else if (parked->satisfied)
		over = parked->satisfied(parked);
	if (!err && !over) {
		parked->refusal = make_room(&dev->parking);
		if (parked->refusal)
			err = -ENOSPC;
		else
			insert(dev, parked);
	}
	spin_unlock(&dev->lock);

	if (over)
		parked->resume(parked, min(over, 0));
	else if (!err)
		gauges_changed(dev);
	else if (err == -ENOSPC)
		fickle_starved(dev, parked->refusal);
	return err;
}

bool fickle_unpark(struct fickle_device *dev, struct fickle_parked *parked)
{
	LIST_HEAD(taken);

	spin_lock(&dev->lock);
	if (fickle_is_parked(parked))
		take(dev, parked, 0, &taken);
	spin_unlock(&dev->lock);
	if (list_empty(&taken))
		return false;
	gauges_changed(dev);
	return true;
}

static void wake_sleeper(struct fickle_parked *parked, int err)
{
	parked->outcome = err;
	complete(parked->sleeper);
}

int fickle_park_sleep(struct fickle_device *dev, struct fickle_parked *parked,
		      unsigned int state)
{
	DECLARE_COMPLETION_ONSTACK(resumed);
	int err;

	parked->resume = wake_sleeper;
	parked->sleeper = &resumed;
	err = fickle_park(dev, parked);
	if (err)
		return err;
	if (state == TASK_KILLABLE)
		err = wait_for_completion_killable(&resumed);
	else
		err = wait_for_completion_interruptible(&resumed);
	if (err) {
		if (fickle_unpark(dev, parked))
			return err;
		wait_for_completion(&resumed);
	}
	return parked->outcome;
}

static struct fickle_parked *held_from(struct fickle_parking *parking, u64 id)
{
	struct list_head *held = &parking->by_age[FICKLE_PARK_HELD];
	struct fickle_parked *parked = parking->listed;

	if (!parked || parked->id > id)
		parked = list_first_entry(held, struct fickle_parked, by_age);
	list_for_each_entry_from(parked, held, by_age)
		if (parked->id >= id)
			return parked;
	return NULL;
}

static u32 visible_thread(u32 number)
{
	rcu_read_lock();
	number = pid_vnr(find_pid_ns(number, &init_pid_ns));
	rcu_read_unlock();
	return number;
}

bool fickle_held_get(struct fickle_device *dev, u64 *cursor, void *item)
{
	struct fickle_held *held = item;
	struct fickle_parked *parked;

	spin_lock(&dev->lock);
	parked = held_from(&dev->parking, *cursor);
	dev->parking.listed = parked;
	if (parked) {
		const struct fickle_op *op = parked->op;

		*held = (struct fickle_held){
			.id = parked->id,
			.cancel_id = parked->cancel_id,
			.offset = op->offset,
			.length = op->length,
			.ino = op->owner.ino,
			.file_offset = op->owner.offset,
			.generation = op->owner.generation,
			.op = op->type,
			.io = op->io,
			.rule = op->rule,
			.connection = op->connection,
			.thread = visible_thread(op->thread),
		};
		*cursor = parked->id + 1;
	}
	spin_unlock(&dev->lock);
	return parked;
}

void fickle_parking_init(struct fickle_parking *parking)
{
	int kind;

	for (kind = 0; kind < FICKLE_PARK_KINDS; kind++)
		INIT_LIST_HEAD(&parking->by_age[kind]);
	INIT_LIST_HEAD(&parking->by_deadline);
	INIT_LIST_HEAD(&parking->restarting);
	INIT_WORK(&parking->expire, expire);
	hrtimer_setup(&parking->timer, timer_fired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS);
}

void fickle_parking_close(struct fickle_device *dev)
{
	/* The lists stay empty after this, so nothing starts the timer again. */
	fickle_resume(dev, FICKLE_PARK_ANY, NULL, NULL, -ENODEV);
	hrtimer_cancel(&dev->parking.timer);
	cancel_work_sync(&dev->parking.expire);
}

int __init fickle_park_init(void)
{
	disk_queue = alloc_workqueue(
		"fickle-disk", WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM, 0);
	if (!disk_queue)
		return -ENOMEM;
	other_queue = alloc_workqueue("fickle", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (other_queue)
		return 0;
	destroy_workqueue(disk_queue);
	return -ENOMEM;
}

void fickle_park_exit(void)
{
	destroy_workqueue(other_queue);
	destroy_workqueue(disk_queue);
}
