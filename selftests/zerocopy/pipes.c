// SPDX-License-Identifier: GPL-2.0-only
/* splice, tee, vmsplice and vectored I/O between pipes, memory and a device. */
#include <sys/mman.h>

#include "ends.h"

ENDS_FIXTURE(pipe)
SUBJECT_VARIANT(pipe, file);

static long splice_out(struct ends *e, int from)
{
	return contract_errno(splice(from, NULL, e->out, NULL, LENGTH, 0));
}

static long give(struct ends *e, void *data, size_t length)
{
	struct iovec iov = { data, length };

	return contract_errno(vmsplice(e->pipe[1], &iov, 1, SPLICE_F_NONBLOCK));
}

TEST_F(pipe, a_short_splice_leaves_the_rest_in_the_pipe)
{
	struct ends *e = &self->ends;

	PROMISE("splice(2)");
	ASSERT_EQ(LENGTH, write(e->pipe[1], e->data, LENGTH));
	ASSERT_EQ(0, PREMISE(sink_fills_up(e, 5000), 0));
	EXPECT_EQ(5000, splice_out(e, e->pipe[0]));
	ASSERT_EQ(2, hits(e->sink));
	EXPECT_EQ(LENGTH - 5000, splice_out(e, e->pipe[0]));
	EXPECT_EQ(LENGTH, matching_bytes(e, e->out));
}

TEST_F(pipe, a_failed_splice_leaves_all_in_the_pipe)
{
	struct ends *e = &self->ends;

	OBSERVATION();
	ASSERT_EQ(LENGTH, write(e->pipe[1], e->data, LENGTH));
	ASSERT_EQ(0, sink_fills_up(e, PREMISE(0, 1)));
	OBSERVE_RESULT("result", splice_out(e, e->pipe[0]));
	ASSERT_LT(0, hits(e->sink));
	OBSERVE_RESULT("in_pipe", queued_bytes(e->pipe[0]));
}

TEST_F(pipe, splice_passes_a_short_read_on)
{
	struct fickle_rule rule = { .ops = FICKLE_OP_BIT(FICKLE_OP_READ),
				    .action = FICKLE_ACTION_SHORT,
				    .bytes = PREMISE(5000, LENGTH) };
	struct ends *e = &self->ends;

	PROMISE("splice(2)");
	ASSERT_LT(0, fickle_inject(e->source.dev, &rule));
	EXPECT_EQ(5000,
		  splice(e->source.fd, NULL, e->pipe[1], NULL, LENGTH, 0));
	ASSERT_EQ(1, hits(e->source.dev));
	EXPECT_EQ(5000, lseek(e->source.fd, 0, SEEK_CUR));
	EXPECT_EQ(5000, splice_out(e, e->pipe[0]));
	EXPECT_EQ(5000, matching_bytes(e, e->out));
}

TEST_F(pipe, a_tee_is_whole_whatever_befalls_the_original)
{
	struct ends *e = &self->ends;
	char got[LENGTH];
	int twin[2];

	PROMISE("tee(2)");
	ASSERT_EQ(0, pipe2(twin, O_NONBLOCK));
	ASSERT_EQ(LENGTH, write(e->pipe[1], e->data, LENGTH));
	EXPECT_EQ(LENGTH,
		  PREMISE(tee(e->pipe[0], twin[1], LENGTH, 0),
			  splice(e->pipe[0], NULL, twin[1], NULL, LENGTH, 0)));
	ASSERT_EQ(0, sink_fills_up(e, 5000));
	EXPECT_EQ(5000, splice_out(e, e->pipe[0]));
	ASSERT_EQ(2, hits(e->sink));
	EXPECT_EQ(LENGTH, read(twin[0], got, LENGTH));
	EXPECT_EQ(0, memcmp(got, e->data, LENGTH));
}

TEST_F(pipe, tee_into_a_small_pipe_is_short_and_starts_over)
{
	struct ends *e = &self->ends;
	char got[LENGTH];
	int twin[2];

	OBSERVATION();
	ASSERT_EQ(0, pipe2(twin, O_NONBLOCK));
	ASSERT_LT(0, fcntl(twin[1], F_SETPIPE_SZ, PREMISE(BLOCK, LENGTH)));
	ASSERT_EQ(LENGTH, write(e->pipe[1], e->data, LENGTH));
	OBSERVE_RESULT("first",
		       contract_errno(tee(e->pipe[0], twin[1], LENGTH, 0)));
	OBSERVE_RESULT("when_full",
		       contract_errno(tee(e->pipe[0], twin[1], LENGTH, 0)));
	ASSERT_LT(0, read(twin[0], got, LENGTH));
	ASSERT_LT(0, tee(e->pipe[0], twin[1], LENGTH, 0));
	ASSERT_LE(BLOCK, read(twin[0], got, LENGTH));
	OBSERVE_BOOL("repeats_the_start", !memcmp(got, e->data, BLOCK));
}

TEST_F(pipe, vmspliced_memory_arrives_whole_after_short_and_failed_writes)
{
	struct ends *e = &self->ends;

	PROMISE("vmsplice(2)");
	ASSERT_EQ(LENGTH, give(e, e->data, LENGTH));
	ASSERT_EQ(0, PREMISE(sink_fills_up(e, 1), 0));
	EXPECT_EQ(1, splice_out(e, e->pipe[0]));
	ASSERT_EQ(2, hits(e->sink));
	EXPECT_EQ(LENGTH - 1, splice_out(e, e->pipe[0]));
	EXPECT_EQ(LENGTH, matching_bytes(e, e->out));
}

/* Three pages, of which the last may not be touched. */
static char *map_with_hole(void)
{
	char *map = mmap(NULL, LENGTH, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (map == MAP_FAILED || mprotect(map + 2L * BLOCK, BLOCK, PROT_NONE))
		abort();
	return map;
}

TEST_F(pipe, vmsplice_is_short_at_a_bad_page_and_at_a_full_pipe)
{
	struct ends *e = &self->ends;
	char *map = map_with_hole();

	OBSERVATION();
	ASSERT_LT(0, fcntl(e->pipe[1], F_SETPIPE_SZ, PREMISE(4, 8) * BLOCK));
	OBSERVE_RESULT("up_to_bad_page", give(e, map, LENGTH));
	OBSERVE_RESULT("at_bad_page", give(e, map + 2L * BLOCK, BLOCK));
	OBSERVE_RESULT("one_page", give(e, map, BLOCK));
	OBSERVE_RESULT("two_pages", give(e, map, 2L * BLOCK));
	OBSERVE_RESULT("when_full", give(e, map, BLOCK));
}

TEST_F(pipe, a_store_to_memory_that_waits_in_a_pipe)
{
	struct ends *e = &self->ends;
	char *map = memset(map_with_hole(), OLD, BLOCK);

	OBSERVATION();
	ASSERT_EQ(BLOCK,
		  PREMISE(give(e, map, BLOCK), write(e->pipe[1], map, BLOCK)));
	memset(map, NEW, BLOCK);
	ASSERT_EQ(BLOCK, splice_out(e, e->pipe[0]));
	OBSERVE("received", "%s", block_content(e->out, 0));
}

TEST_F(pipe, a_short_writev_ends_within_a_buffer)
{
	struct ends *e = &self->ends;
	struct iovec iov[] = { { e->data, 100 },
			       { e->data + 100, 5000 },
			       { e->data + 5100, LENGTH - 5100 } };

	PROMISE("readv(2)");
	ASSERT_EQ(0, PREMISE(sink_fills_up(e, 300), 0));
	EXPECT_EQ(300, writev(e->out, iov, 3));
	EXPECT_EQ(-ENOSPC, contract_errno(writev(e->out, iov, 3)));
	ASSERT_EQ(2, hits(e->sink));
	EXPECT_EQ(300, lseek(e->out, 0, SEEK_CUR));
	EXPECT_EQ(300, matching_bytes(e, e->out));
}

TEST_F(pipe, a_full_pipe_cuts_writev_short_and_readv_fills_in_order)
{
	struct ends *e = &self->ends;
	char got[LENGTH] = {};
	struct iovec out[] = { { e->data, 100 },
			       { e->data + 100, LENGTH - 100 } };
	struct iovec in[] = { { got, 7 }, { got + 7, LENGTH - 7 } };
	ssize_t written;

	PROMISE("pipe(7)");
	ASSERT_LT(0, fcntl(e->pipe[1], F_SETPIPE_SZ, PREMISE(BLOCK, LENGTH)));
	written = writev(e->pipe[1], out, 2);
	ASSERT_LT(0, written);
	EXPECT_GT(LENGTH, written);
	EXPECT_EQ(written, readv(e->pipe[0], in, 2));
	EXPECT_EQ(0, memcmp(got, e->data, written));
}

TEST_HARNESS_MAIN
