// SPDX-License-Identifier: GPL-2.0-only
/* Which steps of a write a sync saves: of a range, after a failure, or from a ring. */
#include <errno.h>
#include <sys/stat.h>

#include <kselftest_harness.h>
#include "check/model/syncs.h"
#include "util/util.h"

#define UNIT 4
#define WRITE(from, until, before, ...)                                 \
	{                                                               \
		CALL_WRITE, .offset = from, .length = (until) - (from), \
			    .old_size = before, __VA_ARGS__             \
	}
#define TRUNCATE(to, before)                                \
	{                                                   \
		CALL_RESIZE, .size = to, .old_size = before \
	}
#define SYNC(...)                                 \
	{                                         \
		CALL_SYNC, .file = 1, __VA_ARGS__ \
	}
#define EXPECT_SAVED(expected, ...)                                      \
	do {                                                             \
		const struct call calls[] = { __VA_ARGS__ };             \
		g_autofree char *text = saved(calls, ARRAY_SIZE(calls)); \
                                                                         \
		EXPECT_STREQ(expected, text);                            \
	} while (0)

static struct model *make_model(struct trace *trace, const struct call *calls,
				size_t count)
{
	static struct node nodes[] = { {},
				       { .mode = S_IFDIR },
				       { .mode = S_IFREG | 0644 } };
	static struct entry entry = { TREE_ROOT, 2, "f" };
	static const struct tree start = { nodes, 3, &entry, .nr_entries = 1 };

	trace_init(trace, 0);
	trace_add_file(trace, (struct trace_file){});
	for (size_t i = 0; i < count; i++) {
		struct call *call = trace_add_call(trace, &calls[i]);

		call->file = 1;
		call->path = "f";
		call->begun = call->chain ? call->begun : i;
	}
	return model_new(&start, trace, UNIT, 0);
}

/* For each step, the call that saves it; "-" for none, or "x" if it is dropped. */
static char *saved(const struct call *calls, size_t count)
{
	struct trace trace;
	struct model *model = make_model(&trace, calls, count);
	g_autoptr(GArray) all = find_saved_steps(model, &trace);
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < all->len; i++) {
		struct saved_steps steps =
			g_array_index(all, struct saved_steps, i);

		g_string_append(text, i && !steps.first ? " " : "");
		while (steps.count--)
			g_string_append_c(
				text, steps.saving.dropped_by != NO_CALL ?
					      'x' :
				      steps.saving.by == NO_CALL ?
					      '-' :
					      (char)('0' + steps.saving.by));
	}
	model_free(model);
	trace_free(&trace);
	return g_string_free(text, false);
}

TEST(a_sync_of_a_range_saves_that_range_and_the_sizes_up_to_it)
{
	EXPECT_SAVED("-1-", WRITE(0, 12, 12), SYNC(.offset = 4, .length = 4));
	EXPECT_SAVED("212", WRITE(0, 12, 12), SYNC(.offset = 4, .length = 4),
		     SYNC());
	EXPECT_SAVED("-1-11-", WRITE(0, 12, 0), SYNC(.offset = 4, .length = 4));
	EXPECT_SAVED("--", WRITE(8, 12, 8), SYNC(.length = 8));
	EXPECT_SAVED("---", WRITE(8, 12, 2), SYNC(.length = 8));
}

TEST(the_zeroes_behind_a_truncation_are_saved_as_data_is)
{
	EXPECT_SAVED("11", TRUNCATE(2, 12), SYNC());
	EXPECT_SAVED("11", TRUNCATE(2, 12), SYNC(.length = 4));
	EXPECT_SAVED("1-", TRUNCATE(6, 12), SYNC(.length = 4));
	EXPECT_SAVED("12", TRUNCATE(6, 12), SYNC(.length = 4), SYNC());
	EXPECT_SAVED("2- 222", TRUNCATE(2, 12), WRITE(4, 8, 2),
		     SYNC(.offset = 4, .length = 4));
	EXPECT_SAVED("22 ---", TRUNCATE(2, 12), WRITE(4, 8, 2),
		     SYNC(.length = 4));
	EXPECT_SAVED("2x", TRUNCATE(2, 12), SYNC(.error = EIO), SYNC());
	EXPECT_SAVED("33 33", TRUNCATE(2, 12), SYNC(.error = EIO),
		     WRITE(2, 4, 2), SYNC());
}

TEST(only_writing_again_mends_a_failed_sync)
{
	EXPECT_SAVED("xxxx", WRITE(0, 8, 0), SYNC(.error = EIO), SYNC());
	EXPECT_SAVED("3333 33", WRITE(0, 8, 0), SYNC(.error = EIO),
		     WRITE(0, 8, 8), SYNC());
	EXPECT_SAVED("3x3x 3", WRITE(0, 8, 0), SYNC(.error = EIO),
		     WRITE(0, 4, 8), SYNC());
	EXPECT_SAVED("xxxx --", WRITE(0, 8, 0), SYNC(.error = EIO),
		     WRITE(0, 8, 8));
	EXPECT_SAVED("22 2", WRITE(0, 4, 0), SYNC(.error = EIO),
		     WRITE(0, 4, 4, .flags = CALL_DURABLE));
}

TEST(an_error_that_is_reported_again_drops_nothing_more)
{
	EXPECT_SAVED("x 4", WRITE(0, 4, 8), SYNC(.error = EIO), WRITE(4, 8, 8),
		     SYNC(.error = EIO, .flags = CALL_OLD_ERROR), SYNC());
}

TEST(a_request_is_covered_if_it_is_seen_linked_or_drained)
{
	EXPECT_SAVED("-", WRITE(0, 4, 8, .chain = 1, .known = 2),
		     SYNC(.chain = 2, .begun = 1));
	EXPECT_SAVED("1", WRITE(0, 4, 8, .chain = 1, .known = 1),
		     SYNC(.chain = 2, .begun = 1));
	EXPECT_SAVED("- 2", WRITE(0, 4, 8, .chain = 1, .known = 3),
		     WRITE(4, 8, 8, .chain = 2, .known = 3), SYNC(.chain = 2));
	EXPECT_SAVED("1", WRITE(0, 4, 8, .chain = 1, .known = 2),
		     SYNC(.chain = 2, .drained = 2));
}

TEST(o_sync_saves_the_mode_and_o_dsync_does_not)
{
	EXPECT_SAVED("1 1", { CALL_ATTRIBUTES, .mode = 0600 },
		     WRITE(0, 4, 4, .flags = CALL_DURABLE));
	EXPECT_SAVED("- 1", { CALL_ATTRIBUTES, .mode = 0600 },
		     WRITE(0, 4, 4, .flags = CALL_DURABLE | CALL_DATA_ONLY));
}

TEST(a_size_is_not_saved_without_the_mode_before_it)
{
	const struct call calls[] = { { CALL_ATTRIBUTES, .mode = 0600 },
				      WRITE(0, 4, 0) };
	const struct lost_steps lost[] = { { 0, 0, 1 }, { 1, 1, 1 } };
	struct trace trace;
	struct model *model = make_model(&trace, calls, 2);

	for (size_t count = 1; count <= 2; count++) {
		struct tree tree;

		model_build(model, SIZE_MAX, lost, count, &tree);
		EXPECT_EQ(count == 1 ? 0600U : 0644U,
			  tree.nodes[2].mode & 0777);
		tree_free(&tree);
	}
	model_free(model);
	trace_free(&trace);
}

TEST_HARNESS_MAIN
