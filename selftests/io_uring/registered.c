// SPDX-License-Identifier: GPL-2.0-only
/* Registered files and registered buffers. */
#include "contract.h"
#include "lib/source.h"

#define PAGE 4096

SOURCE_FIXTURE(registered_file);

/* Reads one byte through slot 0. */
static int read_slot(FIXTURE_DATA(registered_file) * self)
{
	ring_read(&self->ring, 1, 0, self->buf, 1, 0)->flags = IOSQE_FIXED_FILE;
	ring_submit(&self->ring);
	return ring_result(&self->ring, 1);
}

TEST_F(registered_file, outlives_its_descriptor_until_unregistered)
{
	struct io_uring *uring = &self->ring.uring;

	PROMISE("io_uring_register(2)");
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	ASSERT_EQ(0,
		  PREMISE(io_uring_register_files(uring, &self->source.fd, 1),
			  0));
	ASSERT_EQ(0, close(self->source.fd));
	EXPECT_EQ(1, read_slot(self));
	EXPECT_STREQ("a", self->buf);

	ASSERT_EQ(0, io_uring_unregister_files(uring));
	EXPECT_EQ(0, source_wait_closed(&self->source));
	EXPECT_EQ(-EBADF, read_slot(self));
}

TEST_F(registered_file, update_fills_an_empty_slot)
{
	struct io_uring *uring = &self->ring.uring;
	int empty = -1;

	PROMISE("io_uring_register(2)");
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	ASSERT_EQ(0, io_uring_register_files(uring, &empty, 1));
	EXPECT_EQ(-EBADF, read_slot(self));
	ASSERT_EQ(1, io_uring_register_files_update(
			     uring, 0, PREMISE(&self->source.fd, &empty), 1));
	EXPECT_EQ(1, read_slot(self));
}

SOURCE_FIXTURE(registered_buffer);

static int read_fixed(FIXTURE_DATA(registered_buffer) * self, char *to,
		      unsigned int length)
{
	ring_prep(&self->ring, 1, IORING_OP_READ_FIXED, self->source.fd, to,
		  length, 0);
	ring_submit(&self->ring);
	return ring_result(&self->ring, 1);
}

TEST_F(registered_buffer, any_part_of_it_can_be_used_and_no_more)
{
	struct iovec buffer = { self->buf, PREMISE(8, 16) };

	PROMISE("io_uring_register(2)");
	ASSERT_EQ(0, source_feed(&self->source, "abcdefgh"));
	ASSERT_EQ(0, io_uring_register_buffers(&self->ring.uring, &buffer, 1));
	EXPECT_EQ(-EFAULT, read_fixed(self, self->buf + 6, 3));
	EXPECT_EQ(2, read_fixed(self, self->buf + 6, 2));
	EXPECT_STREQ("ab", self->buf + 6);
}

static char *map_page(void *at)
{
	return mmap(at, PAGE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

TEST_F(registered_buffer, read_after_its_address_is_mapped_anew)
{
	char *page = map_page(NULL);
	struct iovec buffer = { page, PAGE };

	OBSERVATION();
	ASSERT_NE(MAP_FAILED, page);
	ASSERT_EQ(0, source_feed(&self->source, "a"));
	ASSERT_EQ(0, io_uring_register_buffers(&self->ring.uring, &buffer, 1));
	ASSERT_EQ(page, PREMISE(map_page(page), page));
	OBSERVE_RESULT("read", read_fixed(self, page, 1));
	OBSERVE_BOOL("data_visible", *page == 'a');
}

TEST_HARNESS_MAIN
