// SPDX-License-Identifier: GPL-2.0-only
/* Which fsync faults a recorded run gives, and how they are aimed. */
#include <errno.h>
#include <stdlib.h>

#include <kselftest_harness.h>
#include "check/plan/faults.h"
#include "made_history.h"

FIXTURE(run)
{
	struct history history;
	struct aim aim;
	struct fault_source source;
};

FIXTURE_SETUP(run)
{
	struct history *history = &self->history;

	made_call(history, CALL_OPEN, 1, 0, "heap", NULL);
	made_call(history, CALL_CREATE, 2, 0, "wal", NULL);
	made_write(history, 1, 0, 3);
	made_fsync(history, 2, 0, "wal");
	made_output(history, "2\nloaded\r\n");
	made_write(history, 1, 1, 1);
	made_write(history, 0, 0, 1);
	made_call(history, CALL_UNLINK, 2, 0, "wal", NULL);
	made_call(history, CALL_CREATE, 3, 0, "wal", NULL);
	made_fsync(history, 3, 0, "wal");
	made_output(history, "done\n");
	history_index(history);
}

FIXTURE_TEARDOWN(run)
{
	fault_source_free(&self->source);
	strlist_free(&self->aim.paths);
	history_free(&self->history);
}

static const struct fault *plan(FIXTURE_DATA(run) * self)
{
	const struct fault_choice all = { ~0U, ~0U, ~0U, { EIO, ENOSPC } };
	struct span span;

	if (aim_resolve(&self->aim, &self->history, &span))
		abort();
	fault_source_init(&self->source, &self->history, &span, &all, 1);
	return self->source.targets[FAULT_DATA];
}

TEST_F(run, a_data_fault_is_a_file_an_offset_and_an_occurrence)
{
	const struct fault *data = plan(self);

	ASSERT_EQ(4, self->source.nr_targets[FAULT_DATA]);
	EXPECT_EQ(1, data[2].file.inode);
	EXPECT_EQ(BLOCK, data[2].offset);
	EXPECT_EQ(2, data[2].nth);
	EXPECT_STREQ("wal", data[3].file.path);
	EXPECT_EQ(0, data[3].file.inode);
	EXPECT_EQ(2, data[3].file.namesake);
	EXPECT_EQ(1, data[3].nth);
}

TEST_F(run, every_request_gets_each_lasting_and_errno_once)
{
	unsigned int seen[NR_FAULT_KINDS][4] = {};
	struct fault fault;
	size_t target, count = 0;

	plan(self);
	while (fault_source_next(&self->source, &fault, &target)) {
		unsigned int bit =
			1U << (2 * fault.lasting + (fault.error == EIO));

		if (!count++)
			EXPECT_TRUE(fault.kind == FAULT_DATA &&
				    fault.error == EIO &&
				    fault.lasting == LASTS_ONCE);
		EXPECT_FALSE(seen[fault.kind][target] & bit);
		seen[fault.kind][target] |= bit;
	}
	EXPECT_EQ((4 + 1 + 2) * NR_LASTINGS * 2, count);
}

TEST_F(run, aiming_counts_from_the_line_and_keeps_to_the_file)
{
	const struct fault *data;

	self->aim.after = "loaded";
	strlist_add(&self->aim.paths, "he*");
	data = plan(self);
	ASSERT_EQ(1, self->source.nr_targets[FAULT_DATA]);
	EXPECT_EQ(0, self->source.nr_targets[FAULT_METADATA]);
	EXPECT_EQ(0, self->source.nr_targets[FAULT_FLUSH]);
	EXPECT_EQ(1, data->nth);
	EXPECT_EQ(2, data->from_line);
	EXPECT_TRUE(data->confined);
}

TEST_F(run, a_line_is_meant_by_its_text_then_by_a_glob_then_by_its_number)
{
	static const struct {
		const char *typed;
		size_t line;
	} rows[] = {
		{ "2", 1 }, { "do*", 3 }, { "3", 3 }, { "4", 0 }, { "load", 0 }
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct span span;
		char *refusal;

		self->aim.before = rows[i].typed;
		refusal = aim_resolve(&self->aim, &self->history, &span);
		EXPECT_EQ(rows[i].line, span.until_line);
		EXPECT_EQ(!rows[i].line, !!refusal);
		free(refusal);
	}
}

TEST_HARNESS_MAIN
