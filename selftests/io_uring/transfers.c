// SPDX-License-Identifier: GPL-2.0-only
/* Reads and writes that wait, fall short, or go on from where they were. */
#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "lib/source.h"
#include "subject.h"

static char data[SUBJECT_BLOCKS * BLOCK] __attribute__((aligned(BLOCK)));

static int result_of(struct ring *ring, struct io_uring_sqe *sqe)
{
	uint64_t tag = sqe->user_data;

	return ring_submit(ring) > 0 ? ring_result(ring, tag) : RING_NO_CQE;
}

/* A blocking descriptor whose output is full. */
FIXTURE(full)
{
	struct ring ring;
	struct channel c;
};

FIXTURE_VARIANT(full)
{
	enum channel_kind kind;
	bool real, unpollable;
};

FIXTURE_VARIANT_ADD(full, pipe){ CHANNEL_PIPE, true, false };
FIXTURE_VARIANT_ADD(full, socket){ CHANNEL_SOCKET, true, false };
FIXTURE_VARIANT_ADD(full, stream){ CHANNEL_SOCKET, false, false };
FIXTURE_VARIANT_ADD(full, unpollable){ CHANNEL_SOCKET, false, true };

FIXTURE_SETUP(full)
{
	signal(SIGPIPE, SIG_IGN);
	OPEN_RING(&self->ring, 0);
	channel_open(&self->c, variant->kind, variant->real);
	channel_fill(&self->c);
	if (variant->unpollable) {
		ASSERT_EQ(0, fickle_set(self->c.dev, FICKLE_SET_POLL,
					FICKLE_POLL_NONE));
		self->c.out = fickle_open(self->c.dev, O_WRONLY);
	}
	ASSERT_EQ(0, set_blocking(self->c.out, true));
}

FIXTURE_TEARDOWN(full)
{
	ring_close(&self->ring);
}

#define START_WRITE(tag)                                                \
	do {                                                            \
		ring_write(&self->ring, tag, self->c.out, data, 10, 0); \
		ASSERT_EQ(1, ring_submit(&self->ring));                 \
		ASSERT_TRUE(workers_settle());                          \
	} while (0)

TEST_F(full, write_waits_for_room)
{
	PROMISE("io_uring_enter(2)");
	START_WRITE(1);
	EXPECT_EQ(0, ring_ready(&self->ring));
	if (PREMISE(true, false))
		channel_empty(&self->c);
	EXPECT_EQ(10, ring_result(&self->ring, 1));
	OBSERVE_BOOL("by_a_worker", count_workers());
}

TEST_F(full, write_after_a_cancelled_one_does_not_hang)
{
	PROMISE("io_uring_prep_cancel(3)");
	START_WRITE(1);
	ring_cancel(&self->ring, 2, 1);
	ASSERT_EQ(1, ring_submit(&self->ring));
	EXPECT_NE(RING_NO_CQE, ring_result(&self->ring, 2));
	OBSERVE_RESULT("cancelled", ring_result(&self->ring, 1));
	START_WRITE(3);
	if (PREMISE(true, false))
		channel_empty(&self->c);
	EXPECT_EQ(10, ring_result(&self->ring, 3));
}

TEST_F(full, waiting_write_fails_when_the_reader_leaves)
{
	PROMISE("write(2)");
	START_WRITE(1);
	if (PREMISE(true, false))
		channel_hang_up(&self->c);
	EXPECT_TRUE(ring_failed(ring_result(&self->ring, 1)));
}

TEST_F(full, offset_minus_one_suits_what_has_no_position)
{
	PROMISE("io_uring_prep_write(3)");
	if (PREMISE(true, false))
		channel_empty(&self->c);
	EXPECT_EQ(10,
		  result_of(&self->ring, ring_write(&self->ring, 1, self->c.out,
						    data, 10, -1)));
}

TEST_F(full, write_with_rwf_nowait)
{
	struct io_uring_sqe *sqe =
		ring_write(&self->ring, 1, self->c.out, data, 10, 0);

	OBSERVATION();
	sqe->rw_flags = PREMISE(RWF_NOWAIT, 0);
	OBSERVE_RESULT("write", result_of(&self->ring, sqe));
}

SUBJECT_FIXTURE(file)
SUBJECT_VARIANT(file, ext4);
SUBJECT_VARIANT(file, xfs);

TEST_F(file, offset_minus_one_uses_and_moves_the_position)
{
	int fd = self->subject.fd;
	struct ring ring = {};

	PROMISE("io_uring_enter(2)");
	OPEN_RING(&ring, 0);
	ASSERT_EQ(1, lseek(fd, 1, SEEK_SET));
	EXPECT_EQ(2, result_of(&ring, ring_write(&ring, 1, fd, "xy", 2,
						 PREMISE(-1, 1))));
	EXPECT_EQ(4, result_of(&ring, ring_read(&ring, 2, fd, data, 4, 0)));
	EXPECT_STREQ("AxyA", data);
	EXPECT_EQ(5, result_of(&ring, ring_read(&ring, 3, fd, data, 5, -1)));
	EXPECT_EQ(8, lseek(fd, 0, SEEK_CUR));
}

TEST_F(file, read_that_is_partly_cached)
{
	struct subject *s = &self->subject;
	struct fickle_rule slow = { .action = FICKLE_ACTION_DELAY,
				    .time_ns = 1000000 };
	struct ring ring = {};

	OBSERVATION();
	OPEN_RING(&ring, 0);
	for (int block = 0; block < SUBJECT_BLOCKS; block++) {
		ASSERT_EQ(0,
			  put_block(s->fd, block, PREMISE('a', 'b') + block));
		ASSERT_LT(0, subject_inject_read(s, block, slow));
	}
	ASSERT_EQ(0, fsync(s->fd));
	ASSERT_EQ(0, subject_evict(s));
	ASSERT_EQ(0, posix_fadvise(s->fd, 0, 0, POSIX_FADV_RANDOM));
	ASSERT_LT(0, get_block(s->fd, 0));
	ring_read(&ring, 1, s->fd, data, sizeof(data), 0)->flags =
		IOSQE_IO_LINK;
	OBSERVE_RESULT("link", result_of(&ring, ring_nop(&ring, 2)));
	OBSERVE_RESULT("read", ring_result(&ring, 1));
	OBSERVE("blocks", "%c%c%c", data[0] ?: '-', data[BLOCK] ?: '-',
		data[2L * BLOCK] ?: '-');
	ASSERT_LT(1, fickle_stat(s->dev, FICKLE_STAT_HITS));
	OBSERVE_BOOL("by_a_worker", count_workers());
}

/* The disk answers at once, so the read's second attempt ends as it is made. */
TEST_F(file, read_that_is_partly_cached_and_quick_keeps_its_link)
{
	struct subject *s = &self->subject;
	struct ring ring = {};

	PROMISE("io_uring_enter(2)");
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, subject_evict(s));
	ASSERT_EQ(0, posix_fadvise(s->fd, 0, 0, POSIX_FADV_RANDOM));
	ASSERT_EQ(OLD, get_block(s->fd, 0));
	ring_read(&ring, 1, s->fd, data, sizeof(data), PREMISE(0, 1))->flags =
		IOSQE_IO_LINK;
	EXPECT_EQ(0, result_of(&ring, ring_nop(&ring, 2)));
	EXPECT_EQ(sizeof(data), ring_result(&ring, 1));
}

TEST_F(file, read_that_reaches_the_end_or_a_bad_block)
{
	struct subject *s = &self->subject;
	struct ring ring = {};

	OBSERVATION();
	OPEN_RING(&ring, 0);
	OBSERVE_RESULT("end",
		       result_of(&ring, ring_read(&ring, 1, s->fd, data,
						  sizeof(data), 2L * BLOCK)));
	ASSERT_EQ(0, subject_evict(s));
	ASSERT_EQ(0, posix_fadvise(s->fd, 0, 0, POSIX_FADV_RANDOM));
	ASSERT_EQ(OLD, get_block(s->fd, 0));
	ASSERT_LT(0, PREMISE(subject_inject_read(s, 1, FAIL_ALWAYS(EIO)), 1));
	OBSERVE_RESULT("bad_block",
		       result_of(&ring, ring_read(&ring, 2, s->fd, data,
						  sizeof(data), 0)));
}

static int freeze_and_thaw(int fd)
{
	return contract_errno(ioctl(fd, FIFREEZE, 0) ?: ioctl(fd, FITHAW, 0));
}

/* Each write keeps a freeze away until it ends, however it ends. */
TEST_F(file, finished_writes_do_not_hold_up_a_freeze)
{
	struct subject *s = &self->subject;
	int direct = subject_open(s, O_DIRECT);
	struct rlimit limit = { (SUBJECT_BLOCKS + 2L) * BLOCK, RLIM_INFINITY };
	struct ring ring = {};

	PROMISE("fsfreeze(8) and setrlimit(2)");
	OPEN_RING(&ring, 0);
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(BLOCK,
			  result_of(&ring,
				    ring_write(&ring, 1, i % 2 ? s->fd : direct,
					       data, BLOCK,
					       i / 2 * sizeof(data))));
	signal(SIGXFSZ, SIG_IGN);
	ASSERT_EQ(0, PREMISE(setrlimit(RLIMIT_FSIZE, &limit), 0));
	EXPECT_EQ(2 * BLOCK,
		  result_of(&ring, ring_write(&ring, 1, s->fd, data,
					      sizeof(data), sizeof(data))));
	limit.rlim_cur = RLIM_INFINITY;
	setrlimit(RLIMIT_FSIZE, &limit);
	EXPECT_EQ(0, aside_result(aside_start(freeze_and_thaw, s->fd)));
}

TEST_F(file, direct_read_that_fails_later_cuts_its_link)
{
	struct fickle_rule hold = HOLD_ONCE;
	struct subject *s = &self->subject;
	struct ring ring = {};

	PROMISE("io_uring_enter(2)");
	OPEN_RING(&ring, 0);
	hold.ops = FICKLE_OP_BIT(FICKLE_OP_READ);
	ring_read(&ring, 1, subject_open(s, O_DIRECT), data, BLOCK, 0)->flags =
		IOSQE_IO_LINK;
	ring_nop(&ring, 2);
	ASSERT_LT(0, fickle_inject(s->dev, &hold));
	ASSERT_EQ(2, ring_submit(&ring));
	ASSERT_EQ(0, fickle_wait_for(s->dev, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	ASSERT_EQ(1, fickle_release_held(s->dev, 0, PREMISE(EIO, 0)));
	EXPECT_EQ(-EIO, ring_result(&ring, 1));
	EXPECT_EQ(-ECANCELED, ring_result(&ring, 2));
}

TEST_F(file, what_inotify_hears)
{
	int fd = self->subject.fd, watcher = inotify_init1(IN_NONBLOCK);
	struct ring ring = {};

	OBSERVATION();
	OPEN_RING(&ring, 0);
	ASSERT_LE(0,
		  inotify_add_watch(watcher, self->subject.path,
				    PREMISE(IN_ACCESS | IN_MODIFY, IN_OPEN)));
	for (int writes = 0; writes < 2; writes++) {
		struct inotify_event event = {};

		ASSERT_EQ(1,
			  result_of(&ring, ring_prep(&ring, 1,
						     writes ? IORING_OP_WRITE :
							      IORING_OP_READ,
						     fd, data, 1, 0)));
		OBSERVE(writes ? "write" : "read", "%s",
			read(watcher, &event, sizeof(event)) < 0 ? "nothing" :
			event.mask == IN_MODIFY			 ? "modify" :
								   "access");
	}
}

TEST(transfers_on_odd_descriptors)
{
	int adjustment = open("/proc/self/oom_score_adj", O_WRONLY);
	struct io_uring_sqe *sqe;
	struct source source;
	struct ring ring = {};

	OBSERVATION();
	OPEN_RING(&ring, 0);
	OBSERVE_RESULT("without_write_iter",
		       result_of(&ring,
				 ring_write(&ring, 1, adjustment, "1", 1, 0)));
	OBSERVE_RESULT("not_open_for_it",
		       result_of(&ring,
				 ring_read(&ring, 1, adjustment, data, 1, 0)));
	ASSERT_EQ(0, source_open_stream(&source, FICKLE_SET_POLL,
					FICKLE_POLL_NONE));
	sqe = ring_read(&ring, 1, source.fd, data, 1, 0);
	sqe->rw_flags = PREMISE(RWF_HIPRI, RWF_NOWAIT);
	OBSERVE_RESULT("hipri", result_of(&ring, sqe));
	sqe = ring_read(&ring, 1, source.fd, data, 1, 0);
	sqe->rw_flags = RWF_NOWAIT;
	OBSERVE_RESULT("unpollable_with_nowait", result_of(&ring, sqe));
}

TEST(what_transfers_refuse)
{
	static const struct {
		const char *key;
		uint64_t offset;
		int rw_flags, mode;
	} cases[] = {
		{ "negative_offset", -2, 0, O_RDWR },
		{ "endless", INT64_MAX, 0, O_RDWR },
		{ "unknown_flag", 0, 1 << 30, O_RDWR },
		{ "read_only", 0, 0, O_RDONLY },
		{ "write_only", 0, 0, O_WRONLY },
	};
	struct subject file;
	struct ring ring = {};

	OBSERVATION();
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, subject_make(&file, "file"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int fd = fickle_open(file.dev, cases[i].mode);
		char read[16];

		for (int op = IORING_OP_READ; op <= IORING_OP_WRITE; op++)
			ring_prep(&ring, op, op, fd, data, 2,
				  PREMISE(cases[i].offset, 0))
				->rw_flags = cases[i].rw_flags;
		ring_submit(&ring);
		ring_submit(&ring);
		strcpy(read,
		       contract_result(ring_result(&ring, IORING_OP_READ)));
		OBSERVE(cases[i].key, "read %s, write %s", read,
			contract_result(ring_result(&ring, IORING_OP_WRITE)));
	}
}

/* Each block is read alone, and arrives only when the read is waiting for it. */
TEST_F(file, read_that_falls_short_again_and_again)
{
	struct subject *s = &self->subject;
	struct ring ring = {};

	PROMISE("io_uring_enter(2)");
	OPEN_RING(&ring, 0);
	for (int block = 0; block < SUBJECT_BLOCKS; block++) {
		ASSERT_EQ(0, put_block(s->fd, block, 'a' + block));
		ASSERT_LT(0, subject_inject_read(s, block, HOLD_ONCE));
	}
	ASSERT_EQ(0, fsync(s->fd) ?: subject_evict(s));
	for (int block = 0; block < SUBJECT_BLOCKS; block++)
		ASSERT_EQ(0, posix_fadvise(s->fd, (off_t)block * BLOCK, BLOCK,
					   POSIX_FADV_WILLNEED));
	ring_read(&ring, 1, s->fd, data, sizeof(data), PREMISE(-1, 0));
	ASSERT_EQ(1, ring_submit(&ring));
	for (int block = 0; block < SUBJECT_BLOCKS; block++) {
		struct fickle_held oldest;

		ASSERT_TRUE(workers_settle());
		EXPECT_EQ(0, ring_ready(&ring));
		ASSERT_EQ(1, fickle_held_ops(s->dev, &(uint64_t){ 0 }, &oldest,
					     1));
		ASSERT_EQ(1, fickle_release_held(s->dev, oldest.id, 0));
	}
	EXPECT_EQ(sizeof(data), ring_result(&ring, 1));
	EXPECT_EQ(sizeof(data), lseek(s->fd, 0, SEEK_CUR));
	for (int block = 0; block < SUBJECT_BLOCKS; block++)
		EXPECT_EQ('a' + block, data[(block + 1) * BLOCK - 1]);
}

/* The stream's trace shows whether each attempt was allowed to sleep. */
TEST(attempts_of_a_transfer_that_has_to_wait)
{
	static const struct {
		const char *key;
		bool nowait, pollable, blocking;
	} cases[] = {
		{ "pollable", true, true, true },
		{ "unpollable", true, false, true },
		{ "no_fmode_nowait", false, true, true },
		{ "no_fmode_nowait_and_o_nonblock", false, true, false },
	};
	struct ring ring = {};

	OBSERVATION();
	OPEN_RING(&ring, 0);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(cases); i++) {
		int op = i % 2 ? FICKLE_OP_WRITE : FICKLE_OP_READ, fd, result;
		char key[48], attempts[64] = "";
		struct fickle_event event;
		uint64_t cursor = 0;
		struct channel c;

		channel_open(&c, CHANNEL_SOCKET, false);
		if (i % 2)
			channel_fill(&c);
		fickle_set(c.dev, FICKLE_SET_NOWAIT, cases[i / 2].nowait);
		if (!cases[i / 2].pollable)
			fickle_set(c.dev, FICKLE_SET_POLL, FICKLE_POLL_NONE);
		fd = fickle_open(c.dev, O_RDWR);
		set_blocking(fd, PREMISE(cases[i / 2].blocking, true));
		fickle_set(c.dev, FICKLE_SET_TRACE_EVENTS, 32);
		ring_prep(&ring, 1, i % 2 ? IORING_OP_WRITE : IORING_OP_READ,
			  fd, data, 2, -1);
		ASSERT_EQ(1, ring_submit(&ring));
		ASSERT_TRUE(workers_settle());
		if (i % 2)
			channel_empty(&c);
		else
			channel_arrive(&c, 2);
		result = ring_result(&ring, 1);
		while (fickle_trace(c.dev, &cursor, &event, 1) == 1)
			if (event.op == op)
				strcat(attempts, event.io & FICKLE_IO_NOWAIT ?
							 " nowait" :
							 " blocking");
		snprintf(key, sizeof(key), "%s_%s", i % 2 ? "write" : "read",
			 cases[i / 2].key);
		OBSERVE(key, "%s after%s", contract_result(result),
			*attempts ? attempts : " none");
	}
}

/* The drive's queue is full for the first attempt, which must not wait. */
TEST(a_transfer_that_the_drive_turns_away_is_made_again)
{
	struct fickle_rule rule = FAIL_ONCE(EAGAIN);
	struct fickle_dev *disk;
	struct ring ring = {};
	int fd;

	PROMISE("io_uring_enter(2)");
	OPEN_RING(&ring, 0);
	ASSERT_EQ(0, fickle_create(&disk, FICKLE_DISK, NULL, NULL, 0));
	fd = fickle_open(disk, O_RDWR | O_DIRECT);
	rule.ops = FICKLE_OP_BIT(FICKLE_OP_READ) |
		   FICKLE_OP_BIT(FICKLE_OP_WRITE);
	rule.io_set = FICKLE_IO_NOWAIT;
	for (int op = IORING_OP_WRITE; op >= IORING_OP_READ; op--) {
		struct io_uring_sqe *sqe =
			ring_prep(&ring, 1, op, fd, data, sizeof(data), BLOCK);
		int id = fickle_inject(disk, &rule);

		memset(data, op == IORING_OP_WRITE ? NEW : OLD, sizeof(data));
		sqe->rw_flags = PREMISE(0, RWF_NOWAIT);
		EXPECT_EQ(sizeof(data), result_of(&ring, sqe));
		EXPECT_EQ(NEW, data[sizeof(data) - 1]);
		ASSERT_EQ(1, fickle_hits(disk, id));
	}
}

TEST_HARNESS_MAIN
