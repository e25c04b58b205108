// SPDX-License-Identifier: GPL-2.0-only
/* Calls that move a file's data for the caller, when an end is short or fails. */
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

#include "ends.h"

ENDS_FIXTURE(from)
SUBJECT_VARIANT(from, file);
SUBJECT_VARIANT(from, ext4);

static long send_all(struct ends *e, int out, off_t *offset)
{
	return contract_errno(sendfile(out, e->source.fd, offset, LENGTH));
}

static long splice_in(struct ends *e, loff_t *offset)
{
	return contract_errno(
		splice(e->source.fd, offset, e->pipe[1], NULL, LENGTH, 0));
}

TEST_F(from, sendfile_moves_the_offset_that_it_is_given_and_no_other)
{
	struct ends *e = &self->ends;
	off_t offset = 0;

	PROMISE("sendfile(2)");
	EXPECT_EQ(LENGTH, send_all(e, e->out, PREMISE(&offset, NULL)));
	EXPECT_EQ(LENGTH, offset);
	EXPECT_EQ(0, lseek(e->source.fd, 0, SEEK_CUR));
	EXPECT_EQ(LENGTH, matching_bytes(e, e->out));
}

TEST_F(from, a_short_sendfile_can_be_resumed_at_its_offset)
{
	struct ends *e = &self->ends;
	off_t offset = 0;

	PROMISE("sendfile(2)");
	ASSERT_EQ(0, PREMISE(sink_fills_up(e, 5000), 0));
	EXPECT_EQ(5000, send_all(e, e->out, &offset));
	ASSERT_EQ(2, hits(e->sink));
	EXPECT_EQ(5000, offset);
	EXPECT_EQ(LENGTH - 5000,
		  sendfile(e->out, e->source.fd, &offset, LENGTH - 5000));
	EXPECT_EQ(LENGTH, matching_bytes(e, e->out));
}

TEST_F(from, sendfile_returns_a_write_error_and_consumes_nothing)
{
	struct ends *e = &self->ends;

	OBSERVATION();
	ASSERT_EQ(0, sink_fills_up(e, PREMISE(0, 1)));
	OBSERVE_RESULT("result", send_all(e, e->out, NULL));
	ASSERT_LT(0, hits(e->sink));
	OBSERVE_RESULT("position", lseek(e->source.fd, 0, SEEK_CUR));
}

TEST_F(from, sendfile_stops_short_of_a_read_error_and_then_returns_it)
{
	struct ends *e = &self->ends;
	off_t offset = 0;

	PROMISE("sendfile(2)");
	ASSERT_EQ(0, PREMISE(source_goes_bad(e, 1), 0));
	EXPECT_EQ(BLOCK, send_all(e, e->out, &offset));
	EXPECT_EQ(-EIO, send_all(e, e->out, &offset));
	ASSERT_LT(0, hits(e->source.dev));
	EXPECT_EQ(BLOCK, offset);
	EXPECT_EQ(BLOCK, matching_bytes(e, e->out));
}

TEST_F(from, splice_stops_short_of_a_read_error_and_then_returns_it)
{
	struct ends *e = &self->ends;
	loff_t offset = 0;

	OBSERVATION();
	ASSERT_EQ(0, source_goes_bad(e, PREMISE(1, 2)));
	OBSERVE_RESULT("first", splice_in(e, &offset));
	OBSERVE_RESULT("second", splice_in(e, &offset));
	ASSERT_LT(0, hits(e->source.dev));
	OBSERVE_RESULT("offset", offset);
	OBSERVE_RESULT("in_pipe", queued_bytes(e->pipe[0]));
}

TEST_F(from, splice_into_a_small_pipe_is_short_and_moves_the_offset_so_far)
{
	struct ends *e = &self->ends;
	loff_t offset = 0;
	long moved;

	PROMISE("splice(2)");
	ASSERT_LT(0, fcntl(e->pipe[1], F_SETPIPE_SZ, PREMISE(BLOCK, LENGTH)));
	moved = splice_in(e, &offset);
	EXPECT_LT(0, moved);
	EXPECT_GT(LENGTH, moved);
	EXPECT_EQ(moved, offset);
	EXPECT_EQ(moved, splice(e->pipe[0], NULL, e->out, NULL, LENGTH, 0));
	EXPECT_EQ(moved, matching_bytes(e, e->out));
}

static const char *queued_content(struct ends *e, int fd)
{
	char got[BLOCK];

	if (read(fd, got, BLOCK) != BLOCK)
		return "short";
	return memcmp(got, e->data, BLOCK) ? "new" : "old";
}

TEST_F(from, a_write_to_a_file_whose_page_waits_in_a_pipe)
{
	struct ends *e = &self->ends;
	loff_t offset = PREMISE(0, LENGTH - 1);

	OBSERVATION();
	ASSERT_LT(0, splice(e->source.fd, &offset, e->pipe[1], NULL,
			    LENGTH - offset, 0));
	ASSERT_EQ(0, put_block(e->source.fd, 0, NEW));
	OBSERVE("received", "%s", queued_content(e, e->pipe[0]));
}

TEST_F(from, a_write_to_a_file_whose_page_waits_in_a_socket)
{
	struct ends *e = &self->ends;
	int pair[2];

	OBSERVATION();
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair));
	ASSERT_LT(0, sendfile(pair[0], e->source.fd, NULL, PREMISE(BLOCK, 1)));
	ASSERT_EQ(0, put_block(e->source.fd, 0, NEW));
	OBSERVE("received", "%s", queued_content(e, pair[1]));
}

TEST_F(from, readv_fills_buffers_in_order_up_to_a_read_error)
{
	struct ends *e = &self->ends;
	char got[LENGTH] = {};
	struct iovec iov[] = { { got, 100 },
			       { got + 100, 5000 },
			       { got + 5100, LENGTH - 5100 } };

	PROMISE("readv(2)");
	ASSERT_EQ(0, PREMISE(source_goes_bad(e, 1), 0));
	EXPECT_EQ(BLOCK, readv(e->source.fd, iov, 3));
	EXPECT_EQ(0, memcmp(got, e->data, BLOCK));
	EXPECT_EQ(-EIO, contract_errno(readv(e->source.fd, iov, 3)));
	ASSERT_LT(0, hits(e->source.dev));
}

ENDS_FIXTURE(copy)
FILESYSTEM_VARIANTS(copy);

static int open_copy(struct ends *e)
{
	return fs_open(&e->source.fs, "copy", O_RDWR | O_CREAT);
}

static long copy_range(struct ends *e, int out, size_t length)
{
	return contract_errno(
		copy_file_range(e->source.fd, NULL, out, NULL, length, 0));
}

TEST_F(copy, is_short_at_the_end_of_the_source_and_refuses_a_device)
{
	struct ends *e = &self->ends;
	int out = open_copy(e);

	PROMISE("copy_file_range(2)");
	EXPECT_EQ(-EINVAL, copy_range(e, e->out, LENGTH));
	EXPECT_EQ(LENGTH, copy_range(e, out, PREMISE(2 * LENGTH, BLOCK)));
	EXPECT_EQ(0, copy_range(e, out, LENGTH));
	EXPECT_EQ(LENGTH, matching_bytes(e, out));
}

/* A filesystem that shares extents reads nothing, and so meets no error. */
TEST_F(copy, of_a_source_that_cannot_be_read)
{
	struct ends *e = &self->ends;
	int out = open_copy(e);

	OBSERVATION();
	ASSERT_EQ(0, PREMISE(source_goes_bad(e, 1), 0));
	OBSERVE_RESULT("first", copy_range(e, out, LENGTH));
	OBSERVE_RESULT("second", copy_range(e, out, LENGTH));
	OBSERVE_BOOL("read_the_source", hits(e->source.dev));
	ASSERT_EQ(-EIO, get_block(e->source.fd, 1));
}

/* No filesystem can share a range that starts within a block. */
TEST_F(copy, leaves_a_write_error_for_fsync)
{
	struct fickle_rule rule = FAIL_ONCE(EIO);
	struct ends *e = &self->ends;
	int out = open_copy(e);

	OBSERVATION();
	rule.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE);
	ASSERT_EQ(0, fickle_aim(e->source.dev, &rule,
				fs_path(&e->source.fs, "copy")));
	ASSERT_LT(0, fickle_inject(e->source.dev, &rule));
	ASSERT_EQ(1, lseek(e->source.fd, 1, SEEK_SET));
	OBSERVE_RESULT("copied", copy_range(e, out, PREMISE(LENGTH - 1, 0)));
	OBSERVE_RESULT("fsync", sync_result(out));
	ASSERT_EQ(1, hits(e->source.dev));
}

TEST_F(copy, and_writev_are_short_at_the_file_size_limit)
{
	struct ends *e = &self->ends;
	struct iovec iov[] = { { e->data, 100 },
			       { e->data + 100, LENGTH - 100 } };
	struct rlimit limit, usual;
	int out = open_copy(e);
	long copied, written;

	OBSERVATION();
	ASSERT_EQ(0, getrlimit(RLIMIT_FSIZE, &usual));
	limit = usual;
	limit.rlim_cur = PREMISE(2L * BLOCK, LENGTH);
	/* The test's own output may be a file: print nothing under the limit. */
	ASSERT_EQ(0, setrlimit(RLIMIT_FSIZE, &limit));
	copied = copy_range(e, out, LENGTH);
	written = contract_errno(pwritev(out, iov, 2, 0));
	ASSERT_EQ(0, setrlimit(RLIMIT_FSIZE, &usual));
	OBSERVE_RESULT("copied", copied);
	OBSERVE_RESULT("written", written);
	OBSERVE_RESULT("intact", matching_bytes(e, out));
}

TEST_HARNESS_MAIN
