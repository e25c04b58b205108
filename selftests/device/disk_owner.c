// SPDX-License-Identifier: GPL-2.0-only
/* Under a real filesystem, the disk knows whose data a request carries. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "contract.h"
#include "fs.h"

#define BLOCK 4096
#define MAX_ENTRIES 512

FIXTURE(fs)
{
	struct test_fs fs;
	struct fickle_log_entry *log;
	int a, b;
};

FIXTURE_VARIANT(fs)
{
	const char *type;
};

FIXTURE_VARIANT_ADD(fs, ext4){ "ext4" };
FIXTURE_VARIANT_ADD(fs, xfs){ "xfs" };
FIXTURE_VARIANT_ADD(fs, btrfs){ "btrfs" };

static char data[4 * BLOCK] __attribute__((aligned(BLOCK))) = "data";

FIXTURE_SETUP(fs)
{
	self->log = calloc(MAX_ENTRIES, sizeof(*self->log));
	ASSERT_EQ(0, fs_make(&self->fs, variant->type));
	self->a = fs_open(&self->fs, "a", O_RDWR | O_CREAT);
	self->b = fs_open(&self->fs, "b", O_RDWR | O_CREAT);
	ASSERT_EQ(sizeof(data), write(self->a, data, sizeof(data)));
	ASSERT_EQ(sizeof(data), write(self->b, data, sizeof(data)));
	ASSERT_EQ(0, syncfs(self->a));
}

FIXTURE_TEARDOWN(fs)
{
	close(self->a);
	close(self->b);
	fs_free(&self->fs);
	free(self->log);
}

static int seal(FIXTURE_DATA(fs) * self)
{
	uint64_t cursor = 0;

	return fickle_stop_log(self->fs.disk) ?:
		       fickle_log_entries(self->fs.disk, &cursor, self->log,
					  MAX_ENTRIES);
}

static int rewrite(int fd, int block)
{
	return pwrite(fd, data, BLOCK, block * BLOCK) == BLOCK ?
		       contract_errno(fsync(fd)) :
		       -errno;
}

static int fail_file(FIXTURE_DATA(fs) * self, const char *name,
		     struct fickle_rule rule)
{
	rule.action = FICKLE_ACTION_ERRNO;
	rule.error = EIO;
	return fickle_aim(self->fs.disk, &rule, fs_path(&self->fs, name)) ?:
		       fickle_inject(self->fs.disk, &rule);
}

TEST_F(fs, the_log_names_the_file_and_offset_of_buffered_data)
{
	int count, owned = 0, meta = 0, flushes = 0;
	struct fickle_rule aim = {};

	ASSERT_EQ(0, fickle_aim(self->fs.disk, &aim, fs_path(&self->fs, "b")));
	ASSERT_EQ(0, fickle_start_log(self->fs.disk, 0, 0));
	ASSERT_EQ(0, rewrite(self->b, 9));
	count = seal(self);
	for (int i = 0; i < count; i++) {
		const struct fickle_log_entry *entry = &self->log[i];

		flushes += entry->op == FICKLE_OP_FLUSH;
		meta += !!(entry->io & FICKLE_IO_META);
		if (!(entry->io & FICKLE_IO_FILE))
			continue;
		owned++;
		EXPECT_EQ(aim.ino, entry->ino);
		EXPECT_EQ(aim.generation, entry->generation);
		EXPECT_EQ(9 * BLOCK, entry->file_offset);
		EXPECT_EQ(BLOCK, entry->length);
	}
	EXPECT_EQ(1, owned);
	EXPECT_LT(0, meta);
	EXPECT_LT(0, flushes);
}

TEST_F(fs, direct_io_from_another_files_pages_has_no_owner)
{
	void *other = mmap(NULL, BLOCK, PROT_READ, MAP_SHARED, self->a, 0);
	int fd = fs_open(&self->fs, "direct", O_RDWR | O_CREAT | O_DIRECT);
	int count, writes = 0;
	struct stat a;

	fstat(self->a, &a);
	ASSERT_EQ(0, fickle_start_log(self->fs.disk, 0, 0));
	ASSERT_EQ(BLOCK, write(fd, other, BLOCK));
	count = seal(self);
	for (int i = 0; i < count; i++) {
		writes += self->log[i].op == FICKLE_OP_WRITE;
		EXPECT_NE(a.st_ino, self->log[i].ino);
	}
	EXPECT_LT(0, writes);
	munmap(other, BLOCK);
	close(fd);
}

TEST_F(fs, a_rule_hits_only_its_range_of_its_file)
{
	int rule = fail_file(
		self, "a",
		(struct fickle_rule){ .ops = FICKLE_OP_BIT(FICKLE_OP_WRITE),
				      .offset = 2 * BLOCK,
				      .length = 1 });

	ASSERT_LT(0, rule);
	EXPECT_EQ(0, rewrite(self->b, 2));
	EXPECT_EQ(0, rewrite(self->a, 9));
	EXPECT_EQ(0, fickle_hits(self->fs.disk, rule));
	EXPECT_EQ(-EIO, rewrite(self->a, 2));
	EXPECT_LT(0, fickle_hits(self->fs.disk, rule));
}

TEST_F(fs, a_rule_can_fail_the_reads_of_one_file)
{
	int rule = fail_file(
		self, "a",
		(struct fickle_rule){ .ops = FICKLE_OP_BIT(FICKLE_OP_READ) });
	char byte;

	ASSERT_EQ(0, fs_evict(self->a));
	ASSERT_EQ(0, fs_evict(self->b));
	EXPECT_EQ(1, pread(self->b, &byte, 1, 0));
	EXPECT_EQ(-EIO, contract_errno(pread(self->a, &byte, 1, 0)));
	EXPECT_LT(0, fickle_hits(self->fs.disk, rule));
}

TEST_F(fs, aiming_at_what_is_not_a_file_of_this_disk_is_refused)
{
	struct fickle_rule rule = {};

	EXPECT_EQ(-EXDEV, fickle_aim(self->fs.disk, &rule, "/proc/self/exe"));
	EXPECT_EQ(-EINVAL, fickle_aim(self->fs.disk, &rule, self->fs.dir));
	EXPECT_EQ(-ENOENT,
		  fickle_aim(self->fs.disk, &rule, fs_path(&self->fs, "none")));
	EXPECT_EQ(0, rule.ino);
}

TEST_F(fs, a_mounted_disk_can_be_destroyed_and_then_unmounted)
{
	ASSERT_EQ(0, fickle_destroy(self->fs.disk));
	EXPECT_GT(0, rewrite(self->a, 0));
}

TEST_HARNESS_MAIN
