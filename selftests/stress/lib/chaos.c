// SPDX-License-Identifier: GPL-2.0-only
/* The acts. Each returns a negative number if it failed. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "chaos.h"
#include "ring.h"
#include "util/macros.h"

#define SLOTS 6
#define MS 1000000

struct scene {
	struct prng *prng;
	struct fickle_dev *dev;
	unsigned int slot;
	int fd;
};

static char buf[64 << 10] __attribute__((aligned(4096)));

#define BELOW(bound) prng_below(scene->prng, bound)

static const char *slot_name(unsigned int slot)
{
	static char name[16];

	snprintf(name, sizeof(name), "chaos%u", slot);
	return name;
}

static unsigned int slot_type(unsigned int slot)
{
	return FICKLE_STREAM + slot % 3;
}

static int create(struct scene *scene)
{
	unsigned int type = slot_type(scene->slot);
	struct fickle_settings settings = {};

	if (type == FICKLE_STREAM) {
		fickle_settings_put(&settings, FICKLE_SET_LOOPBACK, BELOW(2));
	} else {
		fickle_settings_put(&settings, FICKLE_SET_SIZE, CHAOS_SIZE);
		fickle_settings_put(&settings, FICKLE_SET_UNIT,
				    512 << BELOW(4));
	}
	return fickle_create(&scene->dev, type, slot_name(scene->slot),
			     &settings, FICKLE_PERSIST);
}

int chaos_inject(struct prng *prng, struct fickle_dev *dev, unsigned int grain)
{
	struct fickle_rule rule = {
		.ops = FICKLE_OP_BIT(prng_below(prng, 2) ? prng_below(prng, 3) :
							   prng_below(prng, 7)),
		.every = prng_below(prng, 4),
		.count = 1 + prng_below(prng, 8),
		.seed = prng_next(prng),
		.action = FICKLE_ACTION_ERRNO + prng_below(prng, 5),
	};

	if (rule.action == FICKLE_ACTION_ERRNO)
		rule.error = prng_below(prng, 2) ? EIO : ENOSPC;
	if (rule.action <= FICKLE_ACTION_SHORT && prng_below(prng, 2))
		rule.bytes = prng_below(prng, 8192) / grain * grain;
	if (rule.action == FICKLE_ACTION_DELAY ||
	    rule.action == FICKLE_ACTION_HOLD)
		rule.time_ns = 1 + prng_below(prng, 20 * MS);
	if (rule.action == FICKLE_ACTION_CUT) {
		rule.keep = prng_below(prng, 3);
		rule.count = 1;
		rule.nth = prng_below(prng, 32);
	}
	return fickle_inject(dev, &rule);
}

static int inject(struct scene *scene)
{
	return chaos_inject(scene->prng, scene->dev, 1);
}

static int remove_rules(struct scene *scene)
{
	return fickle_remove(scene->dev, 0);
}

static int release(struct scene *scene)
{
	struct fickle_held held = {};
	uint64_t cursor = 0;

	if (BELOW(2))
		fickle_held_ops(scene->dev, &cursor, &held, 1);
	return fickle_release_held(scene->dev, held.id, BELOW(2) ? EIO : 0);
}

static int cut(struct scene *scene)
{
	return fickle_cut_power(scene->dev, BELOW(3), BELOW(100));
}

static int restore(struct scene *scene)
{
	return fickle_restore_power(scene->dev);
}

static int destroy(struct scene *scene)
{
	return fickle_destroy(scene->dev);
}

static int configure(struct scene *scene)
{
	struct fickle_info info;
	unsigned int key;

	if (fickle_get_info(scene->dev, &info))
		return -1;
	do
		key = BELOW(FICKLE_NR_SETTINGS);
	while (!(info.settings.given >> key & 1));
	return fickle_set(scene->dev, key, BELOW(2) ? BELOW(3) : BELOW(5000));
}

static int look(struct scene *scene)
{
	uint64_t cursor = 0;

	fickle_read_store(scene->dev, BELOW(3), BELOW(MIB), buf, sizeof(buf));
	fickle_wait_for(scene->dev, FICKLE_STAT_HELD, 1, UINT64_MAX, 1);
	return fickle_trace(scene->dev, &cursor, (void *)buf, 64);
}

static int record(struct scene *scene)
{
	if (!BELOW(3))
		return fickle_clear_log(scene->dev);
	fickle_stop_log(scene->dev);
	return fickle_start_log(scene->dev, BELOW(2), MIB);
}

static int clone_and_apply(struct scene *scene)
{
	struct fickle_log_range range = {};
	struct fickle_dev *twin;
	int err;

	if (fickle_attach(&twin, slot_name((scene->slot + 3) % SLOTS)))
		return -1;
	err = fickle_copy_from(twin, scene->dev, BELOW(3));
	for (range.index = 0; range.index < 4; range.index++)
		fickle_apply_log(twin, scene->dev, &range, 1);
	fickle_close(twin);
	return err;
}

static int move_pages(struct scene *scene)
{
	return BELOW(2) ? fickle_writeback(scene->dev, 0, 0) :
			  fickle_evict(scene->dev, 0, 0, BELOW(2));
}

static int far_end(struct scene *scene)
{
	fickle_drain_output(scene->dev, BELOW(2) ? buf : NULL,
			    BELOW(sizeof(buf)));
	return fickle_feed(scene->dev, buf, BELOW(8192),
			   FICKLE_STEP_REOPEN | (BELOW(4) ? 0 : BELOW(4)));
}

static off_t place(struct scene *scene)
{
	return slot_type(scene->slot) == FICKLE_STREAM ? -1 : BELOW(512) * 512;
}

static int transfer(struct scene *scene)
{
	struct iovec vector = { buf, (1 + BELOW(32)) * 512 };
	int flags = BELOW(4) ? 0 : BELOW(2) ? RWF_DSYNC : RWF_NOWAIT;

	return (BELOW(2) ? preadv2 : pwritev2)(scene->fd, &vector, 1,
					       place(scene), flags);
}

static int write_and_sync(struct scene *scene)
{
	uint64_t range[] = { BELOW(64) * 4096, 16384 };

	transfer(scene);
	ioctl(scene->fd, BLKDISCARD, range);
	return fsync(scene->fd);
}

static int poll_and_splice(struct scene *scene)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLOUT | EPOLLET };
	int epoll = epoll_create1(0), ends[2], result;

	epoll_ctl(epoll, EPOLL_CTL_ADD, scene->fd, &event);
	epoll_wait(epoll, &event, 1, 1);
	result = pipe2(ends, O_NONBLOCK);
	if (!result) {
		splice(scene->fd, NULL, ends[1], NULL, 4096, 0);
		result = splice(ends[0], NULL, scene->fd, NULL, 4096,
				SPLICE_F_NONBLOCK);
		close(ends[0]);
		close(ends[1]);
	}
	close(epoll);
	return result;
}

static int mark(struct scene *scene)
{
	int fd = fickle_open_marks(scene->dev, 0);
	int result = write(fd, "line\n", 5);

	close(fd);
	return result;
}

/* Leaves with requests in flight, some of which would wait for minutes. */
static int abandon_ring(struct scene *scene)
{
	static const unsigned int ops[] = { FICKLE_CMD_READ, FICKLE_CMD_WRITE,
					    FICKLE_CMD_FLUSH, FICKLE_CMD_NOP };
	struct fickle_wait wait = { .dev = fickle_id(scene->dev),
				    .stat = FICKLE_STAT_STARVED,
				    .min = UINT64_MAX,
				    .max = UINT64_MAX,
				    .time_ns = FICKLE_MAX_TIME_NS };
	struct fickle_io io = { .buf = (uintptr_t)buf, .length = 4096 },
			 none = {};
	static struct ring ring;
	int result;

	ring = (struct ring){};
	if (ring_open(&ring, 0))
		return -1;
	ring_command(&ring, 1, fickle_control_fd(scene->dev), FICKLE_CMD_WAIT,
		     &wait, sizeof(wait));
	for (int i = 0; i < 4; i++) {
		unsigned int pick = BELOW(ARRAY_SIZE(ops));

		ring_command(&ring, 2, scene->fd, ops[pick],
			     pick < 2 ? &io : &none, sizeof(io));
	}
	ring_read(&ring, 3, scene->fd, buf, 4096, 0);
	ring_write(&ring, 4, scene->fd, buf, 4096, 0);
	ring_fsync(&ring, 5, scene->fd);
	result = ring_submit(&ring);
	transfer(scene);
	ring_close(&ring);
	return result;
}

#define ACT(act, weight, io)          \
	{                             \
#act, act, weight, io \
	}

static const struct act {
	const char *name;
	int (*run)(struct scene *scene);
	unsigned int weight;
	bool io;
} acts[] = {
	ACT(inject, 12, false),	       ACT(remove_rules, 2, false),
	ACT(release, 4, false),	       ACT(cut, 2, false),
	ACT(restore, 12, false),       ACT(destroy, 1, false),
	ACT(configure, 3, false),      ACT(look, 2, false),
	ACT(record, 3, false),	       ACT(clone_and_apply, 4, false),
	ACT(move_pages, 4, false),     ACT(far_end, 10, false),
	ACT(transfer, 10, true),       ACT(write_and_sync, 6, true),
	ACT(poll_and_splice, 4, true), ACT(mark, 2, true),
	ACT(abandon_ring, 1, true),
};

_Static_assert(ARRAY_SIZE(acts) <= CHAOS_MAX_ACTS, "the tally is too small");

const char *chaos_act_name(unsigned int act)
{
	return act < ARRAY_SIZE(acts) ? acts[act].name : NULL;
}

static void perform(struct prng *prng, struct chaos_tally *tally, bool io)
{
	struct scene one = { prng, NULL, prng_below(prng, SLOTS), -1 },
		     *scene = &one;
	const struct act *act;

	do
		act = &acts[BELOW(ARRAY_SIZE(acts))];
	while (act->io != io || BELOW(12) >= act->weight);
	if (fickle_attach(&scene->dev, slot_name(scene->slot)) && create(scene))
		return;
	if (io)
		scene->fd = fickle_open(
			scene->dev,
			O_RDWR | (BELOW(8) ? O_NONBLOCK : 0) |
				(place(scene) >= 0 && BELOW(2) ? O_DIRECT : 0));
	if ((!io || scene->fd >= 0) && act->run(scene) >= 0)
		__atomic_fetch_add(&tally->done[act - acts], 1,
				   __ATOMIC_RELAXED);
	if (scene->fd >= 0)
		close(scene->fd);
	fickle_close(scene->dev);
}

void chaos_control(struct prng *prng, struct chaos_tally *tally)
{
	perform(prng, tally, false);
}

void chaos_io(struct prng *prng, struct chaos_tally *tally)
{
	perform(prng, tally, true);
}

void chaos_destroy_all(void)
{
	struct fickle_dev *dev;

	for (int slot = 0; slot < SLOTS; slot++) {
		if (!fickle_attach(&dev, slot_name(slot)))
			fickle_destroy(dev);
		fickle_close(dev);
	}
}
