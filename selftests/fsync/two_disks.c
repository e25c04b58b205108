// SPDX-License-Identifier: GPL-2.0-only
/* With the journal on a disk of its own, a sync has two caches to flush. */
#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "aside.h"
#include "contract.h"
#include "subject.h"

FIXTURE(two_disks)
{
	struct fickle_dev *disks[2];
	char *options;
	int fd;
};

FIXTURE_VARIANT(two_disks)
{
	const char *driver, *mkfs, *option;
};

#define QUIET "noinit_itable,commit=600,"
#define EXT4(features)                                                      \
	"mkfs.ext4 -qF -b4096 -Ojournal_dev $2 6m && mkfs.ext4 -qF -b4096 " \
	"-N1024 -Elazy_itable_init=0,nodiscard -Jdevice=$2 " features " $1"

FIXTURE_VARIANT_ADD(two_disks, ext4){ "ext4", EXT4(""), QUIET "journal_path" };
FIXTURE_VARIANT_ADD(two_disks, ext4_fast_commit){ "ext4", EXT4("-Ofast_commit"),
						  QUIET "journal_path" };
/* These variables have mkfs.xfs allow a log that is small enough to fill. */
FIXTURE_VARIANT_ADD(two_disks, xfs){
	"xfs",
	"TEST_DIR=1 TEST_DEV=1 QA_CHECK_FS=1 "
	"mkfs.xfs -qfK -ssize=512 -mreflink=0,rmapbt=0,finobt=0 "
	"-llogdev=$2,size=6m $1",
	"logdev"
};

/* The mount is in the test's own namespace. */
#define TOP "/mnt"

static int mount_both(FIXTURE_DATA(two_disks) * self, const char *driver)
{
	if (mount(fickle_path(self->disks[0]), TOP, driver, 0, self->options))
		return errno == ENODEV ? -ENOPKG : -errno;
	self->fd = open(TOP "/a", O_RDWR | O_CREAT, 0600);
	/* ext4 makes no fast commit until it has counted a full one, which it does late. */
	for (int i = 0; i < 2; i++)
		if (fchmod(self->fd, 0600 + i) || syncfs(self->fd))
			return -errno;
	return 0;
}

static int crash_both(FIXTURE_DATA(two_disks) * self, const char *driver)
{
	int err;

	for (int i = 0; i < 2; i++)
		fickle_cut_power(self->disks[i], FICKLE_KEEP_NONE, 0);
	close(self->fd);
	err = umount(TOP);
	for (int i = 0; i < 2 && !err; i++)
		err = fickle_wait_for(self->disks[i], FICKLE_STAT_OPEN, 0, 0, contract_timeout_ms()) ?:
			      fickle_restore_power(self->disks[i]);
	return err ?: mount_both(self, driver);
}

FIXTURE_SETUP(two_disks)
{
	g_autofree char *command = NULL;
	int status;

	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, fickle_create(&self->disks[i], FICKLE_DISK, NULL,
					   NULL, 0));
	command = g_strdup_printf(
		"PATH=$PATH:/usr/sbin:/sbin; set -- %s %s; { %s; } >/dev/null",
		fickle_path(self->disks[0]), fickle_path(self->disks[1]),
		variant->mkfs);
	status = system(command);
	ASSERT_MADE(WEXITSTATUS(status) == 127 ? -ENOPKG : status);
	self->options = g_strconcat(variant->option, "=",
				    fickle_path(self->disks[1]), NULL);
	ASSERT_EQ(0,
		  unshare(CLONE_NEWNS) ?:
			  mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL));
	ASSERT_MADE(mount_both(self, variant->driver));
}

FIXTURE_TEARDOWN(two_disks)
{
	close(self->fd);
	umount2(TOP, MNT_DETACH);
	g_free(self->options);
}

TEST_F(two_disks, what_fdatasync_saves_and_reports)
{
	struct fickle_rule rule = FAIL_ALWAYS(EIO);

	OBSERVATION();
	for (int byte = OLD; byte <= NEW; byte++) {
		ASSERT_EQ(0, put_block(self->fd, 0, byte));
		ASSERT_EQ(0, PREMISE(fdatasync(self->fd), 0));
		ASSERT_EQ(0, crash_both(self, variant->driver));
		OBSERVE(byte == OLD ? "append" : "overwrite", "%s",
			get_block(self->fd, 0) == byte ? "kept" : "lost");
	}
	rule.ops = FICKLE_OP_BIT(FICKLE_OP_FLUSH);
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	ASSERT_LT(0, fickle_inject(self->disks[0], &rule));
	OBSERVE_RESULT("failed_flush", sync_result(self->fd));
	OBSERVE_BOOL("fired", fickle_stat(self->disks[0], FICKLE_STAT_HITS));
}

/* The last write leaves the inode alone, so nothing is committed. */
TEST_F(two_disks, a_plain_overwrite_and_the_state_after_a_failed_flush)
{
	struct fickle_rule rule = FAIL_ALWAYS(EIO);

	OBSERVATION();
	for (int byte = OLD; byte <= OLD + 2; byte++)
		ASSERT_EQ(0, put_block(self->fd, 0, byte) ?:
				     PREMISE(fdatasync(self->fd), 0));
	ASSERT_EQ(0, crash_both(self, variant->driver));
	OBSERVE("overwrite", "%s",
		get_block(self->fd, 0) == OLD + 2 ? "kept" : "lost");
	rule.ops = FICKLE_OP_BIT(FICKLE_OP_FLUSH);
	ASSERT_EQ(0, put_block(self->fd, 1, NEW));
	ASSERT_LT(0, fickle_inject(self->disks[0], &rule));
	fsync(self->fd);
	fickle_remove(self->disks[0], 0);
	OBSERVE_RESULT("later_change", contract_errno(fchmod(self->fd, 0644)));
}

/* Whether a write since the last call went to a place before the one before it. */
static bool has_wrapped(struct fickle_dev *log)
{
	static uint64_t cursor, last;
	struct fickle_event event;
	bool wrapped = false;

	while (fickle_trace(log, &cursor, &event, 1) == 1) {
		if (event.op != FICKLE_OP_WRITE)
			continue;
		wrapped |= event.offset + (1 << 20) < last;
		last = event.offset;
	}
	return wrapped;
}

TEST_F(two_disks, a_commit_that_goes_round_the_end_of_the_journal)
{
	/* XFS splits the write that wraps, and must wait for both halves. */
	const struct fickle_rule slow_end = { .ops = FICKLE_OP_BIT(
						      FICKLE_OP_WRITE),
					      .offset = (6 << 20) - 1,
					      .action = FICKLE_ACTION_DELAY,
					      .time_ns = 100000000 };
	static uint32_t value[700];
	uint32_t found[ARRAY_SIZE(value)] = {};

	PROMISE("fsync(2)");
	ASSERT_EQ(0, fickle_set(self->disks[1], FICKLE_SET_TRACE_EVENTS, 64));
	ASSERT_LT(0, fickle_inject(self->disks[1], &slow_end));
	do {
		value[0]++;
		ASSERT_GT(10000, value[0]);
		ASSERT_EQ(0, fsetxattr(self->fd, "user.count", value,
				       sizeof(value), 0));
		ASSERT_EQ(0, fsync(self->fd));
	} while (!has_wrapped(self->disks[1]) && PREMISE(true, false));
	value[0] += PREMISE(0, 1);
	if (!strcmp(variant->driver, "xfs"))
		EXPECT_LT(0, fickle_stat(self->disks[1], FICKLE_STAT_HITS));
	ASSERT_EQ(0, crash_both(self, variant->driver));
	fgetxattr(self->fd, "user.count", found, sizeof(found));
	EXPECT_EQ(value[0], found[0]);
}

TEST_HARNESS_MAIN
