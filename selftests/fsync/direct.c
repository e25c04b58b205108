// SPDX-License-Identifier: GPL-2.0-only
/* Direct I/O by a plain call, by AIO and by a ring: its result, and what the disk is asked. */
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/kernel-page-flags.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "linux_aio.h"
#include "module.h"
#include "raw_disk.h"
#include "subject.h"
#include "util/clock.h"

/*
 * Each transfer has a file of its own, or the end of the disk. In a file, blocks
 * 0 to 5 and the last are written, block 7 is only allocated, and the rest are holes.
 */
#define B ((long)BLOCK)
#define END (48 * B)
#define SECTOR 512L
/* More than one request to the disk can hold. */
#define PIECES 300

/* Newer than the C library's headers. */
#define WRITE_ATOMICALLY 0x40
/* Best effort, at level 3 for the process, and at 5 or 6 for a request. */
#define PRIORITY(level) (2 << 13 | (level))

enum { PLAIN, AIO, RING, REGISTERED, NR_WAYS };

static const char *const way_names[] = { "", "AIO", "ring", "registered" };

enum twist {
	NONE,
	FAILING,
	SLOW,
	UNCACHED,
	DIRTY,
	BAD_BUFFER,
	HALF_BAD_BUFFER,
	IN_PIECES,
	URGENT,
	SHARED,
	FILE_ONLY,
	BUFFERED
};

static const struct transfer {
	const char *key;
	off_t offset;
	long length;
	int flags;
	enum twist twist;
} writes[] = {
	{ "overwrite", B, 5 * B, 0, NONE },
	{ "dsync", B, B, RWF_DSYNC, NONE },
	{ "sync", B, B, RWF_SYNC, NONE },
	{ "nowait", B, B, RWF_NOWAIT, UNCACHED },
	{ "nowait_under_a_page", B, B, RWF_NOWAIT, NONE },
	{ "slow", 7 * B, B, RWF_DSYNC, SLOW },
	{ "dsync_into_a_hole", 5 * B, 2 * B, RWF_DSYNC, NONE },
	{ "part_of_a_block", B + SECTOR, SECTOR, 0, NONE },
	{ "part_of_a_hole", 6 * B + SECTOR, 2 * SECTOR, 0, NONE },
	{ "part_of_an_allocated_block", 7 * B + SECTOR, SECTOR, 0, NONE },
	{ "across_the_end", END - B, B + SECTOR, 0, NONE },
	{ "at_the_end", END, B, RWF_DSYNC, NONE },
	{ "misaligned", 1, SECTOR, 0, NONE },
	{ "failing", B, B, 0, FAILING },
	{ "under_a_dirty_page", B, SECTOR, 0, DIRTY },
	{ "bad_buffer", B, B, 0, BAD_BUFFER },
	{ "half_bad_buffer", B, 2 * B, 0, HALF_BAD_BUFFER },
	{ "atomic", B, B, WRITE_ATOMICALLY, NONE },
	{ "priority", B, B, 0, URGENT },
	{ "into_a_clone", B, B, RWF_DSYNC, SHARED },
	{ "nowait_into_a_hole", 6 * B, B, RWF_NOWAIT, UNCACHED },
	{ "part_past_the_end", END + SECTOR, SECTOR, 0, FILE_ONLY },
	{ "in_pieces", 8 * B, PIECES *SECTOR, 0, IN_PIECES },
	{ "empty", END, 0, 0, NONE },
	{ "buffered_nowait", B, B, RWF_NOWAIT, BUFFERED },
	{ "buffered", END - B, 2 * B, RWF_DSYNC, BUFFERED },
	{},
}, reads[] = {
	{ "written", B, 5 * B, 0, NONE },
	{ "nowait", B, B, RWF_NOWAIT, NONE },
	{ "slow", B, B, 0, SLOW },
	{ "across_holes", 5 * B, 4 * B, 0, NONE },
	{ "across_the_end", END - B, 2 * B, 0, NONE },
	{ "at_the_end", END, B, 0, NONE },
	{ "misaligned", 1, SECTOR, 0, NONE },
	{ "failing", B, B, 0, FAILING },
	{ "under_a_dirty_page", B, B, 0, DIRTY },
	{ "nowait_under_a_dirty_page", B, B, RWF_NOWAIT, DIRTY },
	{ "nowait_beside_a_dirty_page", 2 * B, B, RWF_NOWAIT, DIRTY },
	{ "bad_buffer", B, B, 0, BAD_BUFFER },
	{ "half_bad_buffer", B, 2 * B, 0, HALF_BAD_BUFFER },
	{ "priority", B, B, 0, URGENT },
	{ "bad_buffer_in_a_hole", 6 * B, B, 0, BAD_BUFFER },
	{ "buffered", END - B, 2 * B, RWF_NOWAIT, BUFFERED },
	{},
}, polled[] = {
	/* Only a transfer that makes one request at most can be polled for. */
	{ "written", B, B, 0, NONE },
	{ "hole", 6 * B, B, 0, NONE },
	{ "from_a_hole", END - 2 * B, 2 * B, 0, NONE },
	{},
};

FIXTURE(direct)
{
	struct test_fs fs;
	off_t base;
	bool writing;
	aio_context_t aio;
	struct ring ring;
};

FIXTURE_VARIANT(direct)
{
	const char *kind;
};

SUBJECT_VARIANT(direct, disk);
SUBJECT_VARIANT(direct, ext4);
SUBJECT_VARIANT(direct, xfs);

FIXTURE_SETUP(direct)
{
	struct fickle_settings settings = {};

	REQUIRE(!aio_open(&self->aio) && !ring_open(&self->ring, 0),
		"no Linux AIO or no io_uring");
	if (strcmp(variant->kind, "disk") != 0) {
		ASSERT_MADE(fs_make(&self->fs, variant->kind));
		return;
	}
	fickle_settings_put(&settings, FICKLE_SET_SIZE, 1 << 20);
	ASSERT_EQ(0, fickle_create(&self->fs.disk, FICKLE_DISK, NULL, &settings,
				   0));
	self->base = (1 << 20) - END;
}

FIXTURE_TEARDOWN(direct)
{
	ring_close(&self->ring);
	fs_free(&self->fs);
}

/* Aligned for the largest page, so that each transfer can have new ones. */
static char data[256 << 10] __attribute__((aligned(64 << 10)));
static char before[END + B], after[END + B];

static int open_for(FIXTURE_DATA(direct) * self, int number, int flags)
{
	char name[16];

	snprintf(name, sizeof(name), "%d", number);
	return self->base ? fickle_open(self->fs.disk, O_RDWR | flags) :
			    fs_open(&self->fs, name, O_RDWR | O_CREAT | flags);
}

/* With the old times, the clock does not decide whether a write changes the inode. */
static int lay_out(int fd, off_t base)
{
	for (size_t i = 0; i < 6 * B; i += SECTOR)
		memset(data + i, 'a' + i / SECTOR, SECTOR);
	if (pwrite(fd, data, 6 * B, base) < 0 ||
	    pwrite(fd, data, B, base + END - B) < 0)
		return -errno;
	if (base ? fsync(fd) : fallocate(fd, 0, 7 * B, B))
		return -errno;
	return contract_errno(futimens(fd, (struct timespec[2]){}));
}

static long call(FIXTURE_DATA(direct) * self, int way, int fd,
		 const struct transfer *t)
{
	int count = t->twist == IN_PIECES ? PIECES : 1;
	int priority = t->twist == URGENT ? PRIORITY(4 + way) : 0;
	struct iovec pieces[PIECES];
	struct io_uring_sqe *sqe;
	long result;

	for (int i = 0; i < count; i++)
		pieces[i] =
			(struct iovec){ t->twist == BAD_BUFFER ? NULL : data,
					t->length / count };
	if (t->twist == HALF_BAD_BUFFER) {
		pieces[0].iov_len /= 2;
		pieces[count++] = (struct iovec){ NULL, t->length / 2 };
	}
	syscall(SYS_ioprio_set, 1, 0, t->twist == URGENT ? PRIORITY(3) : 0);
	if (way == PLAIN)
		return contract_errno((self->writing ? pwritev2 : preadv2)(
			fd, pieces, count, -1, t->flags));
	if (way == AIO)
		return aio_call(
			self->aio,
			&(struct iocb){ .aio_lio_opcode =
						self->writing ?
							IOCB_CMD_PWRITEV :
							IOCB_CMD_PREADV,
					.aio_fildes = fd,
					.aio_buf = (uintptr_t)pieces,
					.aio_nbytes = count,
					.aio_offset = self->base + t->offset,
					.aio_flags = priority && self->writing ?
							     IOCB_FLAG_IOPRIO :
							     0,
					.aio_reqprio = priority,
					.aio_rw_flags = t->flags });
	sqe = ring_prep(&self->ring, 1,
			self->writing ? IORING_OP_WRITEV : IORING_OP_READV, fd,
			pieces, count, -1);
	if (way == REGISTERED && count == 1 &&
	    !io_uring_register_buffers(&self->ring.uring, pieces, 1)) {
		sqe->opcode = self->writing ? IORING_OP_WRITE_FIXED :
					      IORING_OP_READ_FIXED;
		sqe->addr = (uintptr_t)data;
		sqe->len = t->length;
	}
	sqe->rw_flags = t->flags;
	sqe->ioprio = priority;
	ring_submit(&self->ring);
	result = ring_result(&self->ring, 1);
	if (way == REGISTERED)
		io_uring_unregister_buffers(&self->ring.uring);
	return result;
}

/* Each request for data is its length, and where in a block it starts. */
static void print_requests(FILE *out, struct fickle_dev *disk, enum twist twist)
{
	struct fickle_event event;
	bool flushed = false;
	uint64_t cursor = 0;

	while (fickle_trace(disk, &cursor, &event, 1) == 1) {
		flushed |= event.op == FICKLE_OP_FLUSH;
		if (event.op > FICKLE_OP_WRITE || event.io & FICKLE_IO_META)
			continue;
		fprintf(out, " %s%llu",
			event.op == FICKLE_OP_READ  ? "r" :
			event.io & FICKLE_IO_DIRECT ? "w" :
						      "cached-w",
			event.length);
		if (event.offset % BLOCK)
			fprintf(out, "@%llu", event.offset % BLOCK);
		if (twist == URGENT)
			fprintf(out, "-level-%llu", event.detail & 7);
		fputs(event.io & FICKLE_IO_FUA ? "-fua" : "", out);
		fputs(event.io & FICKLE_IO_NOWAIT ? "-nowait" : "", out);
	}
	fputs(flushed ? " flush" : "", out);
}

static uint64_t entry_of(const char *path, uint64_t index)
{
	int fd = open(path, O_RDONLY);
	uint64_t entry;

	if (pread(fd, &entry, sizeof(entry), index * sizeof(entry)) <= 0)
		entry = UINT64_MAX;
	close(fd);
	return entry;
}

/* A page that the disk has filled must be marked, or reclaim could drop it. */
static bool is_dirty(const void *address)
{
	uint64_t frame = entry_of("/proc/self/pagemap",
				  (uintptr_t)address / getpagesize());

	return entry_of("/proc/kpageflags", frame & ((1ULL << 55) - 1)) &
	       1 << KPF_DIRTY;
}

static long sectors_charged(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_oublock;
}

/* The file's pages are cached throughout, so a write has to drop those that it outdates. */
static void try(struct __test_metadata *_metadata, FIXTURE_DATA(direct) * self,
		const struct transfer *t, int number, FILE *out)
{
	int fd = open_for(self, number,
			  t->twist == BUFFERED ? 0 : PREMISE(O_DIRECT, 0));
	int cached = open_for(self, number, 0), way = number % NR_WAYS;
	struct fickle_rule rule = FAIL_ONCE(EIO);
	long size, result, moved, charged;
	struct stat status;

	if (t->twist == SHARED) {
		int clone = open_for(self, 1000 + number, 0);

		ioctl(clone, FICLONE, cached);
		close(clone);
		ASSERT_EQ(0, futimens(fd, (struct timespec[2]){}) ?: fsync(fd));
	}
	if (t->twist == DIRTY)
		ASSERT_EQ(0, put_block(cached, self->base / B + 1, NEW));
	memset(before, 0, sizeof(before));
	size = pread(cached, before, END, self->base);
	ASSERT_EQ(END, size);
	if (self->base)
		ASSERT_EQ(0, futimens(fd, (struct timespec[2]){}));
	rule.ops =
		FICKLE_OP_BIT(self->writing ? FICKLE_OP_WRITE : FICKLE_OP_READ);
	rule.io_clear = FICKLE_IO_META;
	if (t->twist == SLOW) {
		rule.action = FICKLE_ACTION_DELAY;
		rule.error = 0;
		rule.time_ns = 5000000;
	}
	if (t->twist == UNCACHED)
		posix_fadvise(cached, 0, 0, POSIX_FADV_DONTNEED);
	if (t->twist == FAILING || t->twist == SLOW)
		ASSERT_LT(0, fickle_inject(self->fs.disk, &rule));
	madvise(data, sizeof(data), MADV_DONTNEED);
	memset(data, 128 + number, sizeof(data));
	lseek(fd, self->base + t->offset, SEEK_SET);
	ASSERT_EQ(0, fickle_set(self->fs.disk, FICKLE_SET_TRACE_EVENTS, 64));
	charged = sectors_charged();
	result = call(self, way, fd, t);
	fputs(contract_result(result), out);
	print_requests(out, self->fs.disk, t->twist);
	fickle_remove(self->fs.disk, 0);

	moved = result > 0 ? result : 0;
	/* A ring moves the position only if the transfer ends as it is submitted. */
	if ((way == PLAIN ||
	     (way >= RING && !self->base && t->twist != SLOW)) &&
	    lseek(fd, 0, SEEK_CUR) != self->base + t->offset + moved)
		fputs(" wrong-position", out);
	if (self->writing && (sectors_charged() - charged) * SECTOR < moved)
		fputs(" not-charged", out);
	if (self->writing && moved && !fstat(fd, &status) && !status.st_mtime)
		fputs(" old-time", out);
	if (!self->writing && moved && self->base && !fstat(fd, &status) &&
	    !status.st_atime)
		fputs(" old-time", out);
	if (!self->writing && moved && t->twist != BUFFERED &&
	    way != REGISTERED && !is_dirty(data))
		fputs(" clean-page", out);
	if (self->writing)
		memcpy(before + t->offset, data, moved);
	size = t->offset + moved > size ? t->offset + moved : size;
	if (pread(cached, after, sizeof(after), self->base) != size ||
	    memcmp(before, after, size) != 0 ||
	    memcmp(data, before + t->offset, moved) != 0)
		fputs(" wrong-data", out);
	ASSERT_EQ(0, self->base ? lay_out(cached, self->base) : 0);
	close(fd);
	close(cached);
}

/* Pages that direct I/O holds in place. */
static long pages_pinned(void)
{
	long pinned = 0, count;
	char name[64];
	FILE *counts;

	/* Each CPU keeps its latest changes to itself for a while. */
	knob_set("/proc/sys/vm/stat_refresh", "1");
	counts = fopen("/proc/vmstat", "r");
	while (counts && fscanf(counts, "%63s %ld", name, &count) == 2)
		pinned += !strcmp(name, "nr_foll_pin_acquired") ? count :
			  !strcmp(name, "nr_foll_pin_released") ? -count :
								  0;
	if (counts)
		fclose(counts);
	return pinned;
}

/* A value is the text of a plain call, and that of each way that differs from the one before. */
static void try_all(struct __test_metadata *_metadata,
		    FIXTURE_DATA(direct) * self, const struct transfer *table)
{
	long pinned = pages_pinned();
	int fd = -1;

	for (int i = 0; table[i / NR_WAYS].key; i++) {
		close(fd);
		fd = open_for(self, i, 0);
		ASSERT_EQ(0, lay_out(fd, self->base));
	}
	ASSERT_EQ(0, self->base ? 0 : syncfs(fd));
	for (int i = 0; table[i].key; i++) {
		char texts[NR_WAYS][100] = {}, all[512] = "";

		if (self->base &&
		    (table[i].twist == SHARED || table[i].twist == FILE_ONLY))
			continue;
		for (int way = 0; way < NR_WAYS; way++) {
			FILE *out = fmemopen(texts[way], sizeof(*texts), "w");

			try(_metadata, self, &table[i], i * NR_WAYS + way, out);
			fclose(out);
			if (!way || strcmp(texts[way], texts[way - 1]) != 0)
				sprintf(strchr(all, '\0'),
					way ? "; %s %s" : "%s%s",
					way_names[way], texts[way]);
		}
		OBSERVE(table[i].key, "%s", all);
	}
	/* A few may be on their way back, but a path that forgets them keeps many. */
	OBSERVE_BOOL("keeps_pages", pages_pinned() > pinned + 8);
	/* Each of these waits for ever for a transfer that was not counted out. */
	if (!self->base) {
		ASSERT_EQ(0, truncate(fs_path(&self->fs, "1"), 0));
		ASSERT_EQ(0, ioctl(fd, FIFREEZE, 0) ?: ioctl(fd, FITHAW, 0));
	}
}

TEST_F(direct, writes)
{
	OBSERVATION();
	self->writing = true;
	try_all(_metadata, self, writes);
}

TEST_F(direct, reads)
{
	OBSERVATION();
	try_all(_metadata, self, reads);
}

TEST_F(direct, polled_reads)
{
	OBSERVATION();
	ring_close(&self->ring);
	ASSERT_EQ(0, ring_open(&self->ring, IORING_SETUP_IOPOLL));
	try_all(_metadata, self, polled);
}

/* Makes @call aside, up to its first write to the disk that has the kinds @io. */
static pid_t start_held(struct __test_metadata *_metadata,
			struct fickle_dev *disk, unsigned int io,
			int (*call)(int fd), int fd)
{
	struct fickle_rule hold = HOLD_ONCE;
	pid_t writer;

	hold.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE);
	hold.io_set = io;
	ASSERT_LT(0, fickle_inject(disk, &hold));
	writer = aside_start(call, fd);
	ASSERT_EQ(0, fickle_wait_for(disk, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	return writer;
}

static int write_directly(int fd)
{
	return put_block(fd, 1, NEW);
}

/* A reader brings the old page in while the write is on its way. */
TEST_F(direct, a_write_drops_the_page_that_was_read_meanwhile)
{
	int cached = open_for(self, 0, 0), fd = open_for(self, 0, O_DIRECT);
	volatile char *page;
	pid_t writer;

	OBSERVATION();
	ASSERT_EQ(0, put_block(cached, 1, OLD) ?: fsync(cached));
	page = mmap(NULL, BLOCK, PROT_READ, MAP_SHARED, cached, BLOCK);
	writer = start_held(_metadata, self->fs.disk, FICKLE_IO_DIRECT,
			    write_directly, fd);
	OBSERVE_BOOL("sleeps", await_disk_sleep(writer));
	OBSERVE("meanwhile", "%c", *page);
	ASSERT_EQ(1, fickle_release_held(self->fs.disk, 0, PREMISE(0, EIO)));
	OBSERVE_RESULT("write", aside_result(writer));
	OBSERVE("afterwards", "%c", *page);
}

static bool wrote_directly(struct fickle_dev *disk)
{
	struct fickle_event event;
	uint64_t cursor = 0;

	while (fickle_trace(disk, &cursor, &event, 1) == 1)
		if (event.io & FICKLE_IO_DIRECT)
			return true;
	return false;
}

static int write_two_directly(int fd)
{
	memset(data, NEW, 2 * B);
	return contract_errno(pwrite(fd, data, 2 * B, 0)) != 2 * B;
}

/* It is dirtied while the write waits for the page before it, and so cannot be dropped. */
TEST_F(direct, a_write_over_a_page_that_is_dirtied_meanwhile)
{
	int cached = open_for(self, 0, 0), fd = open_for(self, 0, O_DIRECT);
	volatile char *page;
	pid_t writer;

	OBSERVATION();
	ASSERT_EQ(0, put_block(cached, 1, OLD) ?: fsync(cached));
	page = mmap(NULL, BLOCK, PROT_WRITE, MAP_SHARED, cached, BLOCK);
	ASSERT_EQ(0, put_block(cached, 0, OLD));
	writer =
		start_held(_metadata, self->fs.disk, 0, write_two_directly, fd);
	ASSERT_TRUE(await_disk_sleep(writer));
	if (PREMISE(true, false))
		*page = '!';
	ASSERT_EQ(0, fickle_set(self->fs.disk, FICKLE_SET_TRACE_EVENTS, 64));
	ASSERT_EQ(1, fickle_release_held(self->fs.disk, 0, 0));
	OBSERVE_BOOL("whole", !aside_result(writer));
	OBSERVE_BOOL("direct", wrote_directly(self->fs.disk));
	OBSERVE("afterwards", "%c", *page);
}

/* The buffer is a page of another disk, and is written back while the read is on its way. */
TEST_F(direct, a_read_dirties_its_buffer_when_it_has_filled_it)
{
	int fd = open_for(self, 0, O_DIRECT), other;
	struct fickle_rule hold = HOLD_ONCE;
	struct fickle_dev *disk;
	char *page;

	PROMISE("mmap(2)");
	ASSERT_EQ(0, fickle_create(&disk, FICKLE_DISK, NULL, NULL, 0));
	other = fickle_open(disk, O_RDWR);
	page = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, other, 0);
	ASSERT_EQ(0, put_block(fd, 0, PREMISE(NEW, OLD)));
	hold.ops = FICKLE_OP_BIT(FICKLE_OP_READ);
	ASSERT_LT(0, fickle_inject(self->fs.disk, &hold));
	ASSERT_EQ(1,
		  aio_submit(self->aio,
			     &(struct iocb){ .aio_lio_opcode = IOCB_CMD_PREAD,
					     .aio_fildes = fd,
					     .aio_buf = (uintptr_t)page,
					     .aio_nbytes = BLOCK }));
	ASSERT_EQ(0, fsync(other));
	ASSERT_EQ(1, fickle_release_held(self->fs.disk, 0, 0));
	ASSERT_EQ(BLOCK, aio_next(self->aio, contract_timeout_ms()).res);
	/* A worker does it, and no event tells of that. */
	for (uint64_t end = clock_now() + contract_timeout_ms() * NSEC_PER_MSEC;
	     raw_peek(disk, FICKLE_VIEW_DURABLE, 0, BLOCK) != NEW &&
	     clock_now() < end;)
		fsync(other);
	EXPECT_EQ(NEW, raw_peek(disk, FICKLE_VIEW_DURABLE, 0, BLOCK));
}

TEST_HARNESS_MAIN
