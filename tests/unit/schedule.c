// SPDX-License-Identifier: GPL-2.0-only
/* The order in which a check spends its time. */
#include "check/plan/schedule.h"

#include "kselftest_harness.h"
#include "util/macros.h"
#include "util/prng.h"

static const struct deadlines endless = { UINT64_MAX, UINT64_MAX };

#define PICK(offers, deadlines, now) \
	schedule_pick(offers, ARRAY_SIZE(offers), deadlines, now)

TEST(earlier_findings_come_first_and_then_the_first_round)
{
	struct offer offers[] = {
		{ STAGE_REST, .weight = 9 },
		{ STAGE_FIRST_ROUND, .owed = true, .spent = 50, .weight = 1 },
		{ STAGE_AGAIN, .needs_run = true, .spent = 99, .weight = 1 },
	};

	for (size_t count = ARRAY_SIZE(offers); count; count--)
		EXPECT_EQ(&offers[count - 1],
			  schedule_pick(offers, count, &endless, 0));
}

TEST(in_the_first_round_no_run_is_made_while_a_cut_waits)
{
	struct offer offers[] = {
		{ STAGE_FIRST_ROUND, .needs_run = true, .weight = 10 },
		{ STAGE_FIRST_ROUND, .spent = 1000, .weight = 1 },
	};

	EXPECT_EQ(&offers[1], PICK(offers, &endless, 0));
}

TEST(nothing_is_begun_that_cannot_end_in_time)
{
	const struct deadlines deadlines = { 100, 100 };
	struct offer offers[] = {
		{ STAGE_FIRST_ROUND, .owed = true, .cost = 60, .weight = 1 },
		{ STAGE_REST, .cost = 10, .weight = 1 },
	};

	EXPECT_EQ(&offers[0], PICK(offers, &deadlines, 39));
	EXPECT_EQ(&offers[1], PICK(offers, &deadlines, 40));
	EXPECT_EQ(NULL, PICK(offers, &deadlines, 90));
}

TEST(only_what_a_pass_depends_on_outlasts_the_share)
{
	const struct deadlines deadlines = { 100, UINT64_MAX };
	struct offer offers[] = {
		{ STAGE_AGAIN, .weight = 1 },
		{ STAGE_FIRST_ROUND, .weight = 1 },
		{ STAGE_FIRST_ROUND, .owed = true, .cost = 5000, .weight = 1 },
	};

	EXPECT_EQ(&offers[2], PICK(offers, &deadlines, 100));
	EXPECT_EQ(NULL, schedule_pick(offers, 2, &deadlines, 100));
}

TEST(the_rest_is_shared_by_weight_whatever_an_item_costs)
{
	for (uint64_t seed = 1; seed <= 50; seed++) {
		const struct deadlines deadlines = { 100000, 100000 };
		uint64_t now = 0, weights = 0;
		struct prng prng = { seed };
		const struct offer *pick;
		struct offer offers[5];

		for (size_t i = 0; i < ARRAY_SIZE(offers); i++) {
			offers[i] = (struct offer){
				STAGE_REST,
				.needs_run = prng_below(&prng, 2),
				.cost = 1 + prng_below(&prng, 500),
				.weight = 1 + prng_below(&prng, 10),
			};
			weights += offers[i].weight;
		}
		while ((pick = PICK(offers, &deadlines, now))) {
			offers[pick - offers].spent += pick->cost;
			now += pick->cost;
		}
		ASSERT_LT(now, deadlines.share);
		for (size_t i = 0; i < ARRAY_SIZE(offers); i++)
			EXPECT_GT(offers[i].spent + 2500,
				  now * offers[i].weight / weights);
	}
}

TEST_HARNESS_MAIN
