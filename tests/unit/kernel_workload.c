// SPDX-License-Identifier: GPL-2.0-only
/* The workloads of check-kernel as data: their series, their text and their shrinking. */
#include <kselftest_harness.h>
#include "scratch.h"
#include "kernel/saved.h"
#include "kernel/search.h"
#include "util/util.h"
#include "store/store.h"

static const char *const words[] = { "x", "y", "z", NULL };

static const struct op_type types[] = {
	{ "put", { words, words }, 1, .source = "put $1 $2 $0 $HOME" },
	{ "put-slowly", { words, words }, 1, .simpler = "put" },
	{ "drop", {}, 1, .source = "drop" },
	{ "look", { words }, 1, .observes = true, .plain = true },
	{ "stare", {}, 1, .observes = true },
	{}
};

static const struct language language = { .types = types };

#define SORTS 3

TEST(the_even_workloads_are_every_list_of_one_and_then_of_two)
{
	g_autoptr(GHashTable) seen =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct workload workload;

	for (int i = 0; i < SORTS + SORTS * SORTS; i++) {
		workload_generate(&workload, &language, 1, 2ULL * i);
		ASSERT_EQ(workload.count, i < SORTS ? 2 : 3);
		ASSERT_TRUE(workload.ops[workload.count - 1].type->observes);
		ASSERT_TRUE(g_hash_table_add(
			seen,
			g_strjoin(" ", workload.ops[0].type->name,
				  i < SORTS ? "" : workload.ops[1].type->name,
				  NULL)));
	}
}

static char *generated(const struct language *of, uint64_t seed,
		       uint64_t number)
{
	struct workload workload;

	workload_generate(&workload, of, seed, number);
	return workload_text(&workload);
}

TEST(every_subject_reads_back_its_workloads_and_uses_every_operation)
{
	for (const struct subject *subject = subjects; subject->name;
	     subject++) {
		const struct op_type *all =
			subject->interpreter->language->types;
		g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
		struct workload workload;

		for (int number = 1; number < 2000; number += 2) {
			g_autofree char *text = generated(
				subject->interpreter->language, 1, number);
			g_autofree char *again = NULL;

			ASSERT_EQ(workload_parse(&workload, all, text), NULL);
			again = workload_text(&workload);
			ASSERT_STREQ(again, text);
			for (size_t i = 0; i < workload.count; i++)
				g_hash_table_add(used,
						 (void *)workload.ops[i].type);
		}
		for (; all->name; all++)
			EXPECT_TRUE(g_hash_table_contains(used, all));
	}
}

TEST(the_seed_decides_a_long_workload)
{
	g_autofree char *one = generated(&language, 1, 7);
	g_autofree char *same = generated(&language, 1, 7);
	g_autofree char *other = generated(&language, 2, 7);

	EXPECT_STREQ(one, same);
	EXPECT_STRNE(one, other);
}

TEST(wrong_text_is_refused_with_the_cause)
{
	static const char *const cases[][2] = {
		{ " ; ", "no operation" },
		{ "drop; jump", "jump: no such operation" },
		{ "put x", "put x: operand 2 must be one of x, y, z" },
		{ "put w x", "put w x: operand 1 must be one of x, y, z" },
		{ "drop x", "drop x: too many operands" },
	};
	g_autoptr(GString) many = g_string_new(NULL);
	struct workload workload;
	char *failure;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		failure = workload_parse(&workload, types, cases[i][0]);
		EXPECT_STREQ(failure ?: "", cases[i][1]);
		g_free(failure);
	}
	for (int i = 0; i <= MAX_OPS; i++)
		g_string_append(many, "drop;");
	failure = workload_parse(&workload, types, many->str);
	EXPECT_STREQ(failure ?: "", "more than 48 operations");
	g_free(failure);
}

static bool puts_z_and_then_looks(const struct workload *workload, void *unused)
{
	g_autofree char *text = workload_text(workload);

	return g_regex_match_simple("put\\S* z .*look", text, 0, 0);
}

TEST(shrinking_leaves_the_fewest_and_simplest_operations)
{
	g_autofree char *text = NULL;
	struct workload workload;

	workload_parse(
		&workload, types,
		"drop; look x; put-slowly z y; put x x; drop; look y; drop");
	workload_shrink(&workload, types, puts_z_and_then_looks, NULL);
	text = workload_text(&workload);
	EXPECT_STREQ(text, "put z y; look y");
}

TEST(the_cause_is_what_is_neither_plain_nor_the_victim)
{
	static const struct {
		const char *workload;
		size_t victim;
		const char *cause;
	} cases[] = {
		{ "drop; put x y; look x; drop", 0, "put+drop" },
		{ "drop; put x y; look x", 1, "put" },
		{ "drop; put x y; look x; drop", 1, "put+drop" },
		{ "drop; look x", 1, "drop" },
		{ "look x", 0, "" },
		{ "drop; put x y; stare", 1, "stare" },
	};
	struct workload workload;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		g_autofree char *cause = NULL;

		workload_parse(&workload, types, cases[i].workload);
		cause = workload_cause(&workload, types, cases[i].victim);
		EXPECT_STREQ(cause, cases[i].cause);
	}
	workload_parse(&workload, types, "put-slowly z z; drop");
	EXPECT_TRUE(workload_has_cause(&workload, types, "put+drop"));
	workload.count--;
	EXPECT_FALSE(workload_has_cause(&workload, types, "put+drop"));
}

TEST(a_reproducer_has_the_operands_and_the_byte)
{
	g_autoptr(GString) source = g_string_new(NULL);
	struct workload workload;

	workload_parse(&workload, types, "put y z");
	op_put_source(workload.ops, 1, source);
	EXPECT_STREQ(source->str, "put y z 0x42 $HOME\n");
}

TEST(every_reproducer_is_sound_in_its_language)
{
	static const char *const names[] = { "ext4", "epoll", "io_uring" };
	char *folder = scratch_make();

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct subject *subject = subject_find(names[i]);
		const struct interpreter *interpreter = subject->interpreter;
		g_autofree char *path =
			g_strconcat(folder, "/all", interpreter->suffix, NULL);
		g_autofree char *command = g_strconcat(
			subject->filesystem ? "bash -n " :
					      "cc -fsyntax-only -Werror ",
			path, NULL);

		for (const struct op_type *type = interpreter->language->types;
		     type->name;) {
			struct workload workload = {};
			g_autofree char *source = NULL;
			int status = -1;

			for (; type->name && workload.count < MAX_OPS; type++) {
				struct op *op = &workload.ops[workload.count++];

				op->type = type;
				for (int j = 0;
				     j < MAX_OPERANDS && type->operands[j]; j++)
					op->words[j] = *type->operands[j];
			}
			source = interpreter->source(subject, &workload);
			g_file_set_contents(path, source, -1, NULL);
			g_spawn_command_line_sync(command, NULL, NULL, &status,
						  NULL);
			EXPECT_EQ(status, 0);
		}
	}
	scratch_remove(folder);
}

static void add(struct report *report, const char *key, const char *text)
{
	const struct subject *xfs = subject_find("xfs");
	struct workload workload;

	workload_parse(&workload, xfs->interpreter->language->types, text);
	search_add_finding(report, xfs, &workload,
			   &(struct outcome){ .key = (char *)key,
					      .class = "data-loss",
					      .title = (char *)"lost" });
}

TEST(what_came_only_once_says_so_and_stays_apart)
{
	struct outcome panic = { .key = (char *)"panic",
				 .class = "crash",
				 .title = (char *)"it panics",
				 .once = true };
	struct report *report = report_new(KERNEL_TOOL);
	struct workload workload = {};

	search_add_finding(report, subject_find("xfs"), &workload, &panic);
	panic.once = false;
	search_add_finding(report, subject_find("xfs"), &workload, &panic);
	ASSERT_EQ(report->nr_findings, 2);
	EXPECT_STREQ(report->findings[0]->title,
		     "xfs: it panics, but only in one run");
	EXPECT_TRUE(report->findings[0]->inconclusive);
	EXPECT_STREQ(report->findings[1]->key, "xfs/panic");
	EXPECT_FALSE(report->findings[1]->inconclusive);
	report_free(report);
}

TEST(findings_with_a_telling_operation_in_common_join_in_the_shortest)
{
	struct report *whole = report_new(KERNEL_TOOL),
		      *part = report_new(KERNEL_TOOL);

	add(part, "wrong-name/symlink+exchange",
	    "symlink b; exchange a b; fsync .");
	add(part, "lost/symlink", "symlink b; fsync .");
	add(part, "unmountable/symlink", "symlink b; fsync .");
	add(part, "lost/rename", "rename a b; fsync .; fsync b");
	add(part, "lost/link+rename", "rename a b; link b a; fsync .");
	search_merge(whole, part);
	ASSERT_EQ(whole->nr_findings, 4);
	EXPECT_STREQ(report_find(whole, "xfs/wrong-name/symlink+exchange")->key,
		     "xfs/lost/symlink");
	report_free(whole);
}

FIXTURE(folder)
{
	char *path;
};

FIXTURE_SETUP(folder)
{
	self->path = scratch_make();
}

FIXTURE_TEARDOWN(folder)
{
	scratch_remove(self->path);
}

TEST_F(folder, like_findings_join_and_their_file_runs_them_again)
{
	g_autofree char *path =
		g_strconcat(self->path, "/xfs-one.workload", NULL);
	struct report *report = report_new(KERNEL_TOOL);
	g_auto(GStrv) given = NULL;
	auto_invocation read = {};
	g_autofree char *line = NULL;

	add(report, "one", "create a; fsync a");
	add(report, "two", "syncfs");
	add(report, "one", "create b; fsync b");
	ASSERT_EQ(report->nr_findings, 2);
	EXPECT_EQ(report->findings[0]->states, 2);
	strv_add(&given, "--seed=4");
	ASSERT_EQ(saved_write(report, given, NULL, self->path), 0);
	ASSERT_EQ(0, invocation_load(&read, path));
	line = strv_join(read.options, "|");
	EXPECT_STREQ(line, "--seed=4|--workload=create a; fsync a");
	EXPECT_STREQ(read.operands[0], "xfs");
	invocation_clear(&read);

	strv_add(&given, "--out=elsewhere");
	ASSERT_EQ(saved_write(report, given, NULL, self->path), 0);
	EXPECT_EQ(STATUS_USAGE, invocation_load(&read, path));
	g_file_set_contents(path, "[1,", -1, NULL);
	EXPECT_EQ(STATUS_USAGE, invocation_load(&read, path));
	report_free(report);
}

TEST_HARNESS_MAIN
