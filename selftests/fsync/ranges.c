// SPDX-License-Identifier: GPL-2.0-only
/* Calls that take a range of a file: what they write, and what they wait for. */
#include <fcntl.h>
#include <sys/mman.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "ring.h"
#include "subject.h"

/* Btrfs is left out: its workers order its requests and report its errors. */
SUBJECT_FIXTURE(requests)
SUBJECT_VARIANT(requests, ext4);
SUBJECT_VARIANT(requests, ext4_no_journal);
SUBJECT_VARIANT(requests, xfs);

static int wait_before(int fd)
{
	return contract_errno(
		sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE));
}

TEST_F(requests, sync_file_range_writes_its_range_and_waits_when_asked)
{
	struct subject *s = &self->subject;
	int outside = subject_inject_write(s, 2, FAIL_ONCE(EIO));
	pid_t waiter;

	PROMISE("sync_file_range(2)");
	ASSERT_LT(0, subject_inject_write(s, 0, HOLD_ONCE));
	ASSERT_EQ(0, subject_evict(s));
	ASSERT_EQ(0, put_block(s->fd, 0, NEW));
	ASSERT_EQ(0, put_block(s->fd, 2, NEW));
	EXPECT_EQ(0, sync_file_range(s->fd, 0, PREMISE(BLOCK, 0),
				     SYNC_FILE_RANGE_WRITE));
	EXPECT_EQ(0, fickle_wait_for(s->dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	waiter = aside_start(wait_before, s->fd);
	EXPECT_TRUE(await_disk_sleep(waiter));
	fickle_release_held(s->dev, 0, EIO);
	EXPECT_EQ(-EIO, aside_result(waiter));
	OBSERVE_BOOL("wrote_outside", fickle_hits(s->dev, outside));
}

static int sync_range(int fd, unsigned int flags)
{
	return contract_errno(sync_file_range(fd, BLOCK, BLOCK, flags));
}

static int by_sync_file_range(int fd)
{
	return sync_range(fd, SYNC_FILE_RANGE_WRITE_AND_WAIT);
}

static int by_wait_before(int fd)
{
	return sync_range(fd, SYNC_FILE_RANGE_WAIT_BEFORE);
}

static int by_wait_after(int fd)
{
	return sync_range(fd, SYNC_FILE_RANGE_WAIT_AFTER);
}

static int by_msync(int fd)
{
	return contract_errno(
		msync(mmap(NULL, BLOCK, PROT_READ, MAP_SHARED, fd, BLOCK),
		      BLOCK, MS_SYNC));
}

static int by_direct_read(int fd)
{
	fcntl(fd, F_SETFL, O_DIRECT);
	return get_block(fd, 1) == NEW ? fcntl(fd, F_SETFL, 0) : -EIO;
}

static int by_ring(int fd, int opcode, unsigned int length, unsigned int flags)
{
	struct ring ring = {};

	if (ring_open(&ring, 0))
		return -ENOSYS;
	ring_prep(&ring, 1, opcode, fd, NULL, length, BLOCK)->sync_range_flags =
		flags;
	ring_submit(&ring);
	return ring_result(&ring, 1);
}

static int by_ring_sync_file_range(int fd)
{
	return by_ring(fd, IORING_OP_SYNC_FILE_RANGE, BLOCK,
		       SYNC_FILE_RANGE_WRITE_AND_WAIT);
}

/* It takes in the byte after its range, too. */
static int by_ring_fsync(int fd)
{
	return by_ring(fd, IORING_OP_FSYNC, BLOCK - 1, IORING_FSYNC_DATASYNC);
}

/* Each is given the middle block of three. */
static const struct {
	const char *key;
	int (*call)(int fd);
} ranged[] = {
	{ "sync_file_range", by_sync_file_range },
	{ "wait_before", by_wait_before },
	{ "wait_after", by_wait_after },
	{ "msync", by_msync },
	{ "direct_read", by_direct_read },
	{ "ring_sync_file_range", by_ring_sync_file_range },
	{ "ring_fsync", by_ring_fsync },
};

/* A ring's worker waits in its caller's stead. */
static bool await_its_wait(pid_t caller, const char *key)
{
	return strncmp(key, "ring", 4) ? await_disk_sleep(caller) :
					 await_sleep(caller);
}

TEST_F(requests, blocks_that_a_call_with_a_range_writes)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, subject_evict(s));
	for (size_t i = 0; i < ARRAY_SIZE(ranged); i++) {
		struct fickle_event event;
		char written[] = "---";
		uint64_t cursor = 0;
		int result;

		for (int block = 0; block < SUBJECT_BLOCKS; block++)
			ASSERT_EQ(0, put_block(s->fd, block, NEW));
		fickle_set(s->dev, FICKLE_SET_TRACE_EVENTS, 32);
		result = PREMISE(ranged[i].call, sync_result)(s->fd);
		while (fickle_trace(s->dev, &cursor, &event, 1) == 1)
			if (event.op == FICKLE_OP_WRITE &&
			    event.io & FICKLE_IO_FILE)
				memset(written + event.file_offset / BLOCK, 'w',
				       event.length / BLOCK);
		OBSERVE(ranged[i].key, "%s after %s", contract_result(result),
			written);
	}
}

/* All three blocks are on their way to the disk, and only the middle one arrives. */
TEST_F(requests, a_call_with_a_range_waits_for_that_range_alone)
{
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, subject_evict(s));
	for (int block = 0; block < SUBJECT_BLOCKS; block++)
		ASSERT_EQ(0, put_block(s->fd, block, NEW));
	for (int block = 0; block < SUBJECT_BLOCKS; block += 2) {
		ASSERT_LT(0, subject_inject_write(s, block, HOLD_ONCE));
		ASSERT_EQ(0, sync_file_range(s->fd, (off_t)block * BLOCK, BLOCK,
					     SYNC_FILE_RANGE_WRITE));
	}
	for (size_t i = 0; i < ARRAY_SIZE(ranged); i++) {
		struct fickle_held held[SUBJECT_BLOCKS];
		uint64_t cursor = 0;
		pid_t caller;
		bool waits;

		ASSERT_LT(0, subject_inject_write(s, 1, HOLD_ONCE));
		ASSERT_EQ(0, put_block(s->fd, 1, NEW));
		ASSERT_EQ(0, sync_range(s->fd, SYNC_FILE_RANGE_WRITE));
		ASSERT_EQ(0, fickle_wait_for(s->dev, FICKLE_STAT_HELD, 3, 3,
					     contract_timeout_ms()));
		ASSERT_EQ(3, fickle_held_ops(s->dev, &cursor, held, 3));
		caller = aside_start(PREMISE(ranged[i].call, close), s->fd);
		waits = await_its_wait(caller, ranged[i].key);
		ASSERT_EQ(1, fickle_release_held(s->dev, held[2].id, 0));
		OBSERVE(ranged[i].key, "%s%s", waits ? "waits, then " : "",
			contract_result(aside_result(caller)));
		ASSERT_EQ(0, by_sync_file_range(s->fd));
	}
}

/* A page that is changed on its way to the disk has to be written again. */
TEST_F(requests, writes_of_a_page_that_is_dirty_and_in_flight)
{
	const struct fickle_rule counter = { .action = FICKLE_ACTION_DELAY,
					     .time_ns = 1 };
	struct subject *s = &self->subject;

	OBSERVATION();
	ASSERT_EQ(0, subject_evict(s));
	for (size_t i = 0; i < ARRAY_SIZE(ranged); i++) {
		pid_t caller;
		int id;

		ASSERT_LT(0, subject_inject_write(s, 1, HOLD_ONCE));
		ASSERT_EQ(0, put_block(s->fd, 1, OLD));
		ASSERT_EQ(0, sync_range(s->fd, SYNC_FILE_RANGE_WRITE));
		ASSERT_EQ(0, put_block(s->fd, PREMISE(1, 0), NEW));
		id = subject_inject_write(s, 1, counter);
		caller = aside_start(ranged[i].call, s->fd);
		await_its_wait(caller, ranged[i].key);
		ASSERT_EQ(1, fickle_release_held(s->dev, 0, 0));
		aside_result(caller);
		OBSERVE_RESULT(ranged[i].key, fickle_hits(s->dev, id));
		fickle_remove(s->dev, 0);
		ASSERT_EQ(0, fsync(s->fd));
	}
}

static int start_writing(int fd)
{
	return sync_range(fd, PREMISE(SYNC_FILE_RANGE_WRITE,
				      SYNC_FILE_RANGE_WAIT_BEFORE));
}

TEST_F(requests, starting_a_write_does_not_wait_for_an_earlier_one)
{
	struct subject *s = &self->subject;

	PROMISE("sync_file_range(2)");
	ASSERT_LT(0, subject_inject_write(s, 1, HOLD_ONCE));
	ASSERT_EQ(0, put_block(s->fd, 1, OLD));
	ASSERT_EQ(0, sync_range(s->fd, SYNC_FILE_RANGE_WRITE));
	ASSERT_EQ(0, put_block(s->fd, 1, NEW));
	EXPECT_EQ(0, aside_result(aside_start(start_writing, s->fd)));
}

/* More pages than the kernel looks up at once, of which the last is slow. */
TEST_F(requests, a_wait_covers_many_pages_and_keeps_none)
{
	struct subject *s = &self->subject;
	const int last = 80;
	pid_t waiter;

	PROMISE("sync_file_range(2) and posix_fadvise(2)");
	for (int byte = OLD; byte <= NEW; byte++) {
		ASSERT_EQ(0, fsync(s->fd) ?: subject_evict(s));
		for (int block = 0; block <= last; block += 2)
			ASSERT_EQ(0, put_block(s->fd, block, byte));
	}
	ASSERT_LT(0, subject_inject_write(s, last, HOLD_ONCE));
	ASSERT_LT(0, subject_inject_write(s, 0, HOLD_ONCE));
	ASSERT_EQ(0, sync_file_range(s->fd, 0, 0, SYNC_FILE_RANGE_WRITE));
	waiter = aside_start(PREMISE(wait_before, close), s->fd);
	for (int left = 2; left; left--) {
		struct fickle_held oldest;

		ASSERT_EQ(0, fickle_wait_for(s->dev, FICKLE_STAT_HELD, left,
					     left, contract_timeout_ms()));
		EXPECT_TRUE(await_disk_sleep(waiter));
		ASSERT_EQ(1, fickle_held_ops(s->dev, &(uint64_t){ 0 }, &oldest,
					     1));
		fickle_release_held(s->dev, oldest.id, 0);
	}
	EXPECT_EQ(0, aside_result(waiter));
	EXPECT_EQ(0, fsync(s->fd) ?: subject_evict(s));
}

/* Its page number does not fit in 32 bits, on a filesystem that allows that. */
TEST_F(requests, sync_file_range_reaches_far_into_a_file)
{
	struct subject *s = &self->subject;
	struct fickle_rule rule = FAIL_ONCE(EIO);

	PROMISE("sync_file_range(2)");
	rule.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE);
	rule.offset = fs_is(&s->fs, "xfs") ? 1LL << 44 : 1LL << 40;
	ASSERT_EQ(0, fickle_aim(s->dev, &rule, s->path));
	ASSERT_LT(0, fickle_inject(s->dev, &rule));
	ASSERT_EQ(1, pwrite(s->fd, "x", 1, rule.offset));
	EXPECT_EQ(-EIO, contract_errno(sync_file_range(
				s->fd, PREMISE(rule.offset, 0), BLOCK,
				SYNC_FILE_RANGE_WRITE_AND_WAIT)));
}

static int write_and_wait(int fd)
{
	return contract_errno(
		sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE_AND_WAIT));
}

/* The first block leaves, and is changed again, while the call waits for the last. */
TEST_F(requests, a_page_that_is_dirty_and_in_flight_after_the_first_wait)
{
	struct subject *s = &self->subject;
	struct fickle_held last;
	pid_t caller = 0;
	int again;

	OBSERVATION();
	ASSERT_EQ(0, subject_evict(s));
	for (int block = 2; block >= 0; block -= 2) {
		ASSERT_LT(0, subject_inject_write(s, block, HOLD_ONCE));
		ASSERT_EQ(0, put_block(s->fd, block, OLD));
		ASSERT_EQ(0, sync_file_range(s->fd, (off_t)block * BLOCK, BLOCK,
					     SYNC_FILE_RANGE_WRITE));
		caller = caller ?: aside_start(write_and_wait, s->fd);
		ASSERT_TRUE(await_disk_sleep(caller));
	}
	ASSERT_EQ(0, PREMISE(put_block(s->fd, 0, NEW), 0));
	again = subject_inject_write(s, 0, FAIL_ONCE(EIO));
	ASSERT_EQ(1, fickle_held_ops(s->dev, &(uint64_t){ 0 }, &last, 1));
	ASSERT_EQ(1, fickle_release_held(s->dev, last.id, 0));
	ASSERT_TRUE(await_disk_sleep(caller));
	ASSERT_EQ(1, fickle_release_held(s->dev, 0, 0));
	OBSERVE_RESULT("result", aside_result(caller));
	OBSERVE_BOOL("written_again", fickle_hits(s->dev, again));
}

TEST_HARNESS_MAIN
