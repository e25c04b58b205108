// SPDX-License-Identifier: GPL-2.0-only
/* Commands that are delayed, held, or blocked behind something that is. */
#include "aside.h"
#include "module.h"
#include "subject.h"
#include "uring.h"
#include "util/clock.h"

FIXTURE(parked)
{
	struct client client;
	char buf[32];
};

RING_VARIANTS(parked);

FIXTURE_SETUP(parked)
{
	ASSERT_EQ(0, client_open(&self->client, FICKLE_FILE, variant->flags));
}

FIXTURE_TEARDOWN(parked)
{
	client_close(&self->client);
}

TEST_F(parked, delay_defers_the_completion)
{
	const uint64_t delay = 20 * NSEC_PER_MSEC;
	struct client *client = &self->client;
	uint64_t start = clock_now();

	ASSERT_EQ(1, INJECT(client, WRITE, DELAY, .time_ns = delay));
	EXPECT_EQ(3, client_call(client, FICKLE_CMD_WRITE, IO("abc", 3)));
	EXPECT_LE(delay, clock_now() - start);
	ASSERT_EQ(3, pread(client->fd, self->buf, 3, 0));
	EXPECT_STREQ("abc", self->buf);
}

TEST_F(parked, commands_are_performed_and_complete_in_the_order_of_release)
{
	static const int order[] = { 3, 1, 4, 2 };
	struct fickle_io ios[5];
	struct client *client = &self->client;

	ASSERT_EQ(1, INJECT(client, WRITE, HOLD));
	for (int id = 1; id <= 4; id++) {
		ios[id] = *IO(&"01234"[id], 1);
		client_queue(client, id, FICKLE_CMD_WRITE, &ios[id]);
	}
	ring_submit(&client->ring);
	ASSERT_EQ(0, AWAIT(client, HELD, 4));
	ASSERT_EQ(0, ring_ready(&client->ring));

	for (int i = 0; i < 4; i++) {
		struct ring_cqe cqe;

		ASSERT_EQ(1, fickle_release_held(client->dev, order[i], 0));
		cqe = ring_next(&client->ring);
		EXPECT_EQ(order[i], cqe.user_data);
		EXPECT_EQ(1, cqe.res);
		ASSERT_EQ(1, pread(client->fd, self->buf, 1, 0));
		EXPECT_EQ('0' + order[i], self->buf[0]);
	}
}

TEST_F(parked, releasing_all_from_the_same_ring_goes_oldest_first)
{
	struct client *client = &self->client;
	struct fickle_release all = { .dev = fickle_id(client->dev) };

	ASSERT_EQ(1, INJECT(client, NOP, HOLD));
	for (int tag = 0; tag < 8; tag++)
		client_queue(client, tag, FICKLE_CMD_NOP, NULL);
	ASSERT_EQ(8, ring_call(&client->ring, fickle_control_fd(client->dev),
			       FICKLE_CMD_RELEASE, &all, sizeof(all)));
	for (int tag = 0; tag < 8; tag++)
		EXPECT_EQ(tag, ring_next(&client->ring).user_data);
}

TEST_F(parked, held_command_can_fail_or_time_out)
{
	struct client *client = &self->client;

	ASSERT_EQ(1, INJECT(client, WRITE, HOLD));
	client_start(client, 1, FICKLE_CMD_WRITE, IO("a", 1));
	ASSERT_EQ(0, AWAIT(client, HELD, 1));
	ASSERT_EQ(1, fickle_release_held(client->dev, 0, ENOSPC));
	EXPECT_EQ(-ENOSPC, ring_result(&client->ring, 1));
	EXPECT_EQ(0, fickle_stat(client->dev, FICKLE_STAT_DIRTY_PAGES));

	ASSERT_EQ(2, INJECT(client, NOP, HOLD, .time_ns = NSEC_PER_MSEC));
	EXPECT_EQ(-ETIMEDOUT, client_call(client, FICKLE_CMD_NOP, NULL));
}

TEST_F(parked, another_process_releases_reads_into_plain_and_registered_memory)
{
	const size_t size = 3 * FICKLE_BLOCK_SIZE;
	char *data = malloc(size), *plain = calloc(1, size + 100);
	struct iovec fixed = { calloc(1, size), size };
	struct client *client = &self->client;
	pid_t child;

	for (size_t i = 0; i < size; i++)
		data[i] = i % 251;
	ASSERT_EQ(size, write(client->fd, data, size));
	ASSERT_EQ(0, io_uring_register_buffers(&client->ring.uring, &fixed, 1));

	ASSERT_EQ(1, INJECT(client, READ, HOLD));
	client_queue(client, 1, FICKLE_CMD_READ, IO(plain + 100, size));
	fickle_sqe_use_buffer(client_queue(client, 2, FICKLE_CMD_READ,
					   IO(fixed.iov_base, size)),
			      0);
	ring_submit(&client->ring);
	ASSERT_EQ(0, AWAIT(client, HELD, 2));
	child = fork();
	if (!child)
		_exit(fickle_release_held(client->dev, 0, 0) != 2);
	ASSERT_EQ(0, aside_result(child));

	EXPECT_EQ(size, ring_result(&client->ring, 1));
	EXPECT_EQ(size, ring_result(&client->ring, 2));
	EXPECT_EQ(0, memcmp(data, plain + 100, size));
	EXPECT_EQ(0, memcmp(data, fixed.iov_base, size));
	free(fixed.iov_base);
	free(plain);
	free(data);
}

static uint64_t memory_used(int fd)
{
	struct fickle_api api = {};

	fickle_command(fd, FICKLE_CMD_API, &api, sizeof(api));
	return api.memory_used;
}

TEST_F(parked, pinned_pages_are_charged_and_a_bad_buffer_fails_at_issue)
{
	const size_t size = 64 * FICKLE_BLOCK_SIZE;
	char *buf = mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct client *client = &self->client;
	uint64_t before;

	ASSERT_EQ(1, INJECT(client, READ, HOLD));
	before = memory_used(client->fd);
	client_start(client, 1, FICKLE_CMD_READ, IO(buf, size));
	ASSERT_EQ(0, AWAIT(client, HELD, 1));
	EXPECT_LE(before + size, memory_used(client->fd));
	ASSERT_EQ(1, fickle_release_held(client->dev, 0, EIO));
	EXPECT_EQ(-EIO, ring_result(&client->ring, 1));

	ASSERT_EQ(0, mprotect(buf + size / 2, size / 2, PROT_READ));
	EXPECT_EQ(-EFAULT, client_call(client, FICKLE_CMD_READ, IO(buf, size)));
	EXPECT_EQ(before, memory_used(client->fd));
}

TEST_F(parked, cancel_reaches_its_id_on_its_own_descriptor_only)
{
	struct fickle_cancel cancel = { .cancel_id = 5 };
	struct client *client = &self->client;
	int other = fickle_open(client->dev, O_RDWR);

	ASSERT_EQ(1, INJECT(client, NOP, HOLD));
	client_queue(client, 5, FICKLE_CMD_NOP, IO(NULL, 0, .cancel_id = 5));
	client_queue(client, 6, FICKLE_CMD_NOP, IO(NULL, 0, .cancel_id = 6));
	EXPECT_EQ(-ENOENT, ring_call(&client->ring, other, FICKLE_CMD_IO_CANCEL,
				     &cancel, sizeof(cancel)));
	EXPECT_EQ(1, ring_call(&client->ring, client->fd, FICKLE_CMD_IO_CANCEL,
			       &cancel, sizeof(cancel)));
	EXPECT_EQ(-ECANCELED, ring_result(&client->ring, 5));
	EXPECT_EQ(1, fickle_release_held(client->dev, 0, 0));
	EXPECT_EQ(0, ring_result(&client->ring, 6));
}

static void queue_wait(struct client *client, uint64_t tag,
		       struct fickle_wait *wait)
{
	wait->dev = fickle_id(client->dev);
	wait->max = UINT64_MAX;
	ring_command(&client->ring, tag, fickle_control_fd(client->dev),
		     FICKLE_CMD_WAIT, wait, sizeof(*wait));
}

TEST_F(parked, wait_does_not_hold_up_what_it_waits_for)
{
	struct fickle_wait wait = { .stat = FICKLE_STAT_NOPS, .min = 1 };
	struct client *client = &self->client;

	queue_wait(client, 1, &wait);
	ASSERT_EQ(0, client_call(client, FICKLE_CMD_FLUSH, IO(NULL, 0)));
	ASSERT_EQ(1, fickle_stat(client->dev, FICKLE_STAT_WAITING));
	ASSERT_EQ(0, ring_ready(&client->ring));
	ASSERT_EQ(0, client_call(client, FICKLE_CMD_NOP, NULL));
	EXPECT_EQ(0, ring_result(&client->ring, 1));
}

TEST_F(parked, flush_behind_a_held_writeback_leaves_the_ring_free)
{
	struct client *client = &self->client;
	struct fickle_release all = { .dev = fickle_id(client->dev) };

	ASSERT_EQ(1, INJECT(client, WRITEBACK, HOLD));
	ASSERT_EQ(1, client_call(client, FICKLE_CMD_WRITE, IO("a", 1)));
	client_start(client, 1, FICKLE_CMD_FLUSH, IO(NULL, 0));
	ASSERT_EQ(0, AWAIT(client, HELD, 1));
	ASSERT_EQ(0, ring_ready(&client->ring));

	ASSERT_EQ(1, ring_call(&client->ring, fickle_control_fd(client->dev),
			       FICKLE_CMD_RELEASE, &all, sizeof(all)));
	EXPECT_EQ(0, ring_result(&client->ring, 1));
	ASSERT_EQ(0, fickle_read_store(client->dev, FICKLE_VIEW_DURABLE, 0,
				       self->buf, 1));
	EXPECT_STREQ("a", self->buf);
}

TEST_F(parked, flush_behind_a_writeback_whose_rule_is_gone_is_made_once)
{
	struct client *client = &self->client;

	ASSERT_EQ(0, fickle_set(client->dev, FICKLE_SET_FAILED_PAGE,
				FICKLE_PAGE_DIRTY));
	ASSERT_EQ(1, INJECT(client, WRITEBACK, HOLD));
	ASSERT_EQ(1, pwrite(client->fd, "b", 1, FICKLE_BLOCK_SIZE));
	ASSERT_EQ(0, posix_fadvise(client->fd, 0, 0, POSIX_FADV_DONTNEED));
	ASSERT_EQ(0, AWAIT(client, HELD, 1));
	ASSERT_EQ(1, fickle_remove(client->dev, 1));

	ASSERT_EQ(1, pwrite(client->fd, "a", 1, 0));
	ASSERT_EQ(2, INJECT(client, WRITEBACK, ERRNO, .error = EIO));
	client_start(client, 1, FICKLE_CMD_FLUSH, IO(NULL, 0));
	ASSERT_EQ(0, AWAIT(client, PAGE_WAITERS, 1));
	ASSERT_EQ(1, fickle_release_held(client->dev, 0, 0));
	EXPECT_EQ(-EIO, ring_result(&client->ring, 1));
	EXPECT_EQ(1, fickle_hits(client->dev, 2));
}

TEST_F(parked, eagain_for_the_sync_within_a_write_is_not_retried)
{
	struct client *client = &self->client;

	client->fd = fickle_open(client->dev, O_RDWR | O_DSYNC);
	ASSERT_EQ(1, INJECT(client, SYNC, ERRNO, .error = EAGAIN, .count = 1));
	EXPECT_EQ(-EAGAIN, client_call(client, FICKLE_CMD_WRITE, IO("a", 1)));
	EXPECT_EQ(1, fickle_stat(client->dev, FICKLE_STAT_SYNCS));
}

TEST_F(parked, releasing_a_read_whose_fill_is_held_does_not_block_the_releaser)
{
	struct client *client = &self->client;

	ASSERT_EQ(1, INJECT(client, READ, HOLD));
	ASSERT_EQ(2, INJECT(client, FILL, HOLD));
	self->buf[0] = 'x';
	client_start(client, 1, FICKLE_CMD_READ, IO(self->buf, 1));
	ASSERT_EQ(0, AWAIT(client, HELD, 1));
	ASSERT_EQ(1, fickle_release_held(client->dev, 1, 0));
	ASSERT_EQ(0, AWAIT(client, HELD, 1));
	ASSERT_EQ(0, ring_ready(&client->ring));

	ASSERT_EQ(1, fickle_release_held(client->dev, 2, 0));
	EXPECT_EQ(1, ring_result(&client->ring, 1));
	EXPECT_EQ(0, self->buf[0]);
	EXPECT_EQ(1, fickle_hits(client->dev, 2));
}

TEST_F(parked, destroying_the_device_ends_every_kind)
{
	struct fickle_wait wait = { .stat = FICKLE_STAT_CUTS, .min = 1 };
	struct client *client = &self->client;

	ASSERT_EQ(1, INJECT(client, NOP, HOLD));
	ASSERT_EQ(2, INJECT(client, FILL, HOLD));
	queue_wait(client, 1, &wait);
	client_queue(client, 2, FICKLE_CMD_NOP, NULL);
	client_start(client, 3, FICKLE_CMD_READ, IO(self->buf, 1));
	ASSERT_EQ(0, AWAIT(client, HELD, 2));
	ASSERT_EQ(0, fickle_destroy(client->dev));
	for (int tag = 1; tag <= 3; tag++)
		EXPECT_EQ(-ENODEV, ring_result(&client->ring, tag));
}

TEST_F(parked, power_cut_fails_a_held_write)
{
	struct client *client = &self->client;

	ASSERT_EQ(1, INJECT(client, WRITE, HOLD));
	client_start(client, 1, FICKLE_CMD_WRITE, IO("a", 1));
	ASSERT_EQ(0, AWAIT(client, HELD, 1));
	ASSERT_EQ(0, fickle_cut_power(client->dev, FICKLE_KEEP_NONE, 0));
	EXPECT_EQ(-EIO, ring_result(&client->ring, 1));
}

static int write_by_ioctl(int fd)
{
	return fickle_command(fd, FICKLE_CMD_WRITE,
			      IO("abc", 3, .cancel_id = 9),
			      sizeof(struct fickle_io));
}

TEST(ioctl_sleeps_where_io_uring_parks)
{
	struct fickle_cancel cancel = { .cancel_id = 9 };
	struct client client = {};
	pid_t child;

	ASSERT_EQ(0, client_open(&client, FICKLE_STREAM, 0));
	ASSERT_EQ(1, INJECT(&client, WRITE, HOLD));
	child = aside_start(write_by_ioctl, client.fd);
	ASSERT_EQ(0, AWAIT(&client, HELD, 1));
	ASSERT_EQ(1, fickle_release_held(client.dev, 0, 0));
	EXPECT_EQ(3, aside_result(child));

	child = aside_start(write_by_ioctl, client.fd);
	ASSERT_EQ(0, AWAIT(&client, HELD, 1));
	ASSERT_EQ(1, fickle_control(client.dev, FICKLE_CMD_CANCEL, &cancel,
				    sizeof(cancel)));
	EXPECT_EQ(-ECANCELED, aside_result(child));
	EXPECT_EQ(3, fickle_stat(client.dev, FICKLE_STAT_INPUT_BYTES));
}

/* The first write keeps the releaser busy until it has been killed. */
TEST(killing_the_releaser_spoils_no_command)
{
	const size_t size = 32 << 20;
	struct client client = {};
	pid_t child;

	ASSERT_EQ(0, client_open(&client, FICKLE_FILE, 0));
	ASSERT_EQ(1, INJECT(&client, WRITE, HOLD));
	ASSERT_EQ(2, INJECT(&client, FILL, DELAY, .time_ns = 1));
	client_start(&client, 1, FICKLE_CMD_WRITE, IO(calloc(1, size), size));
	/* This one needs a thread, to wait for its page. */
	client_start(&client, 2, FICKLE_CMD_WRITE, IO("a", 1, .offset = size));
	ASSERT_EQ(0, AWAIT(&client, HELD, 2));
	child = fork();
	if (!child)
		_exit(fickle_release_held(client.dev, 0, 0));
	ASSERT_EQ(0, fickle_wait_for(client.dev, FICKLE_STAT_DIRTY_PAGES, 1,
				     UINT64_MAX, contract_timeout_ms()));
	kill(child, SIGKILL);
	ASSERT_EQ(child, waitpid(child, NULL, 0));
	EXPECT_EQ(size, ring_result(&client.ring, 1));
	EXPECT_EQ(1, ring_result(&client.ring, 2));
	EXPECT_EQ(1, fickle_hits(client.dev, 2));
	client_close(&client);
}

TEST(one_blocked_command_too_many_is_refused)
{
	struct fickle_io *flush = IO(NULL, 0);
	struct client client = {};

	ASSERT_EQ(0, client_open(&client, FICKLE_FILE, 0));
	ASSERT_EQ(1,
		  INJECT(&client, FLUSH, HOLD, .time_ns = FICKLE_MAX_TIME_NS));
	for (int i = 0; i < FICKLE_MAX_BLOCKED; i++)
		ASSERT_EQ(1, client_start(&client, 1, FICKLE_CMD_FLUSH, flush));
	EXPECT_EQ(-ENOSPC, client_call(&client, FICKLE_CMD_FLUSH, flush));
	EXPECT_TRUE(client_was_told(&client, "1024 blocked"));
	EXPECT_EQ(1, fickle_stat(client.dev, FICKLE_STAT_STARVED));

	ASSERT_EQ(0, AWAIT(&client, HELD, FICKLE_MAX_BLOCKED));
	ASSERT_EQ(FICKLE_MAX_BLOCKED, fickle_release_held(client.dev, 0, 0));
	for (int i = 0; i < FICKLE_MAX_BLOCKED; i++)
		ASSERT_EQ(0, ring_result(&client.ring, 1));
}

FIXTURE(tight)
{
	struct client client;
};

FIXTURE_SETUP(tight)
{
	ASSERT_EQ(0, client_open(&self->client, FICKLE_STREAM, 0));
	ASSERT_EQ(0, module_limit_memory((module_memory_used() >> 20) + 1));
}

FIXTURE_TEARDOWN(tight)
{
	module_limit_memory(0);
	client_close(&self->client);
}

TEST_F(tight, held_commands_stop_at_the_memory_limit_by_either_interface)
{
	struct client *client = &self->client;
	int held = -1;

	ASSERT_EQ(1, INJECT(client, NOP, HOLD, .time_ns = FICKLE_MAX_TIME_NS));
	while (!ring_ready(&client->ring) && ++held < 4096)
		ASSERT_EQ(1, client_start(client, held, FICKLE_CMD_NOP, NULL));
	ASSERT_GT(4096, held);
	EXPECT_EQ(-ENOSPC, ring_result(&client->ring, held));
	EXPECT_TRUE(client_was_told(client, "max_memory_mb"));
	EXPECT_EQ(-ENOSPC, fickle_command(client->fd, FICKLE_CMD_NOP, NULL, 0));
	EXPECT_NE(NULL, strstr(fickle_error(), "max_memory_mb"));
	EXPECT_EQ(2, fickle_stat(client->dev, FICKLE_STAT_STARVED));

	ASSERT_EQ(held, fickle_release_held(client->dev, 0, 0));
	for (int tag = 0; tag < held; tag++)
		ASSERT_EQ(0, ring_next(&client->ring).res);
	ASSERT_EQ(1, client_start(client, 1, FICKLE_CMD_NOP, NULL));
	EXPECT_EQ(1, fickle_release_held(client->dev, 0, 0));
	EXPECT_EQ(0, ring_result(&client->ring, 1));
}

/* From Linux 6.5 on, such pages refuse a long-term pin. */
TEST(a_delayed_read_fills_a_shared_mapping_of_a_file)
{
	struct client client = {};
	struct subject file = {};
	char *mapped;
	int rule;

	ASSERT_MADE(subject_make(&file, "ext4"));
	mapped = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, file.fd,
		      0);
	ASSERT_EQ(0, client_open(&client, FICKLE_FILE, 0));
	rule = INJECT(&client, READ, DELAY, .time_ns = 1);
	mapped[0] = 'x';
	EXPECT_EQ(BLOCK,
		  client_call(&client, FICKLE_CMD_READ, IO(mapped, BLOCK)));
	EXPECT_EQ(0, mapped[0]);
	EXPECT_EQ(1, fickle_hits(client.dev, rule));
	munmap(mapped, BLOCK);
	client_close(&client);
	subject_free(&file);
}

TEST_HARNESS_MAIN
