// SPDX-License-Identifier: GPL-2.0-only
/*
 * Filesystems are built to survive the fault model. If one is damaged by a cut,
 * the disk has broken that model.
 */
#include <fcntl.h>

#include "contract.h"
#include "fs.h"
#include "raw_disk.h"
#include "stress.h"
#include "util/prng.h"

#define FILES 8

FIXTURE(fs)
{
	struct test_fs fs;
	/* The byte that fills each file for sure, or 0. */
	int synced[FILES];
};

FIXTURE_VARIANT(fs)
{
	const char *type;
	const char *checker;
};

FIXTURE_VARIANT_ADD(fs, ext4){ "ext4", "e2fsck -fn" };
FIXTURE_VARIANT_ADD(fs, xfs){ "xfs", "xfs_repair -n" };
FIXTURE_VARIANT_ADD(fs, btrfs){ "btrfs", "btrfs check --check-data-csum" };

FIXTURE_SETUP(fs)
{
	ASSERT_EQ(0, fs_make(&self->fs, variant->type));
}

FIXTURE_TEARDOWN(fs)
{
	fs_free(&self->fs);
}

static char data[5 * RAW_BLOCK + 100];

/* Replaces a file, syncing or not; false once the power has gone. */
static bool replace(FIXTURE_DATA(fs) * self, struct prng *prng)
{
	unsigned int index = prng_below(prng, FILES),
		     byte = 1 + prng_below(prng, 255);
	int fd = fs_open(&self->fs, "new", O_WRONLY | O_CREAT | O_TRUNC);
	int dir = fs_open(&self->fs, ".", O_RDONLY);
	bool sync = prng_below(prng, 3), done;
	char name[] = { 'a' + index, 0 };

	memset(data, byte, sizeof(data));
	done = write(fd, data, sizeof(data)) == sizeof(data) &&
	       !(sync && fsync(fd));
	if (done)
		self->synced[index] = 0;
	done = done && !renameat(dir, "new", dir, name) &&
	       !(sync && fsync(dir));
	if (done && sync)
		self->synced[index] = byte;
	close(fd);
	close(dir);
	return done;
}

static int content(struct test_fs *fs, unsigned int index)
{
	char name[] = { 'a' + index, 0 };
	int fd = fs_open(fs, name, O_RDONLY);
	ssize_t length = read(fd, data, sizeof(data));

	close(fd);
	return length == sizeof(data) ? raw_fill_of(data, sizeof(data)) : -1;
}

static int run_checker(const char *checker, struct fickle_dev *disk)
{
	char command[256];

	snprintf(command, sizeof(command),
		 "out=$(%s %s 2>&1) || { echo \"$out\"; exit 1; }", checker,
		 fickle_path(disk));
	return system(command);
}

TEST_F_TIMEOUT(fs, its_checker_is_content_after_seeded_cuts, STRESS_TIMEOUT)
{
	struct prng prng = { stress_seed() };
	int read_back = 0;

	/* A short run goes on if its cuts came before anything was synced. */
	for (int round = 0; round < (read_back ? stress_rounds(2, 100) : 100);
	     round++) {
		struct fickle_rule cut = {
			.ops = FICKLE_OP_BIT(FICKLE_OP_WRITE) |
			       FICKLE_OP_BIT(FICKLE_OP_FLUSH),
			.nth = 20 + prng_below(&prng, 60),
			.action = FICKLE_ACTION_CUT,
			.keep = FICKLE_KEEP_RANDOM,
			.seed = prng_next(&prng),
		};
		int rule = fickle_inject(self->fs.disk, &cut);

		while (replace(self, &prng) &&
		       !fickle_hits(self->fs.disk, rule))
			;
		ASSERT_EQ(1, fickle_hits(self->fs.disk, rule));
		ASSERT_EQ(0, fs_recover(&self->fs));
		for (int i = 0; i < FILES; i++) {
			if (!self->synced[i])
				continue;
			ASSERT_EQ(self->synced[i], content(&self->fs, i))
			{
				TH_LOG("round %d", round);
			}
			read_back++;
		}
		ASSERT_EQ(0, fs_unmount(&self->fs));
		ASSERT_EQ(0, run_checker(variant->checker, self->fs.disk))
		{
			TH_LOG("round %d", round);
		}
		ASSERT_EQ(0, fs_mount(&self->fs));
	}
	EXPECT_LT(0, read_back);
}

TEST_HARNESS_MAIN
