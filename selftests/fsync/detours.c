// SPDX-License-Identifier: GPL-2.0-only
/* Direct I/O that cannot simply be passed on to the disk. */
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "linux_aio.h"
#include "subject.h"

#define B ((long)BLOCK)

static const struct fickle_rule slow_reads = { .ops = FICKLE_OP_BIT(
						       FICKLE_OP_READ),
					       .action = FICKLE_ACTION_DELAY,
					       .time_ns = 5000000 };

static char data[12 * B] __attribute__((aligned(BLOCK)));

SUBJECT_FIXTURE(faulting)
FILESYSTEM_VARIANTS(faulting);

/* Btrfs transfers what is in memory, faults the rest of the buffer in, and goes on. */
TEST_F(faulting, a_transfer_is_whole_though_its_buffer_is_partly_absent)
{
	struct subject *s = &self->subject;
	int fd = subject_open(s, O_DIRECT);

	PROMISE("read(2) and write(2)");
	for (int reads = 0; reads < 2; reads++) {
		char *buffer = mmap(NULL, 3 * B, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		memset(buffer, reads ? OLD : NEW, BLOCK);
		EXPECT_EQ(3 * B,
			  reads ? pread(fd, buffer, 3 * B, 0) :
				  pwrite(fd, buffer, PREMISE(3, 1) * B, 0));
		EXPECT_EQ(NEW, buffer[0]);
		EXPECT_EQ(0, buffer[3 * B - 1]);
	}
}

TEST_F(faulting, an_aio_read_whose_buffer_is_partly_absent)
{
	char *buffer = mmap(NULL, 3 * B, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_PREAD,
				.aio_fildes =
					subject_open(&self->subject, O_DIRECT),
				.aio_buf = (uintptr_t)buffer,
				.aio_nbytes = PREMISE(3, 1) * B };
	aio_context_t context;

	PROMISE("io_submit(2)");
	REQUIRE(!aio_open(&context), "no Linux AIO");
	ASSERT_LT(0, fickle_inject(self->subject.dev, &slow_reads));
	*buffer = NEW;
	EXPECT_EQ(3 * B, aio_call(context, &request));
	EXPECT_EQ(OLD, buffer[3 * B - 1]);
	ASSERT_LT(0, fickle_stat(self->subject.dev, FICKLE_STAT_HITS));
}

SUBJECT_FIXTURE(compressed)
SUBJECT_VARIANT(compressed, btrfs);

/* The plain blocks are on their way when it has to turn to the page cache for the rest. */
TEST_F(compressed, an_aio_read_of_plain_and_compressed_blocks_is_whole)
{
	const long plain = SUBJECT_BLOCKS * B, rest = sizeof(data) - plain;
	struct subject *s = &self->subject;
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_PREAD,
				.aio_fildes = subject_open(s, O_DIRECT),
				.aio_buf = (uintptr_t)data,
				.aio_nbytes = PREMISE(sizeof(data), plain) };
	aio_context_t context;

	PROMISE("io_submit(2)");
	REQUIRE(!aio_open(&context), "no Linux AIO");
	ASSERT_EQ(0, ioctl(s->fd, FS_IOC_SETFLAGS, &(int){ FS_COMPR_FL }));
	ASSERT_EQ(rest, pwrite(s->fd, memset(data, NEW, rest), rest, plain));
	ASSERT_EQ(0, syncfs(s->fd) ?: subject_evict(s));
	ASSERT_LT(0, fickle_inject(s->dev, &slow_reads));
	EXPECT_EQ(sizeof(data), aio_call(context, &request));
	EXPECT_EQ(OLD, data[plain - 1]);
	EXPECT_EQ(NEW, data[sizeof(data) - 1]);
	ASSERT_LT(0, fickle_stat(s->dev, FICKLE_STAT_HITS));
}

/* Btrfs is left out: it makes these transfers through the page cache. */
SUBJECT_FIXTURE(mapping)
SUBJECT_VARIANT(mapping, ext4);
SUBJECT_VARIANT(mapping, xfs);

TEST_F(mapping, a_read_that_must_not_wait_for_the_list_of_extents)
{
	struct subject *s = &self->subject;
	int fd;

	OBSERVATION();
	for (int block = 4; block < 80; block += 2)
		ASSERT_EQ(0, fallocate(s->fd, 0, block * B, B));
	ASSERT_EQ(0, subject_remount(s));
	fd = subject_open(s, O_DIRECT);
	OBSERVE_RESULT("read", contract_errno(preadv2(
				       fd, &(struct iovec){ data, B }, 1, 0,
				       PREMISE(RWF_NOWAIT, 1 << 30))));
}

static struct iocb held_write;
static volatile bool *submitted;

/* io_destroy(2) waits for the write, if the submission has not. */
static int submit_held_write(int unused)
{
	aio_context_t context;

	*submitted = !aio_open(&context) &&
		     aio_submit(context, &held_write) == 1;
	return !syscall(SYS_io_destroy, context) && *submitted;
}

/* A write that has to zero the rest of a block cannot share that with another. */
TEST_F(mapping, aio_writes_that_hold_up_their_submitter)
{
	static const struct {
		const char *key;
		long offset, length;
	} cases[] = { { "a_block", 0, B },
		      { "a_hole", 3 * B, B },
		      { "part_of_a_block", 0, 512 },
		      { "part_of_a_hole", 5 * B, 512 },
		      { "an_append", 8 * B, B } };
	struct fickle_rule hold = HOLD_ONCE;
	struct subject *s = &self->subject;

	OBSERVATION();
	REQUIRE(!aio_open(&(aio_context_t){ 0 }), "no Linux AIO");
	submitted = mmap(NULL, 1, PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_EQ(0, put_block(s->fd, 7, OLD) ?: syncfs(s->fd));
	hold.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE);
	hold.io_set = FICKLE_IO_DIRECT;
	held_write = (struct iocb){ .aio_lio_opcode = IOCB_CMD_PWRITE,
				    .aio_fildes = subject_open(s, O_DIRECT),
				    .aio_buf = (uintptr_t)data };
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		pid_t writer;

		held_write.aio_offset = cases[i].offset;
		held_write.aio_nbytes = PREMISE(cases[i].length, B);
		*submitted = false;
		ASSERT_LT(0, fickle_inject(s->dev, &hold));
		writer = aside_start(submit_held_write, -1);
		ASSERT_EQ(0, fickle_wait_for(s->dev, FICKLE_STAT_HELD, 1, 1,
					     contract_timeout_ms()));
		ASSERT_TRUE(await_disk_sleep(writer));
		OBSERVE_BOOL(cases[i].key, !*submitted);
		ASSERT_EQ(1, fickle_release_held(s->dev, 0, 0));
		ASSERT_EQ(1, aside_result(writer));
	}
}

TEST_HARNESS_MAIN
