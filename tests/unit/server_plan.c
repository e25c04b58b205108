// SPDX-License-Identifier: GPL-2.0-only
/* Which disturbances an undisturbed exchange gives. */
#include <kselftest_harness.h>

#include "loop/server/plan.h"

/* An accept, a request of @size bytes, and an answer of 10. */
static char *plan_for(const char *name, int64_t size, uint32_t io, size_t limit)
{
	const struct fickle_event events[] = {
		{ .op = FICKLE_OP_ACCEPT, .io = io, .connection = 1 },
		{ .op = FICKLE_OP_READ,
		  .io = io,
		  .connection = 1,
		  .result = size },
		{ .op = FICKLE_OP_WRITE,
		  .io = io,
		  .connection = 1,
		  .result = 10 },
	};
	g_autoptr(GArray) calls = g_array_new(false, false, sizeof(*events));
	const struct loop_case *what = server_cases;
	g_autoptr(GArray) plan = NULL;

	g_array_append_vals(calls, events, G_N_ELEMENTS(events));
	while (strcmp(what->name, name) != 0)
		what++;
	plan = plan_case(what, calls, 1, limit);
	return plan_format(plan);
}

#define EXPECT_PLAN(text, ...)                                \
	do {                                                  \
		g_autofree char *got = plan_for(__VA_ARGS__); \
                                                              \
		EXPECT_STREQ(text, got);                      \
	} while (0)

TEST(reads_are_cut_at_every_byte_as_far_as_the_limit_allows)
{
	EXPECT_PLAN("short:read:1:1,short:read:1:2,short:read:1:3",
		    "short-reads", 4, 0, 200);
	EXPECT_PLAN(
		"short:read:1:1,short:read:1:2,short:read:1:50,short:read:1:99",
		"short-reads", 100, 0, 4);
}

TEST(blocking_calls_get_only_what_is_legal)
{
	EXPECT_PLAN("short:write:1:1,short:write:1:5,short:write:1:9",
		    "short-writes", 4, FICKLE_IO_NOWAIT, 200);
	EXPECT_PLAN("", "short-writes", 4, 0, 200);
	EXPECT_PLAN("", "eagain", 4, FICKLE_IO_INTERRUPTIBLE, 200);
	EXPECT_PLAN("", "eintr", 4, 0, 200);
	EXPECT_PLAN(
		"eintr:accept:1:0,eintr:read:1:0,eintr:write:1:0,signal-short:write:1:5",
		"eintr", 4, FICKLE_IO_INTERRUPTIBLE, 200);
}

TEST(a_reset_comes_before_and_within_each_call)
{
	EXPECT_PLAN(
		"reset:accept:1:0,reset:read:1:0,reset:read:1:2,reset:write:1:0,reset:write:1:5",
		"reset", 4, 0, 1);
}

TEST(a_plan_reads_back_and_damage_is_refused)
{
	static const char *const damaged[] = { "",
					       "short:read:1:0",
					       "short:read:0:1",
					       "long:read:1:1",
					       "short:poll:1:1",
					       "short:read:1",
					       "short:read:1:1," };
	g_autofree char *text = plan_for("mix-1", 100, FICKLE_IO_NOWAIT, 200);
	g_autoptr(GArray) plan = plan_parse(text);
	g_autofree char *again = plan_format(plan);

	EXPECT_STREQ(text, again);
	for (size_t i = 0; i < G_N_ELEMENTS(damaged); i++)
		EXPECT_EQ(NULL, plan_parse(damaged[i]));
}

TEST_HARNESS_MAIN
