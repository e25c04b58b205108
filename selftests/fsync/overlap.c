// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fsyncs that overlap share their requests. The test lets these through one by one, up
 * to one that never ends or that fails. Whoever has succeeded by then must be durable.
 */
#include <fcntl.h>
#include <sys/param.h>

#include "aside.h"
#include "channel.h"
#include "contract.h"
#include "lib/story.h"
#include "util/clock.h"

#define MAX_FILES 6

/* The files that are synced. On Btrfs, each subvolume has a log, and one tree holds them all. */
static const char *const everywhere[] = { "a",	 "b",	"c", "d/a",
					  "e/a", "e/b", NULL };
static const char *const in_one_log[] = { "a", "b", "c", NULL };
static const char *const in_each_log[] = { "a", "d/a", "e/a", NULL };

/* The first fsync has had this many requests when the others come. */
#define HEAD_START 2
/* Behind a fault, no event says that all are stuck. Too short a pause only tests less. */
#define PAUSE_MS 15

/* ext4's fast commit is left out: a race there loses the second file now and then. */
SUBJECT_FIXTURE(log_tree)
SUBJECT_VARIANT(log_tree, btrfs);

struct round {
	struct fickle_dev *disk;
	const char *const *files;
	pid_t syncers[MAX_FILES];
	size_t started;
	bool reached; /* there was such a request */
	char lost[32]; /* the files whose fsync succeeded in vain */
};

static int append_and_sync(int fd)
{
	return put_block(fd, 0, NEW) ?: PREMISE(sync_result(fd), 0);
}

static void settle(const struct round *round)
{
	for (size_t i = 0; i < round->started; i++)
		await_disk_sleep(round->syncers[i]);
}

/* Each that is the first in its subvolume sends the write of a log, whoever else is stuck. */
static void start_up_to(struct round *round, size_t count)
{
	while (round->started < count && round->files[round->started]) {
		const char *file = round->files[round->started];
		int64_t held = fickle_stat(round->disk, FICKLE_STAT_HELD);
		int fd = open(file, O_RDWR);

		round->syncers[round->started++] =
			aside_start(append_and_sync, fd);
		close(fd);
		if (!strcmp(basename(file), "a"))
			fickle_wait_for(round->disk, FICKLE_STAT_HELD, held + 1,
					UINT64_MAX, contract_timeout_ms());
		settle(round);
	}
}

/* Lets all go on until @count requests are held, or for a pause. */
static bool await_held(const struct round *round, uint64_t count)
{
	settle(round);
	return !fickle_wait_for(round->disk, FICKLE_STAT_HELD, count,
				UINT64_MAX, PAUSE_MS);
}

static bool any_is_running(const struct round *round)
{
	for (size_t i = 0; i < round->started; i++)
		if (aside_running(round->syncers[i]))
			return true;
	return false;
}

/* The oldest request after @victim that is held, or 0. */
static uint64_t next_held(const struct round *round, uint64_t victim)
{
	uint64_t end = clock_now() + contract_timeout_ms() * NSEC_PER_MSEC;
	uint64_t cursor = victim + 1;
	struct fickle_held held;

	while (!await_held(round, 1 + !!victim) && !victim &&
	       any_is_running(round) && clock_now() < end)
		continue;
	return fickle_held_ops(round->disk, &cursor, &held, 1) == 1 ? held.id :
								      0;
}

/* Returns whether there was an @nth request. */
static bool let_through(struct round *round, int nth, int error)
{
	uint64_t victim = 0, id;

	start_up_to(round, 1);
	for (int count = 1; (id = next_held(round, victim)); count++) {
		if (count == MIN(nth, HEAD_START + 1)) {
			start_up_to(round, MAX_FILES);
			await_held(round, UINT64_MAX);
		}
		if (count != nth) {
			fickle_release_held(round->disk, id, 0);
			continue;
		}
		victim = id;
		if (!error)
			continue;
		/* A full commit would follow, and cover for a log that is wrong. */
		fickle_release_held(round->disk, id, error);
		fickle_release_held(round->disk, 0, 0);
		await_held(round, UINT64_MAX);
		break;
	}
	return victim;
}

static struct round try(struct __test_metadata *_metadata, struct subject *s,
			const char *const *files, int nth, int error)
{
	struct fickle_rule hold = { .ops = FICKLE_OP_BIT(FICKLE_OP_WRITE) |
					   FICKLE_OP_BIT(FICKLE_OP_FLUSH),
				    .io_clear = FICKLE_IO_FILE,
				    .action = FICKLE_ACTION_HOLD };
	struct round round = { .disk = s->dev, .files = files };
	bool saved[MAX_FILES] = {};
	static int number;

	ASSERT_EQ(0, story_enter(s, "%d", ++number));
	ASSERT_EQ(0, story_tell(s, "subvolume d; subvolume e", NULL));
	for (size_t i = 0; files[i]; i++)
		ASSERT_EQ(0, mknod(files[i], S_IFREG | 0600, 0));
	ASSERT_EQ(0, story_tell(s, "commit", NULL));
	ASSERT_LT(0, fickle_inject(s->dev, &hold));
	round.reached = let_through(&round, nth, error);

	for (size_t i = 0; i < round.started; i++)
		saved[i] = !aside_running(round.syncers[i]);
	ASSERT_EQ(0, fickle_cut_power(s->dev, FICKLE_KEEP_NONE, 0));
	for (size_t i = 0; i < round.started; i++) {
		int result = aside_result(round.syncers[i]);

		EXPECT_NE(ASIDE_STUCK, result);
		EXPECT_FALSE(saved[i] && result && !error);
		saved[i] &= !result;
	}
	ASSERT_EQ(0, chdir("/") ?: close(s->fd) ?: fs_recover(&s->fs));
	s->fd = subject_open(s, 0);
	ASSERT_EQ(0, story_enter(s, "%d", number));
	for (size_t i = 0; i < round.started; i++) {
		int fd = open(files[i], O_RDONLY);

		if (saved[i] && get_block(fd, 0) != NEW)
			sprintf(strchr(round.lost, '\0'), " %s", files[i]);
		close(fd);
	}
	return round;
}

static void try_from(struct __test_metadata *_metadata, struct subject *s,
		     const char *const *files, int nth, int error)
{
	struct round round;

	do {
		round = try(_metadata, s, files, nth, error);
		EXPECT_STREQ("", round.lost)
		TH_LOG("at request %d", nth);
	} while (round.reached && nth++);
	EXPECT_LT(HEAD_START + 1, nth);
}

TEST_F(log_tree, fsyncs_that_overlap_wait_for_all_that_they_need)
{
	PROMISE("fsync(2)");
	try_from(_metadata, &self->subject, everywhere, 1, 0);
}

/* These keep clear of the fault below. */
TEST_F(log_tree, fsyncs_that_overlap_are_durable_or_fail)
{
	PROMISE("fsync(2)");
	try_from(_metadata, &self->subject, in_one_log, 1, EIO);
	try_from(_metadata, &self->subject, in_each_log, HEAD_START + 1, EIO);
}

/*
 * They take the failed commit of the common tree for one that has saved them. For that
 * they have to lose a race for its lock, which they mostly do.
 */
TEST_F(log_tree, fsyncs_in_other_subvolumes_behind_a_write_that_fails)
{
	struct round round;
	int attempts = 12;

	OBSERVATION();
	do
		round = try(_metadata, &self->subject, in_each_log, 1, EIO);
	while (round.reached && !*round.lost && --attempts);
	OBSERVE_BOOL("fired", round.reached);
	OBSERVE_BOOL("loses_a_file", *round.lost);
}

TEST_HARNESS_MAIN
