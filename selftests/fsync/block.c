// SPDX-License-Identifier: GPL-2.0-only
/*
 * Syncs of a block device. A loop device has a request queue and no FUA, so the
 * block layer must order its flushes; the disk under it shows whether it did.
 */
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/loop.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/uio.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "module.h"
#include "raw_disk.h"
#include "subject.h"

#define DURABLE(block) \
	raw_peek(self->raw.dev, FICKLE_VIEW_DURABLE, (block)*RAW_BLOCK, BLOCK)

static const struct fickle_rule hold_a_flush = {
	.ops = FICKLE_OP_BIT(FICKLE_OP_FLUSH),
	.action = FICKLE_ACTION_HOLD,
	.count = 1,
};

/* Returns a descriptor; the loop device goes with its last opener. */
static int loop_over(struct fickle_dev *disk, char *path, size_t size)
{
	struct loop_config config = {
		.fd = fickle_open(disk, O_RDWR),
		.info.lo_flags = LO_FLAGS_AUTOCLEAR | LO_FLAGS_DIRECT_IO,
	};
	int control = open("/dev/loop-control", O_RDWR), number, fd;

	if (control < 0 && !system("PATH=$PATH:/sbin modprobe -q loop"))
		control = open("/dev/loop-control", O_RDWR);
	/* A used one would remember the time of its last flush. */
	number = ioctl(control, LOOP_CTL_GET_FREE);
	ioctl(control, LOOP_CTL_REMOVE, number);
	ioctl(control, LOOP_CTL_ADD, number);
	snprintf(path, size, "/dev/loop%d", number);
	fd = open(path, O_RDWR);
	if (ioctl(fd, LOOP_CONFIGURE, &config))
		fd = -1;
	close(config.fd);
	close(control);
	return fd;
}

FIXTURE(device)
{
	struct raw_disk raw;
	char path[64];
	int fd;
};

FIXTURE_VARIANT(device)
{
	bool loop;
};

FIXTURE_VARIANT_ADD(device, disk){ false };
FIXTURE_VARIANT_ADD(device, loop){ true };

FIXTURE_SETUP(device)
{
	ASSERT_EQ(0, raw_make(&self->raw, 1 << 20, BLOCK));
	snprintf(self->path, sizeof(self->path), "%s",
		 fickle_path(self->raw.dev));
	self->fd = variant->loop ? loop_over(self->raw.dev, self->path,
					     sizeof(self->path)) :
				   open(self->path, O_RDWR);
	REQUIRE(self->fd >= 0 || !variant->loop, "no loop device");
	ASSERT_LE(0, self->fd);
}

FIXTURE_TEARDOWN(device)
{
	raw_free(&self->raw);
}

TEST_F(device, each_fsync_makes_a_write_durable)
{
	PROMISE("fsync(2)");
	for (int block = 0; block < 3; block++) {
		ASSERT_EQ(0, put_block(self->fd, block, NEW));
		EXPECT_EQ(0, PREMISE(fsync(self->fd), 0));
		EXPECT_EQ(NEW, DURABLE(block));
	}
}

TEST_F(device, a_direct_write_is_durable_with_o_dsync)
{
	int fd = open(self->path, O_RDWR | O_DIRECT | PREMISE(O_DSYNC, 0));

	PROMISE("open(2)");
	for (int block = 0; block < 3; block++) {
		EXPECT_EQ(0, put_block(fd, block, NEW));
		EXPECT_EQ(NEW, DURABLE(block));
	}
}

static void observe_write(FIXTURE_DATA(device) * self, const char *key,
			  int flags)
{
	struct fickle_event event;
	uint64_t cursor = 0;
	unsigned int io = 0, flushes = 0;

	fickle_set(self->raw.dev, FICKLE_SET_TRACE_EVENTS, 16);
	put_block(open(self->path, O_RDWR | O_DIRECT | flags), 0, NEW);
	while (fickle_trace(self->raw.dev, &cursor, &event, 1) == 1) {
		io |= event.io;
		flushes += event.op == FICKLE_OP_FLUSH;
	}
	OBSERVE(key, "%s%s and %u flushes",
		io & FICKLE_IO_DIRECT ? "direct" : "plain",
		io & FICKLE_IO_FUA ? " FUA" : "", flushes);
}

TEST_F(device, requests_of_a_direct_write)
{
	OBSERVATION();
	observe_write(self, "alone", 0);
	observe_write(self, "o_dsync", PREMISE(O_DSYNC, 0));
}

TEST_F(device, sync_writes_its_dirty_pages)
{
	OBSERVATION();
	ASSERT_EQ(0, put_block(self->fd, 0, NEW));
	if (PREMISE(true, false))
		sync();
	OBSERVE_BOOL("reached_the_drive",
		     raw_peek(self->raw.dev, FICKLE_VIEW_CURRENT, 0, BLOCK) ==
			     NEW);
	OBSERVE_BOOL("durable", DURABLE(0) == NEW);
}

TEST_F(device, sync_waits_for_a_slow_write)
{
	struct fickle_rule slow = { .ops = FICKLE_OP_BIT(FICKLE_OP_WRITE),
				    .action = FICKLE_ACTION_DELAY,
				    .time_ns = 200000000 };

	PROMISE("sync(2)");
	ASSERT_LT(0, fickle_inject(self->raw.dev, &slow));
	ASSERT_EQ(0, put_block(self->fd, 0, NEW));
	if (PREMISE(true, false))
		sync();
	EXPECT_EQ(NEW, raw_peek(self->raw.dev, FICKLE_VIEW_CURRENT, 0, BLOCK));
	EXPECT_LT(0, fickle_stat(self->raw.dev, FICKLE_STAT_HITS));
}

TEST_F(device, blocks_that_msync_writes)
{
	char written[] = "---";

	OBSERVATION();
	for (int block = 0; block < 3; block++)
		ASSERT_EQ(0, put_block(self->fd, block, NEW));
	ASSERT_EQ(0, msync(mmap(NULL, BLOCK, PROT_READ, MAP_SHARED, self->fd,
				PREMISE(BLOCK, 0)),
			   BLOCK, MS_SYNC));
	for (int block = 0; block < 3; block++)
		written[block] = DURABLE(block) == NEW ? 'w' : '-';
	OBSERVE("durable", "%s", written);
}

static int zero_a_block(int fd)
{
	return contract_errno(ioctl(fd, BLKZEROOUT, (uint64_t[]){ 0, BLOCK }));
}

static int read_without_waiting(int fd)
{
	char byte;

	return contract_errno(preadv2(fd, &(struct iovec){ &byte, 1 }, 1,
				      200L * BLOCK,
				      PREMISE(RWF_NOWAIT, 1 << 30)));
}

TEST_F(device, a_cached_read_that_must_not_wait_while_a_range_is_zeroed)
{
	struct fickle_rule hold = HOLD_ONCE;
	pid_t zeroer;
	int result;

	OBSERVATION();
	hold.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE);
	ASSERT_EQ(ZEROES, get_block(self->fd, 200));
	ASSERT_LT(0, fickle_inject(self->raw.dev, &hold));
	zeroer = aside_start(zero_a_block, self->fd);
	ASSERT_EQ(0, fickle_wait_for(self->raw.dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	result = aside_result(aside_start(read_without_waiting, self->fd));
	OBSERVE("read", "%s",
		result == ASIDE_STUCK ? "blocks" : contract_result(result));
	ASSERT_EQ(1, fickle_release_held(self->raw.dev, 0, 0));
	ASSERT_EQ(0, aside_result(zeroer));
}

TEST_F(device, fsync_fails_once_for_a_failed_write_or_flush)
{
	PROMISE("fsync(2)");
	for (int op = FICKLE_OP_WRITE; op <= FICKLE_OP_FLUSH; op++) {
		struct fickle_rule rule = FAIL_ONCE(EIO);

		rule.ops = FICKLE_OP_BIT(op);
		ASSERT_EQ(0, put_block(self->fd, 0, NEW));
		ASSERT_LT(0, PREMISE(fickle_inject(self->raw.dev, &rule), 1));
		EXPECT_EQ(-EIO, sync_result(self->fd));
		ASSERT_EQ(0, put_block(self->fd, op, NEW));
		/* Under a loop device, the disk's own file may remember it too. */
		sync_result(self->fd);
		EXPECT_EQ(0, sync_result(self->fd));
		EXPECT_EQ(NEW, DURABLE(op));
	}
}

/* A flush that began before the write was made cannot stand in for its own. */
TEST_F(device, an_fsync_behind_a_running_flush_gets_its_own)
{
	pid_t first, second;

	PROMISE("fsync(2)");
	ASSERT_LT(0, fickle_inject(self->raw.dev, &hold_a_flush));
	first = aside_start(sync_result, self->fd);
	ASSERT_EQ(0, fickle_wait_for(self->raw.dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	ASSERT_EQ(0, raw_write(&self->raw, 0, BLOCK, NEW));
	second = aside_start(sync_result, PREMISE(self->fd, -1));
	await_disk_sleep(second);
	ASSERT_EQ(1, fickle_release_held(self->raw.dev, 0, 0));
	EXPECT_EQ(0, aside_result(first));
	EXPECT_EQ(0, aside_result(second));
	EXPECT_EQ(NEW, DURABLE(0));
}

static int write_a_block(int fd)
{
	return put_block(fd, 0, NEW);
}

/* A queue without FUA owes the write a flush, and can let one do for both. */
TEST_F(device, flushes_of_an_fsync_behind_a_running_write_with_o_dsync)
{
	struct fickle_rule hold = HOLD_ONCE;
	struct fickle_dev *dev = self->raw.dev;
	pid_t writer, syncer;

	OBSERVATION();
	hold.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE);
	ASSERT_LT(0, fickle_inject(dev, &hold));
	writer = aside_start(write_a_block,
			     open(self->path,
				  O_RDWR | O_DIRECT | PREMISE(O_DSYNC, 0)));
	ASSERT_EQ(0, fickle_wait_for(dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	syncer = aside_start(PREMISE(sync_result, close), self->fd);
	await_disk_sleep(syncer);
	ASSERT_EQ(1, fickle_release_held(dev, 0, 0));
	ASSERT_EQ(0, aside_result(writer) ?: aside_result(syncer));
	OBSERVE_RESULT("flushes", fickle_stat(dev, FICKLE_STAT_FLUSHES));
}

TEST_F(device, a_direct_write_with_o_dsync_fails_if_it_cannot_be_made_durable)
{
	int fd = open(self->path, O_RDWR | O_DIRECT | O_DSYNC);
	struct fickle_rule rule = FAIL_ONCE(EIO);

	PROMISE("open(2)");
	for (int op = FICKLE_OP_WRITE; op <= FICKLE_OP_WRITE + variant->loop;
	     op++) {
		rule.ops = FICKLE_OP_BIT(op);
		ASSERT_LT(0, PREMISE(fickle_inject(self->raw.dev, &rule), 1));
		EXPECT_EQ(-EIO, put_block(fd, 0, NEW));
		sync_result(fd);
		EXPECT_EQ(0, put_block(fd, op, NEW));
		EXPECT_EQ(NEW, DURABLE(op));
	}
}

TEST_F(device, writes_that_it_refuses)
{
	OBSERVATION();
	OBSERVE_RESULT("past_the_end", put_block(self->fd, 256, NEW));
	ASSERT_EQ(0, ioctl(self->fd, BLKROSET, &(int){ PREMISE(1, 0) }));
	OBSERVE_RESULT("read_only", put_block(self->fd, 0, NEW));
	ASSERT_EQ(0, ioctl(self->fd, BLKROSET, &(int){ 0 }));
}

static long flushes_counted(const char *folder)
{
	char path[96];
	long count = -1;
	FILE *stat;

	snprintf(path, sizeof(path), "%s/stat", folder);
	stat = fopen(path, "r");
	for (int i = 0; i < 16 && fscanf(stat, "%ld", &count) == 1; i++)
		continue;
	fclose(stat);
	return count;
}

TEST(flushes_of_a_queue_with_and_without_a_cache)
{
	static const char *const modes[] = { "write through", "write back" };
	char path[64], folder[80], knob[112];
	struct raw_disk raw;
	int fd;

	OBSERVATION();
	ASSERT_EQ(0, raw_make(&raw, 1 << 20, BLOCK));
	REQUIRE(loop_over(raw.dev, path, sizeof(path)) >= 0, "no loop device");
	fd = open(path, O_RDWR | O_DIRECT | PREMISE(O_DSYNC, 0));
	snprintf(folder, sizeof(folder), "/sys/block/%s", basename(path));
	snprintf(knob, sizeof(knob), "%s/queue/write_cache", folder);
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		int64_t sent = fickle_stat(raw.dev, FICKLE_STAT_FLUSHES);
		long counted = flushes_counted(folder);

		ASSERT_EQ(0, knob_set(knob, "%s", modes[i]));
		ASSERT_EQ(0, put_block(fd, 0, NEW) ?: fsync(fd));
		OBSERVE(modes[i] + strlen("write "), "%ld sent, %ld counted",
			fickle_stat(raw.dev, FICKLE_STAT_FLUSHES) - sent,
			flushes_counted(folder) - counted);
	}
}

SUBJECT_FIXTURE(on_loop)
SUBJECT_VARIANT(on_loop, ext4);
SUBJECT_VARIANT(on_loop, xfs);

/* A commit asks for a flush, a write and FUA in one request. */
TEST_F(on_loop, fsync_makes_an_append_durable)
{
	struct subject *s = &self->subject;
	int64_t flushes;
	char path[64];
	int loop;

	PROMISE("fsync(2)");
	close(s->fd);
	ASSERT_EQ(0, fs_unmount(&s->fs));
	loop = loop_over(s->dev, path, sizeof(path));
	REQUIRE(loop >= 0, "no loop device");
	ASSERT_EQ(0, mount(path, s->fs.dir, s->fs.type, 0,
			   strcmp(s->fs.type, "xfs") ? "noinit_itable" :
						       "nouuid"));
	s->fs.mounted = true;
	close(loop);
	s->fd = subject_open(s, 0);
	ASSERT_EQ(0, put_block(s->fd, SUBJECT_BLOCKS, NEW));
	flushes = fickle_stat(s->dev, FICKLE_STAT_FLUSHES);
	EXPECT_EQ(0, PREMISE(fsync(s->fd), 0));
	OBSERVE_BOOL("two_flushes",
		     fickle_stat(s->dev, FICKLE_STAT_FLUSHES) >= flushes + 2);
	ASSERT_EQ(0, subject_crash(s));
	EXPECT_EQ(NEW, get_block(s->fd, SUBJECT_BLOCKS));
}

TEST_HARNESS_MAIN
