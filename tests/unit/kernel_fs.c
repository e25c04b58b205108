// SPDX-License-Identifier: GPL-2.0-only
/* What check-kernel does for a filesystem that needs no VM: traces, cuts and verdicts. */
#include <sys/stat.h>
#include <unistd.h>

#include <kselftest_harness.h>
#include "kernel/fs/fs.h"
#include "kernel/fs/judge.h"
#include "util/macros.h"

/* Runs it after the setup, in a new folder in memory, and reads what it leaves. */
static void run_on_host(const struct workload *workload, struct tree *start,
			struct fs_run *run, struct tree *end)
{
	char folder[] = "/dev/shm/fickle-test-XXXXXX";
	struct fs_run first = { .start = start, .position = FS_SETUP_POSITION };
	struct workload setup;

	umask(022);
	g_assert(mkdtemp(folder) && !chdir(folder));
	g_assert(!workload_parse(&setup, fs_language.types, FS_SETUP));
	fs_run(&first, &setup);
	trace_free(&first.trace);
	g_assert(!tree_read(start, ".", true, GIB));
	*run = (struct fs_run){ .start = start };
	fs_run(run, workload);
	fs_run_end();
	g_assert(!run->error && !tree_read(end, ".", true, GIB));
	g_spawn_sync("/", (char *[]){ "/bin/rm", "-rf", folder, NULL }, NULL, 0,
		     NULL, NULL, NULL, NULL, NULL, NULL);
}

enum ending { LIVE, CUT, CUT_AFTER_SHIFT };

/*
 * How the files that @other leaves differ from all that @workload may leave. A tmpfs
 * cannot collapse a range, so for a shift the first write stands in.
 */
static struct difference judge(const struct workload *workload,
			       const struct workload *other, enum ending ending)
{
	struct tree start, other_start, end, state;
	struct difference difference = {};
	struct fs_run run, other_run;
	g_autoptr(GArray) saved = NULL;
	struct moment moment;
	struct model *model;

	run_on_host(workload, &start, &run, &end);
	run_on_host(other, &other_start, &other_run, &state);
	if (ending == CUT_AFTER_SHIFT)
		run.trace.calls[0].name = SHIFT;
	model = model_new(&start, &run.trace, 4096, 0);
	saved = find_saved_steps(model, &run.trace);
	moment = (struct moment){ model,
				  &run.trace,
				  ending == LIVE ? NULL : saved,
				  run.trace.nr_calls,
				  run.trace.nr_calls,
				  NO_CALL };
	if (state_is_allowed(&moment, &state, &difference))
		strcpy(difference.text, "allowed");
	model_free(model);
	trace_free(&run.trace);
	trace_free(&other_run.trace);
	tree_free(&start);
	tree_free(&other_start);
	tree_free(&end);
	tree_free(&state);
	return difference;
}

TEST(the_trace_of_a_workload_gives_the_files_that_it_leaves)
{
	for (int number = 0; number < 300; number++) {
		struct difference difference;
		struct workload workload;

		workload_generate(&workload, &fs_language, 1, number);
		difference = judge(&workload, &workload, LIVE);
		ASSERT_STREQ(difference.text, "allowed")
		TH_LOG("%s", workload_text(&workload));
	}
}

static const char *verdict(const char *text, const char *other_text,
			   enum ending ending)
{
	struct workload workload, other;

	g_assert(!workload_parse(&workload, fs_language.types, text));
	g_assert(!workload_parse(&other, fs_language.types, other_text));
	return g_intern_string(judge(&workload, &other, ending).text);
}

/* Without a disk, "evict" does nothing. */
TEST(a_cut_may_undo_only_what_was_not_synced)
{
	static const char *const cases[][3] = {
		/* The workload, one that makes the state, and the verdict. */
		{ "truncate a 0", "evict", "allowed" },
		{ "truncate a 0; fsync d/a", "evict", "allowed" },
		{ "truncate a 0; fdatasync a", "evict",
		  "a has 9192 bytes, not 0" },
		{ "truncate a 0", "truncate a 1000",
		  "a has 1000 bytes, not 9192" },
		{ "write a 0 8192", "write a 4096 4096", "allowed" },
		{ "write a 0 8192; fsync a", "write a 0 4096",
		  "a has 72 at byte 4096, not 41" },
		{ "write-dsync a 0 1000", "evict",
		  "a has 72 at byte 0, not 41" },
		{ "write a 0 4096", "punch a 0 4096",
		  "a has 00 at byte 0, not 72" },
		{ "append d/a 8192", "append d/a 4096", "allowed" },
		{ "write a 16384 4096", "allocate a 16384 1000", "allowed" },
		{ "write a 16384 4096; fsync a", "write a 16384 1000",
		  "a has 17384 bytes, not 20480" },
		{ "write b 8192 1000; write-sync b 0 8192",
		  "evict; write b 0 8192", "allowed" },
		{ "write b 8192 1000; write-sync b 0 8192",
		  "evict; write b 0 4096", "b has 4096 bytes, not 8192" },
		{ "allocate a 16384 8192", "truncate a 16384", "allowed" },
		{ "truncate a 16384; fsync a", "evict",
		  "a has 9192 bytes, not 16384" },
		{ "chmod a 755; fdatasync a", "evict", "allowed" },
		{ "truncate a 0; syncfs; chmod a 755; append a 4096; truncate a 0; fdatasync a",
		  "truncate a 0", "allowed" },
		{ "chmod a 755; truncate a 0; fdatasync a", "truncate a 0",
		  "a has mode 100600, not 100755" },
		{ "chmod a 755; fsync a", "evict",
		  "a has mode 100600, not 100755" },
		{ "create b; fdatasync b", "evict", "allowed" },
		{ "create b; fsync a", "evict", "allowed" },
		{ "create b; fsync b", "evict", "b is missing" },
		{ "link a b; fsync a", "evict", "b is missing" },
		{ "link a b; syncfs; unlink b; fsync a", "link a b",
		  "b exists" },
		{ "rename a b; fsync b", "link a b", "a exists" },
		{ "unlink a; create a; rename a b; fsync b", "create b",
		  "allowed" },
		{ "create b; fsync .", "evict", "b is missing" },
		{ "create b; unlink d/a", "unlink d/a", "allowed" },
		{ "unlink d/a; fsync .", "evict", "allowed" },
		{ "unlink d/a; fsync d", "evict", "d/a exists" },
		{ "rename a b", "unlink a", "a is missing" },
		{ "rename a b; create a", "unlink a; create a",
		  "a has 0 bytes, not 9192" },
		{ "rename a b; rename b e; create b", "create b", "allowed" },
		{ "rename a d/a; rename d/a b", "rename a b", "allowed" },
		{ "rename a d/a; rename d/a b", "unlink a",
		  "d/a has 4096 bytes, not 9192" },
		{ "rename d/a b; fsync d", "unlink d/a", "b is missing" },
		{ "rename d/a a; unlink a; fsync d", "unlink d/a", "allowed" },
		{ "rename d/a b; fsync .", "link d/a b", "allowed" },
		{ "rename d/a b; fsync d", "link d/a b", "d/a exists" },
		{ "write a 16384 8192; msync a 8192 8192", "evict", "allowed" },
		{ "write a 4096 4096; create a; write a 0 1000; msync a 4096 4096",
		  "create a", "allowed" },
		{ "write a 4096 4096; create a; msync a 8192 4096; write a 0 1000; msync a 4096 4096",
		  "create a", "allowed" },
		{ "write a 4096 4096; create a; write a 0 8192; msync a 4096 4096",
		  "create a", "a has 0 bytes, not 8192" },
		{ "truncate a 1000; write-sync a 4096 4096",
		  "truncate a 4096; write a 4096 4096", "allowed" },
		{ "truncate a 1000; write a 4096 4096; msync a 4096 4096",
		  "truncate a 4096; write a 4096 4096", "allowed" },
		{ "truncate a 1000; write a 4096 4096; msync a 0 8192",
		  "truncate a 4096; write a 4096 4096",
		  "a has 72 at byte 1000, not 00" },
		{ "write a 0 8192; msync a 0 4096", "write a 0 4096",
		  "allowed" },
		{ "write a 0 8192; msync a 4096 4096", "write a 0 4096",
		  "a has 72 at byte 4096, not 41" },
		{ "create b; fsync .; rename b a; write a 0 1000; fsync a",
		  "create b", "a has 9192 bytes, not 1000" },
		{ "create b; link b d/b; syncfs", "create b; create d/b",
		  "d/b is not the same file as b" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_STREQ(verdict(cases[i][0], cases[i][1], CUT),
			     cases[i][2])
		TH_LOG("%s", cases[i][0]);
	}
}

TEST(a_lost_overwrite_shows_wherever_it_stands_in_a_workload)
{
	g_autoptr(GString) first = g_string_new("write a 0 4096; fsync a"),
			   last = g_string_new("write a 8192 1000; fsync a"),
			   other = g_string_new("write d/a 0 4096; fsync d/a");

	for (int ops = 2; ops <= MAX_OPS; ops++)
		for (GString **text = (GString *[]){ first, last, other, NULL };
		     *text; text++) {
			EXPECT_STRNE(verdict((*text)->str, "evict", CUT),
				     "allowed")
			TH_LOG("%s", (*text)->str);
			g_string_prepend(*text, "evict; ");
		}
}

TEST(a_write_may_be_misplaced_only_until_the_shift_is_saved)
{
	const char *unsaved = "write a 8192 1000; evict; write a 0 1000",
		   *saved = "write a 8192 1000; fsync a; write a 0 1000",
		   *misplaced = "write a 8192 1000; evict; write a 4096 1000";

	EXPECT_STREQ(verdict(unsaved, misplaced, CUT_AFTER_SHIFT), "allowed");
	EXPECT_STREQ(verdict(saved, misplaced, CUT_AFTER_SHIFT),
		     "a has 43 at byte 4096, not 72");
	EXPECT_STREQ(verdict(unsaved, misplaced, CUT),
		     "a has 43 at byte 4096, not 72");
}

#define ENTRY(number, from, until, ...)                                 \
	{                                                               \
		.index = number, .submitted = from, .completed = until, \
		__VA_ARGS__                                             \
	}
#define WRITE .op = FICKLE_OP_WRITE, .stored = 2 * DISK_UNIT
#define FLUSH .op = FICKLE_OP_FLUSH

static const struct fickle_log_entry entries[] = {
	ENTRY(0, 1, 4, WRITE),
	ENTRY(1, 2, 3, WRITE),
	ENTRY(2, 5, 7, WRITE), /* in flight as the flush begins */
	ENTRY(3, 6, 8, FLUSH),
	ENTRY(4, 9, 10, WRITE, .io = FICKLE_IO_FUA),
	ENTRY(5, 11, 12, .op = FICKLE_OP_WRITE, .error = EIO),
	ENTRY(6, 13, 14, FLUSH, .error = EIO),
	ENTRY(7, 15, 16, WRITE),
};

/* The entries that are applied, with a "t" for each part of one. */
static const char *kept(size_t cut, uint64_t keep)
{
	g_autoptr(GArray)
		ranges = cut_ranges(entries, ARRAY_SIZE(entries), cut, keep);
	g_autoptr(GString) text = g_string_new(NULL);
	const struct fickle_log_range *range = (void *)ranges->data;

	for (size_t i = 0; i < ranges->len; i++)
		g_string_append_printf(text, "%d%s", (int)range[i].index,
				       range[i].length == DISK_UNIT ? "t" : "");
	return g_intern_string(text->str);
}

TEST(a_cut_keeps_what_was_flushed_and_any_of_the_rest)
{
	bool reordered = false, torn = false;

	EXPECT_STREQ(kept(3, KEEP_NONE), "");
	EXPECT_STREQ(kept(3, KEEP_ALL), "10");
	EXPECT_STREQ(kept(6, KEEP_NONE), "104");
	EXPECT_STREQ(kept(8, KEEP_NONE), "104");
	EXPECT_STREQ(kept(8, KEEP_ALL), "10247");
	for (int seed = 2; seed < 100; seed++) {
		ASSERT_TRUE(g_regex_match_simple("^10(2t?)*4(7t?)*$",
						 kept(8, seed), 0, 0));
		reordered |= !strcmp(kept(8, seed), "1047");
		torn |= !strcmp(kept(8, seed), "102t4");
	}
	EXPECT_TRUE(reordered && torn);
}

TEST_HARNESS_MAIN
