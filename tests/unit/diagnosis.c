// SPDX-License-Identifier: GPL-2.0-only
/* What the check says was missing, and the names by which it groups findings. */
#include <errno.h>
#include <stdlib.h>

#include <kselftest_harness.h>
#include "check/plan/diagnose.h"
#include "check/plan/names.h"
#include "made_history.h"

FIXTURE(cut)
{
	struct history history;
	struct evidence evidence;
	struct diagnosis diagnosis;
	/* The one file that came back. */
	const char *path;
	struct recovered_file file;
};

static bool look_up(const void *context, const char *path,
		    struct recovered_file *file)
{
	const FIXTURE_DATA(cut) *self = context;

	if (!self->path || strcmp(path, self->path) != 0)
		return false;
	*file = self->file;
	return true;
}

FIXTURE_SETUP(cut)
{
	self->evidence = (struct evidence){ .history = &self->history,
					    .position = SIZE_MAX,
					    .look_up = look_up,
					    .context = self };
}

FIXTURE_TEARDOWN(cut)
{
	diagnosis_free(&self->diagnosis);
	history_free(&self->history);
}

static enum cause cause_with(FIXTURE_DATA(cut) * self, const char *path,
			     uint64_t inode, uint64_t size)
{
	self->path = path;
	self->file = (struct recovered_file){ { inode, 0 }, size };
	self->evidence.acks = self->history.nr_acks;
	history_index(&self->history);
	diagnose(&self->evidence, &self->diagnosis);
	return self->diagnosis.facts[0].cause;
}

static void replace(struct history *history, bool sync_file, bool sync_folder)
{
	made_call(history, CALL_CREATE, 2, 0, "new", NULL);
	if (sync_file)
		made_fsync(history, 2, 9, "new");
	made_call(history, CALL_RENAME, 2, 9, "file", "new");
	if (sync_folder)
		made_call(history, CALL_SYNC, 9, 0, ".", NULL);
	made_output(history, "saved\n");
	made_call(history, CALL_EXISTS, 2, 9, "file", NULL);
}

TEST_F(cut, a_new_name_without_its_data_blames_the_file)
{
	replace(&self->history, false, true);
	EXPECT_EQ(CAUSE_RENAMED_UNSYNCED, cause_with(self, "file", 2, 0));
	EXPECT_STREQ("file", self->diagnosis.facts[0].path);
}

TEST_F(cut, the_old_file_under_the_name_blames_the_directory)
{
	replace(&self->history, true, false);
	EXPECT_EQ(CAUSE_RENAME_UNDONE, cause_with(self, "file", 1, 9));
	EXPECT_EQ(1, self->diagnosis.nr_facts);
}

TEST_F(cut, a_sync_that_was_made_is_never_called_missing)
{
	replace(&self->history, true, true);
	EXPECT_EQ(CAUSE_UNKNOWN, cause_with(self, "file", 1, 9));
}

TEST_F(cut, a_sync_of_everything_counts_too)
{
	made_call(&self->history, CALL_CREATE, 2, 0, "file", NULL);
	made_call(&self->history, CALL_SYNC_ALL, 0, 0, ".", NULL);
	made_output(&self->history, "saved\n");
	made_call(&self->history, CALL_EXISTS, 2, 9, "file", NULL);
	EXPECT_EQ(CAUSE_UNKNOWN, cause_with(self, NULL, 0, 0));
}

TEST_F(cut, an_unlinked_file_that_is_back_blames_the_directory)
{
	made_call(&self->history, CALL_CREATE, 2, 0, "journal", NULL);
	made_fsync(&self->history, 2, 9, "journal");
	made_call(&self->history, CALL_UNLINK, 2, 9, "journal", NULL);
	made_output(&self->history, "committed\n");
	made_call(&self->history, CALL_CREATE, 3, 0, "journal", NULL);
	EXPECT_EQ(CAUSE_UNLINK_UNDONE, cause_with(self, "journal", 2, 9));
}

TEST_F(cut, a_later_file_under_the_name_is_no_undone_unlink)
{
	made_call(&self->history, CALL_UNLINK, 2, 9, "journal", NULL);
	made_output(&self->history, "committed\n");
	made_call(&self->history, CALL_CREATE, 3, 0, "journal", NULL);
	EXPECT_EQ(CAUSE_UNKNOWN, cause_with(self, "journal", 3, 0));
}

TEST_F(cut, a_file_that_was_never_synced_is_named)
{
	made_call(&self->history, CALL_CREATE, 2, 0, "log", NULL);
	made_output(&self->history, "saved\n");
	made_call(&self->history, CALL_EXISTS, 2, 9, "log", NULL);
	EXPECT_EQ(CAUSE_NEVER_SYNCED, cause_with(self, NULL, 0, 0));
	EXPECT_STREQ("log was never synced before \"saved\" was acknowledged.",
		     self->diagnosis.facts[0].text);
}

TEST_F(cut, a_file_is_named_however_long_ago_it_was_opened)
{
	made_call(&self->history, CALL_CREATE, 2, 0, "log", NULL);
	for (int i = 0; i < 5000; i++)
		made_call(&self->history, CALL_SYNC, 9, 0, ".", NULL);
	made_output(&self->history, "saved\n");
	made_call(&self->history, CALL_EXISTS, 2, 9, "log", NULL);
	EXPECT_EQ(CAUSE_NEVER_SYNCED, cause_with(self, "log", 2, 0));
}

TEST_F(cut, a_size_without_data_is_told_from_a_missing_sync)
{
	made_call(&self->history, CALL_CREATE, 2, 0, "log", NULL);
	made_fsync(&self->history, 2, 9, "log");
	made_output(&self->history, "saved\n");
	made_call(&self->history, CALL_EXISTS, 2, 18, "log", NULL);
	EXPECT_EQ(CAUSE_SIZE_BEFORE_DATA, cause_with(self, "log", 2, 18));
}

TEST_F(cut, an_acknowledgement_after_a_failed_sync_comes_first)
{
	made_call(&self->history, CALL_CREATE, 2, 0, "log", NULL);
	made_call(&self->history, CALL_SYNC, 2, 9, "log", NULL)->error = EIO;
	made_call(&self->history, CALL_SYNC, 2, 9, "log", NULL);
	made_output(&self->history, "saved\n");
	self->evidence.faulted = true;
	EXPECT_EQ(CAUSE_ACK_AFTER_FAILED_SYNC, cause_with(self, NULL, 0, 0));
	EXPECT_STREQ(
		"A sync of log failed with EIO, a second one succeeded, and then \"saved\" was acknowledged.",
		self->diagnosis.facts[0].text);
}

TEST_F(cut, an_acknowledgement_before_the_failed_sync_is_not_blamed)
{
	made_output(&self->history, "saved\n");
	made_call(&self->history, CALL_SYNC, 2, 9, "log", NULL)->error = EIO;
	self->evidence.faulted = true;
	EXPECT_EQ(CAUSE_ERROR_MISHANDLED, cause_with(self, NULL, 0, 0));
}

TEST_F(cut, a_retried_sync_is_named_though_no_acknowledgement_follows)
{
	made_output(&self->history, "saved\n");
	made_call(&self->history, CALL_SYNC, 2, 9, "heap", NULL)->error = EIO;
	made_call(&self->history, CALL_SYNC, 2, 9, "heap", NULL);
	self->evidence.faulted = true;
	EXPECT_EQ(CAUSE_SYNC_RETRIED, cause_with(self, NULL, 0, 0));
}

TEST_F(cut, an_unsynced_log_comes_before_a_rename_from_long_ago)
{
	made_call(&self->history, CALL_CREATE, 2, 0, "log", NULL);
	made_call(&self->history, CALL_RENAME, 3, 9, "current", "new");
	made_output(&self->history, "1\n");
	made_output(&self->history, "2\n");
	made_call(&self->history, CALL_EXISTS, 2, 9, "log", NULL);
	EXPECT_EQ(CAUSE_NEVER_SYNCED, cause_with(self, "log", 2, 0));
	ASSERT_EQ(2, self->diagnosis.nr_facts);
	EXPECT_EQ(CAUSE_RENAME_UNDONE, self->diagnosis.facts[1].cause);
}

TEST_F(cut, of_two_undone_renames_the_later_comes_first)
{
	made_call(&self->history, CALL_RENAME, 2, 9, "index", "a");
	made_call(&self->history, CALL_RENAME, 3, 9, "main", "b");
	made_output(&self->history, "committed\n");
	EXPECT_EQ(CAUSE_RENAME_UNDONE, cause_with(self, NULL, 0, 0));
	EXPECT_STREQ("main", self->diagnosis.facts[0].path);
}

/* Baselines hold these, so a change here breaks users' CI. */
TEST(what_varies_between_runs_is_left_out_of_a_pattern)
{
	static const char *const pairs[][2] = {
		{ "db-journal", "db-journal" },
		{ "db/000003.log", "db/*.log" },
		{ "MANIFEST-000002", "MANIFEST-*" },
		{ "file7", "file*" },
		{ "file12", "file*" },
		{ "file123", "file*" },
		{ "Makefile", "Makefile" },
		{ "save.Xa8Bc2", "save.*" },
		{ "save.aXbYcz", "save.*" },
		{ "tmpk_3fj2a", "tmp*" },
		{ "file.tmp", "file.tmp" },
		{ "a.550e8400-beef-41d4-a716-446655440000.db", "a.*.db" },
		{ ".git/objects/ab/cdef0123456789", ".git/objects/*/*" },
		{ "data/base/5/16384", "data/base/*/*" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		char *pattern = name_pattern(pairs[i][0]);

		EXPECT_STREQ(pairs[i][1], pattern);
		free(pattern);
	}
}

TEST(globs_work_as_people_type_them)
{
	static const struct {
		const char *glob, *path;
		bool matches;
	} rows[] = {
		{ "db", "db", true },
		{ "db", "db-journal", false },
		{ "./db*", "db-journal", true },
		{ "*.log", "a/b/1.log", true },
		{ "wal", "data/wal", true },
		{ "data/", "data/base/1", true },
		{ "*/log", "log", true },
		{ CHECK_WORK "/db", "db", true },
		{ "data/base/*", "data/pg_wal/1", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct strlist globs = {};

		strlist_add(&globs, rows[i].glob);
		EXPECT_EQ(rows[i].matches, name_matches(rows[i].path, &globs))
		TH_LOG("%s", rows[i].glob);
		strlist_free(&globs);
	}
}

TEST_HARNESS_MAIN
