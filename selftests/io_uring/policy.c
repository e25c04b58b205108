// SPDX-License-Identifier: GPL-2.0-only
/* Limits on what may be done: restricted rings, and io_uring_disabled. */
#include <fcntl.h>

#include "contract.h"
#include "lib/source.h"
#include "nobody.h"

#define DISABLED_PATH "/proc/sys/kernel/io_uring_disabled"

FIXTURE(restrictions)
{
	struct ring ring;
	struct source source;
	char byte;
};

FIXTURE_SETUP(restrictions)
{
	OPEN_RING(&self->ring, IORING_SETUP_R_DISABLED);
	ASSERT_EQ(0, source_open(&self->source, SOURCE_STREAM));
	ASSERT_EQ(0, source_feed(&self->source, "ab"));
}

FIXTURE_TEARDOWN(restrictions)
{
	ring_close(&self->ring);
}

/* The shared library of liburing 2.3 lacks its own wrappers for restricted rings. */
static int enable(struct ring *ring)
{
	return io_uring_register(ring->uring.ring_fd,
				 IORING_REGISTER_ENABLE_RINGS, NULL, 0);
}

/* Allows reads with these IOSQE_* flags, and @opcode; then enables the ring. */
static int confine(struct ring *ring, int opcode, int sqe_flags)
{
	struct io_uring_restriction rules[] = {
		{ IORING_RESTRICTION_SQE_OP, .sqe_op = IORING_OP_READ },
		{ IORING_RESTRICTION_SQE_OP, .sqe_op = opcode },
		{ IORING_RESTRICTION_SQE_FLAGS_ALLOWED,
		  .sqe_flags = sqe_flags },
		{ IORING_RESTRICTION_REGISTER_OP,
		  .register_op = IORING_REGISTER_PROBE },
	};

	return io_uring_register(ring->uring.ring_fd, IORING_REGISTER_RESTRICTIONS, rules, ARRAY_SIZE(rules)) ?:
		       enable(ring);
}

static int read_with(FIXTURE_DATA(restrictions) * self, int sqe_flags)
{
	ring_read(&self->ring, 1, self->source.fd, &self->byte, 1, 0)->flags =
		sqe_flags;
	ring_submit(&self->ring);
	return ring_result(&self->ring, 1);
}

TEST_F(restrictions, disabled_ring_takes_nothing_until_enabled)
{
	PROMISE("io_uring_enter(2)");
	ASSERT_EQ(0, PREMISE(0, enable(&self->ring)));
	ring_nop(&self->ring, 1);
	EXPECT_EQ(-EBADFD, ring_submit(&self->ring));
	ASSERT_EQ(0, enable(&self->ring));
	ASSERT_EQ(1, ring_submit(&self->ring));
	EXPECT_EQ(0, ring_result(&self->ring, 1));
}

TEST_F(restrictions, other_opcode_never_reaches_the_driver)
{
	PROMISE("io_uring_register(2)");
	ASSERT_EQ(0, confine(&self->ring,
			     PREMISE(IORING_OP_NOP, IORING_OP_URING_CMD), 0));
	EXPECT_EQ(-EACCES, ring_call(&self->ring, self->source.fd,
				     FICKLE_CMD_NOP, NULL, 0));
	EXPECT_EQ(0, fickle_stat(self->source.dev, FICKLE_STAT_NOPS));
	EXPECT_EQ(1, read_with(self, 0));
}

TEST_F(restrictions, other_sqe_flag_is_refused)
{
	PROMISE("io_uring_register(2)");
	ASSERT_EQ(0, confine(&self->ring, IORING_OP_NOP,
			     PREMISE(IOSQE_IO_DRAIN, IOSQE_ASYNC)));
	EXPECT_EQ(-EACCES, read_with(self, IOSQE_ASYNC));
	EXPECT_EQ(1, read_with(self, IOSQE_IO_DRAIN));
}

TEST_F(restrictions, other_registration_is_refused)
{
	struct io_uring *uring = &self->ring.uring;

	PROMISE("io_uring_register(2)");
	ASSERT_EQ(0, PREMISE(confine(&self->ring, IORING_OP_NOP, 0),
			     enable(&self->ring)));
	EXPECT_EQ(-EACCES, io_uring_register_files(uring, &self->source.fd, 1));
	EXPECT_TRUE(ring_has_op(&self->ring, IORING_OP_READ));
}

FIXTURE(io_uring_disabled)
{
	struct ring earlier;
	char was;
};

static int set_disabled(char value)
{
	int fd = open(DISABLED_PATH, O_WRONLY);
	bool written = write(fd, &value, 1) == 1;

	close(fd);
	return written ? 0 : -1;
}

FIXTURE_SETUP(io_uring_disabled)
{
	int fd = open(DISABLED_PATH, O_RDONLY);

	REQUIRE(fd >= 0 || errno != ENOENT, "no sysctl io_uring_disabled");
	ASSERT_EQ(1, read(fd, &self->was, 1));
	OPEN_RING(&self->earlier, 0);
}

/* The setting is the whole system's, and the test may end as another user. */
FIXTURE_TEARDOWN_PARENT(io_uring_disabled)
{
	EXPECT_EQ(0, set_disabled(self->was));
}

TEST_F(io_uring_disabled, two_refuses_new_rings_but_not_earlier_ones)
{
	struct ring ring = {};

	PROMISE("io_uring_setup(2)");
	ASSERT_EQ(0, set_disabled(PREMISE('2', '0')));
	EXPECT_EQ(-EPERM, ring_open(&ring, 0));
	ring_nop(&self->earlier, 1);
	EXPECT_EQ(1, ring_submit(&self->earlier));
	EXPECT_EQ(0, ring_result(&self->earlier, 1));
}

TEST_F(io_uring_disabled, one_refuses_only_the_unprivileged)
{
	struct ring ring = {};

	PROMISE("io_uring_setup(2)");
	ASSERT_EQ(0, set_disabled(PREMISE('1', '0')));
	EXPECT_EQ(0, ring_open(&ring, 0));
	ring_close(&ring);
	ASSERT_EQ(0, become_nobody());
	EXPECT_EQ(-EPERM, ring_open(&ring, 0));
}

TEST_HARNESS_MAIN
