// SPDX-License-Identifier: GPL-2.0-only
/* Whoever asks not to wait is not put to sleep behind another task. */
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "aside.h"
#include "subject.h"
#include "uring.h"

#define WRITTEN (16 << 20)

static char block[BLOCK] __attribute__((aligned(BLOCK)));
static struct fickle_dev *busy;

/* Finding the end of an extent is one long stay under the store's lock. */
static int keep_the_store_busy(int unused)
{
	uint64_t offset = 0, length;

	while (fickle_next_extent(busy, FICKLE_VIEW_CURRENT, &offset, &length))
		offset = 0;
	return -1;
}

static int read_until_refused(int fd)
{
	struct iovec one = { block, BLOCK };

	while (preadv2(fd, &one, 1, 0, RWF_NOWAIT) == BLOCK)
		continue;
	return -errno;
}

FIXTURE(store){};

FIXTURE_VARIANT(store)
{
	enum fickle_type type;
};

FIXTURE_VARIANT_ADD(store, file){ FICKLE_FILE };
FIXTURE_VARIANT_ADD(store, disk){ FICKLE_DISK };

FIXTURE_SETUP(store)
{
	ASSERT_EQ(0, fickle_create(&busy, variant->type, NULL, NULL, 0));
}

FIXTURE_TEARDOWN(store)
{
	fickle_close(busy);
}

TEST_F(store, a_nowait_read_is_refused_only_while_the_store_is_busy)
{
	int fd = fickle_open(busy, O_RDWR | O_DIRECT);
	struct iovec one = { block, BLOCK };
	pid_t hog;

	for (int i = 0; i < WRITTEN / BLOCK; i++)
		ASSERT_EQ(0, put_block(fd, i, NEW));
	EXPECT_EQ(BLOCK, preadv2(fd, &one, 1, 0, RWF_NOWAIT));
	hog = aside_start(keep_the_store_busy, -1);
	EXPECT_EQ(-EAGAIN, aside_result(aside_start(read_until_refused, fd)));
	kill(hog, SIGKILL);
	EXPECT_EQ(ASIDE_KILLED, aside_result(hog));
}

/* The filesystem cannot let go of its disk until its journal, on another, is written. */
TEST(destroying_a_mounted_disk_does_not_stall_the_ring)
{
	struct fickle_rule hold = { .ops = FICKLE_OP_BIT(FICKLE_OP_WRITE),
				    .action = FICKLE_ACTION_HOLD,
				    .count = 1,
				    .time_ns = 10000000000 };
	struct fickle_settings small = {};
	struct fickle_dev *disk, *journal;
	struct fickle_target target = {};
	struct ring ring = {};
	char *make, *options;

	fickle_settings_put(&small, FICKLE_SET_SIZE, WRITTEN);
	ASSERT_EQ(0, fickle_create(&disk, FICKLE_DISK, NULL, &small, 0));
	ASSERT_EQ(0, fickle_create(&journal, FICKLE_DISK, NULL, &small, 0));
	ASSERT_LT(
		0,
		asprintf(
			&make,
			"mke2fs -q -b 4096 -O journal_dev %1$s && mkfs.ext4 -q -b 4096 -J device=%1$s %2$s",
			fickle_path(journal), fickle_path(disk)));
	ASSERT_LT(0,
		  asprintf(&options, "journal_path=%s", fickle_path(journal)));
	ASSERT_EQ(0, system(make));
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	ASSERT_EQ(0, mount(fickle_path(disk), "/mnt", "ext4", 0, options));
	ASSERT_EQ(0, mkdir("/mnt/new", 0700));
	ASSERT_LT(0, fickle_inject(journal, &hold));

	target.dev = fickle_id(disk);
	ASSERT_EQ(0, ring_open(&ring, 0));
	ring_command(&ring, 1, fickle_control_fd(journal), FICKLE_CMD_DESTROY,
		     &target, sizeof(target));
	ASSERT_EQ(1, ring_submit(&ring));
	EXPECT_EQ(0, ring_ready(&ring));
	EXPECT_EQ(0, fickle_wait_for(journal, FICKLE_STAT_HELD, 1, 1,
				     contract_timeout_ms()));
	EXPECT_EQ(1, fickle_release_held(journal, 0, 0));
	EXPECT_EQ(0, ring_result(&ring, 1));
	EXPECT_EQ(0, umount("/mnt"));
	ring_close(&ring);
	fickle_close(disk);
	fickle_close(journal);
	free(make);
	free(options);
}

TEST_HARNESS_MAIN
