// SPDX-License-Identifier: GPL-2.0-only
/* Data commands that finish as they are issued. */
#include "uring.h"

FIXTURE(data)
{
	struct client client;
	char buf[32];
};

FIXTURE_VARIANT(data)
{
	enum fickle_type type;
	unsigned int flags;
};

#define BIG (IORING_SETUP_SQE128 | IORING_SETUP_CQE32)

FIXTURE_VARIANT_ADD(data, stream){ FICKLE_STREAM, 0 };
FIXTURE_VARIANT_ADD(data, file){ FICKLE_FILE, 0 };
FIXTURE_VARIANT_ADD(data, stream_big_entries){ FICKLE_STREAM, BIG };
FIXTURE_VARIANT_ADD(data, file_iopoll){ FICKLE_FILE, IORING_SETUP_IOPOLL };

FIXTURE_SETUP(data)
{
	ASSERT_EQ(0, client_open(&self->client, variant->type, variant->flags));
}

FIXTURE_TEARDOWN(data)
{
	client_close(&self->client);
}

TEST_F(data, each_command_completes_once_and_is_counted)
{
	struct client *client = &self->client;

	client_queue(client, 0, FICKLE_CMD_NOP, NULL);
	client_queue(client, 1, FICKLE_CMD_WRITE, IO("hello", 5));
	client_queue(client, 2, FICKLE_CMD_FLUSH, IO(NULL, 0));
	client_queue(client, 3, FICKLE_CMD_READ, IO(self->buf, 5));
	ASSERT_EQ(4, ring_submit(&client->ring));
	ASSERT_EQ(4, io_uring_cq_ready(&client->ring.uring));

	EXPECT_EQ(0, ring_result(&client->ring, 0));
	EXPECT_EQ(5, ring_result(&client->ring, 1));
	EXPECT_EQ(0, ring_result(&client->ring, 2));
	EXPECT_EQ(5, ring_result(&client->ring, 3));
	EXPECT_EQ(0, ring_ready(&client->ring));
	EXPECT_STREQ("hello", self->buf);
	EXPECT_EQ(1, fickle_stat(client->dev, FICKLE_STAT_NOPS));
	EXPECT_EQ(1, fickle_stat(client->dev, FICKLE_STAT_SYNCS));
	EXPECT_EQ(5, fickle_stat(client->dev, FICKLE_STAT_WRITE_BYTES));
	EXPECT_EQ(5, fickle_stat(client->dev, FICKLE_STAT_READ_BYTES));
}

TEST_F(data, a_count_does_not_cut_a_link_but_an_error_does)
{
	struct client *client = &self->client;

	ASSERT_EQ(1, INJECT(client, NOP, ERRNO, .error = EIO));
	client_queue(client, 1, FICKLE_CMD_WRITE, IO("ab", 2))->flags =
		IOSQE_IO_LINK | IOSQE_ASYNC;
	client_queue(client, 2, FICKLE_CMD_NOP, NULL)->flags = IOSQE_IO_LINK |
							       IOSQE_ASYNC;
	client_queue(client, 3, FICKLE_CMD_WRITE, IO("cd", 2))->flags =
		IOSQE_ASYNC;
	ASSERT_EQ(3, ring_submit(&client->ring));
	EXPECT_EQ(2, ring_result(&client->ring, 1));
	EXPECT_EQ(-EIO, ring_result(&client->ring, 2));
	EXPECT_EQ(-ECANCELED, ring_result(&client->ring, 3));
	EXPECT_EQ(1, fickle_stat(client->dev, FICKLE_STAT_WRITES));
}

static int call_fixed(struct client *client, unsigned int op,
		      struct fickle_io *io, int index)
{
	fickle_sqe_use_buffer(client_queue(client, 1, op, io), index);
	ring_submit(&client->ring);
	return ring_result(&client->ring, 1);
}

TEST_F(data, registered_buffers_move_data_within_their_bounds)
{
	char text[] = "..hello";
	struct iovec buffers[] = { { text, 7 }, { self->buf, 8 } };
	struct client *client = &self->client;

	ASSERT_EQ(0,
		  io_uring_register_buffers(&client->ring.uring, buffers, 2));
	EXPECT_EQ(5, call_fixed(client, FICKLE_CMD_WRITE, IO(text + 2, 5), 0));
	EXPECT_EQ(-EFAULT,
		  call_fixed(client, FICKLE_CMD_READ, IO(self->buf, 5), 0));
	EXPECT_EQ(-EFAULT,
		  call_fixed(client, FICKLE_CMD_READ, IO(self->buf, 5), 2));
	EXPECT_EQ(-EFAULT,
		  call_fixed(client, FICKLE_CMD_READ, IO(self->buf, 9), 1));
	EXPECT_EQ(5,
		  call_fixed(client, FICKLE_CMD_READ, IO(self->buf + 3, 5), 1));
	EXPECT_STREQ("hello", self->buf + 3);
}

TEST_F(data, injected_eagain_is_a_result_and_not_a_retry)
{
	struct client *client = &self->client;

	ASSERT_EQ(1, INJECT(client, WRITE, ERRNO, .error = EAGAIN, .count = 1));
	EXPECT_EQ(-EAGAIN, client_call(client, FICKLE_CMD_WRITE, IO("a", 1)));
	EXPECT_EQ(1, fickle_hits(client->dev, 1));
	EXPECT_EQ(1, fickle_stat(client->dev, FICKLE_STAT_WRITES));
	EXPECT_EQ(0, fickle_stat(client->dev, FICKLE_STAT_WRITE_BYTES));
}

TEST_F(data, short_count_moves_only_those_bytes)
{
	struct client *client = &self->client;

	ASSERT_EQ(1, INJECT(client, READ, SHORT, .bytes = 2,
			    .io_set = FICKLE_IO_COMMAND));
	ASSERT_EQ(5, client_call(client, FICKLE_CMD_WRITE, IO("hello", 5)));
	EXPECT_EQ(2, client_call(client, FICKLE_CMD_READ, IO(self->buf, 5)));
	EXPECT_STREQ("he", self->buf);
}

TEST_F(data, bad_values_are_refused_before_any_rule_sees_them)
{
	struct client *client = &self->client;

	ASSERT_EQ(1, INJECT(client, READ, ERRNO, .error = EIO));
	EXPECT_EQ(-EINVAL,
		  client_call(client, FICKLE_CMD_READ,
			      IO(self->buf, 1, .flags = FICKLE_FLUSH_FULL)));
	EXPECT_EQ(-EINVAL, client_call(client, FICKLE_CMD_READ,
				       IO(self->buf, FICKLE_MAX_TRANSFER + 1)));
	EXPECT_TRUE(client_was_told(client, "1 GiB"));
	EXPECT_EQ(-EINVAL, client_call(client, FICKLE_CMD_READ,
				       IO(self->buf, 1, .offset = INT64_MAX)));
	EXPECT_EQ(-EFAULT,
		  client_call(client, FICKLE_CMD_READ, IO(UINTPTR_MAX - 9, 1)));
	EXPECT_EQ(-EINVAL, client_call(client, FICKLE_CMD_READ, NULL));
	EXPECT_EQ(-EINVAL,
		  client_call(client, FICKLE_CMD_NOP, IO(self->buf, 0)));
	EXPECT_EQ(-EINVAL, client_call(client, FICKLE_CMD_FLUSH, IO(NULL, 1)));
	EXPECT_EQ(-EINVAL, client_call(client, FICKLE_CMD_FLUSH,
				       IO(NULL, 0, .flags = 2)));
	EXPECT_EQ(0, fickle_hits(client->dev, 1));
}

TEST_F(data, descriptor_must_be_open_for_the_direction)
{
	struct client *client = &self->client;

	client->fd = fickle_open(client->dev, O_RDONLY);
	EXPECT_EQ(-EBADF, client_call(client, FICKLE_CMD_WRITE, IO("a", 1)));
	client->fd = fickle_open(client->dev, O_WRONLY);
	EXPECT_EQ(-EBADF,
		  client_call(client, FICKLE_CMD_READ, IO(self->buf, 1)));
}

TEST_F(data, destroyed_device_gives_enodev)
{
	ASSERT_EQ(0, fickle_destroy(self->client.dev));
	EXPECT_EQ(-ENODEV, client_call(&self->client, FICKLE_CMD_NOP, NULL));
}

TEST(plain_no_op_is_traced_and_is_not_for_the_control_node)
{
	struct fickle_event event;
	uint64_t cursor = 0;
	struct client client = {};

	ASSERT_EQ(0, client_open(&client, FICKLE_FILE, 0));
	EXPECT_EQ(-ENOTTY,
		  ring_call(&client.ring, fickle_control_fd(client.dev),
			    FICKLE_CMD_NOP, NULL, 0));
	ASSERT_EQ(0, fickle_set(client.dev, FICKLE_SET_TRACE_EVENTS, 4));
	ASSERT_EQ(0, client_call(&client, FICKLE_CMD_NOP, NULL));
	ASSERT_EQ(1, fickle_trace(client.dev, &cursor, &event, 1));
	EXPECT_EQ(FICKLE_OP_NOP, event.op);
	EXPECT_EQ(FICKLE_IO_COMMAND, event.io);
}

TEST(stream_has_no_offsets_and_never_waits)
{
	struct client client = {};
	char byte;

	ASSERT_EQ(0, client_open(&client, FICKLE_STREAM, 0));
	EXPECT_EQ(-EAGAIN, client_call(&client, FICKLE_CMD_READ, IO(&byte, 1)));
	EXPECT_EQ(-EINVAL, client_call(&client, FICKLE_CMD_WRITE,
				       IO("a", 1, .offset = 1)));
}

TEST(flush_makes_a_file_durable_and_a_full_one_always_does)
{
	struct client client = {};
	char byte = 0;

	ASSERT_EQ(0, client_open(&client, FICKLE_FILE, 0));
	ASSERT_EQ(0, fickle_set(client.dev, FICKLE_SET_SYNC_FLUSHES, 0));
	ASSERT_EQ(1, client_call(&client, FICKLE_CMD_WRITE,
				 IO("a", 1, .offset = 5000)));
	EXPECT_EQ(0, lseek(client.fd, 0, SEEK_CUR));

	ASSERT_EQ(0, client_call(&client, FICKLE_CMD_FLUSH, IO(NULL, 0)));
	ASSERT_EQ(0, fickle_read_store(client.dev, FICKLE_VIEW_DURABLE, 5000,
				       &byte, 1));
	EXPECT_EQ(0, byte);
	ASSERT_EQ(0, client_call(&client, FICKLE_CMD_FLUSH,
				 IO(NULL, 0, .flags = FICKLE_FLUSH_FULL)));
	ASSERT_EQ(0, fickle_read_store(client.dev, FICKLE_VIEW_DURABLE, 5000,
				       &byte, 1));
	EXPECT_EQ('a', byte);
}

TEST(rule_can_cut_the_power_at_a_command)
{
	struct fickle_info info;
	struct client client = {};

	ASSERT_EQ(0, client_open(&client, FICKLE_FILE, 0));
	ASSERT_EQ(1, INJECT(&client, SYNC, CUT));
	EXPECT_EQ(-EIO, client_call(&client, FICKLE_CMD_FLUSH, IO(NULL, 0)));
	ASSERT_EQ(0, fickle_get_info(client.dev, &info));
	EXPECT_TRUE(info.state & FICKLE_STATE_POWER_OFF);
}

TEST(big_sqe_carries_its_own_arguments)
{
	struct fickle_io *io = IO("abc", 3);
	char too_big[FICKLE_MAX_INLINE + 1] = {};
	struct io_uring_sqe *sqe;
	struct client client = {};

	ASSERT_EQ(0, client_open(&client, FICKLE_STREAM, IORING_SETUP_SQE128));
	sqe = ring_nop(&client.ring, 0);
	EXPECT_EQ(-E2BIG, fickle_prep_sqe128(sqe, client.fd, FICKLE_CMD_WRITE,
					     too_big, sizeof(too_big)));
	ASSERT_EQ(0, fickle_prep_sqe128(sqe, client.fd, FICKLE_CMD_WRITE, io,
					sizeof(*io)));
	memset(io, 0xff, sizeof(*io));
	ASSERT_EQ(1, ring_submit(&client.ring));
	EXPECT_EQ(3, ring_result(&client.ring, 0));
}

TEST(small_sqe_cannot)
{
	struct fickle_cmd envelope = { .size = sizeof(struct fickle_io),
				       .flags = FICKLE_ENVELOPE_INLINE };
	struct client client = {};

	ASSERT_EQ(0, client_open(&client, FICKLE_STREAM, 0));
	memcpy((char *)client_queue(&client, 1, FICKLE_CMD_NOP, NULL) +
		       offsetof(struct io_uring_sqe, cmd),
	       &envelope, sizeof(envelope));
	ASSERT_EQ(1, ring_submit(&client.ring));
	EXPECT_EQ(-EINVAL, ring_result(&client.ring, 1));
}

TEST(big_cqe_names_the_rule_that_fired)
{
	static const int results[] = { -EIO, 0, 0 };
	struct client client = {};

	ASSERT_EQ(0, client_open(&client, FICKLE_STREAM, IORING_SETUP_CQE32));
	ASSERT_EQ(1, INJECT(&client, NOP, ERRNO, .error = EIO, .count = 1));
	ASSERT_EQ(2, INJECT(&client, NOP, DELAY, .time_ns = 1, .nth = 2,
			    .count = 1));
	for (int i = 0; i < 3; i++) {
		struct ring_cqe cqe;

		ASSERT_EQ(1, client_start(&client, i, FICKLE_CMD_NOP, NULL));
		cqe = ring_await(&client.ring, i);
		EXPECT_EQ(results[i], cqe.res);
		EXPECT_EQ((i + 1) % 3, cqe.extra[0]);
		EXPECT_EQ(0, cqe.extra[1]);
	}
}

TEST_HARNESS_MAIN
