// SPDX-License-Identifier: GPL-2.0-only
/* The planner of crash states, against the fault model worked out by brute force. */
#include <errno.h>
#include <stdlib.h>

#include <kselftest_harness.h>
#include "check/plan/shapes.h"
#include "made_history.h"
#include "util/prng.h"

#define UNITS 4
#define SEEDS 3000
/* A disk is a number with a digit for each unit: the entry it holds, plus 1. */
#define DIGIT_BITS 8
#define DIGIT ((1U << DIGIT_BITS) - 1)

static const struct span whole;

static void randomise(struct fickle_log_entry *entry, struct prng *prng)
{
	uint64_t first = prng_below(prng, UNITS);

	entry->error = prng_below(prng, 6) ? 0 : EIO;
	if (entry->op != FICKLE_OP_WRITE)
		return;
	entry->offset = first * BLOCK;
	entry->length = (1 + prng_below(prng, UNITS - first)) * BLOCK;
	entry->stored =
		entry->error ? prng_below(prng, entry->length / BLOCK) * BLOCK :
			       entry->length;
	entry->io = prng_below(prng, 4) ? 0 : FICKLE_IO_FUA;
	entry->io |= prng_below(prng, 3) ? 0 : FICKLE_IO_META;
}

/* Requests overlap in time, and complete in any order. Returns the last tick. */
static uint64_t random_log(struct history *history, uint64_t seed,
			   size_t length)
{
	struct prng prng = { seed };
	size_t flying[3], nr_flying = 0;
	uint64_t clock = 0;

	*history = (struct history){};
	while (history->nr_entries < length || nr_flying) {
		uint64_t roll = prng_below(&prng, 10);

		if (nr_flying &&
		    (nr_flying == ARRAY_SIZE(flying) ||
		     history->nr_entries == length || prng_below(&prng, 3))) {
			size_t which = prng_below(&prng, nr_flying);

			history->entries[flying[which]].completed = ++clock;
			flying[which] = flying[--nr_flying];
			continue;
		}
		if (roll < 2) {
			made_output(history, roll ? "line\n" : "part");
		} else {
			flying[nr_flying++] = history->nr_entries;
			randomise(made_request(history,
					       roll < 5 ? FICKLE_OP_FLUSH :
							  FICKLE_OP_WRITE),
				  &prng);
		}
		history->entries[history->nr_entries - 1].submitted = ++clock;
	}
	history_index(history);
	return clock;
}

static bool covers(const struct fickle_log_entry *entry, unsigned int unit)
{
	return entry->op == FICKLE_OP_WRITE && entry->offset <= unit * BLOCK &&
	       unit * BLOCK < entry->offset + entry->stored;
}

static bool model_durable(const struct history *history,
			  const struct fickle_log_entry *write, uint64_t time)
{
	if ((write->io & FICKLE_IO_FUA) && !write->error &&
	    write->completed < time)
		return true;
	for (size_t i = 0; i < history->nr_entries; i++) {
		const struct fickle_log_entry *flush = &history->entries[i];

		if (flush->op == FICKLE_OP_FLUSH && !flush->error &&
		    flush->submitted > write->completed &&
		    flush->completed < time)
			return true;
	}
	return false;
}

/* A unit holds its last durable content, or any written to it since. */
static bool model_allows(const struct history *history, uint64_t time,
			 unsigned int unit, unsigned int digit)
{
	const struct fickle_log_entry *held =
		digit ? &history->entries[digit - 1] : NULL;

	if (held && (!covers(held, unit) || held->submitted >= time))
		return false;
	for (size_t i = 0; i < history->nr_entries; i++) {
		const struct fickle_log_entry *other = &history->entries[i];

		if (covers(other, unit) &&
		    model_durable(history, other, time) &&
		    (!held || other->completed > held->completed))
			return false;
	}
	return true;
}

static bool model_allows_disk(const struct history *history, uint64_t time,
			      uint32_t disk)
{
	for (unsigned int unit = 0; unit < UNITS; unit++)
		if (!model_allows(history, time, unit,
				  disk >> unit * DIGIT_BITS & DIGIT))
			return false;
	return true;
}

static size_t model_acks(const struct history *history, uint64_t time)
{
	size_t acks = 0;

	for (size_t i = 0; i < history->nr_acks; i++)
		acks += history->entries[history->acks[i].position].submitted <
			time;
	return acks;
}

static uint32_t apply(uint32_t disk, struct fickle_log_range range)
{
	for (uint64_t at = range.offset; at < range.offset + range.length;
	     at += BLOCK) {
		unsigned int shift = at / BLOCK * DIGIT_BITS;

		disk = (disk & ~(DIGIT << shift)) | (range.index + 1) << shift;
	}
	return disk;
}

static uint32_t build(const struct crash_plan *plan,
		      const struct crash_state *state)
{
	size_t count;
	struct fickle_log_range *ranges = state_ranges(plan, state, &count);
	uint32_t disk = 0;

	for (size_t i = 0; i < plan->cuts[state->cut].settled; i++)
		disk = apply(disk,
			     write_range(plan, i, 0, plan->writes[i].units));
	for (size_t i = 0; i < count; i++)
		disk = apply(disk, ranges[i]);
	free(ranges);
	return disk;
}

struct planned {
	struct crash_plan plan;
	struct outcome {
		uint32_t disk;
		size_t cut, acks;
		uint64_t time, signature;
	} * states;
	size_t count;
};

static void plan_all(struct planned *planned, const struct history *history,
		     const struct span *span, uint64_t seed)
{
	const struct crash_plan *plan = &planned->plan;
	struct state_source source;
	struct crash_state state;

	*planned = (struct planned){};
	crash_plan_init(&planned->plan, history, BLOCK, span);
	state_source_init(&source, plan, seed);
	while (state_source_next(&source, &state)) {
		*ARRAY_PUSH(&planned->states, &planned->count) =
			(struct outcome){ build(plan, &state), state.cut,
					  plan->cuts[state.cut].acks,
					  plan->cuts[state.cut].time,
					  state_signature(plan, &state) };
		state_free(&state);
	}
	state_source_free(&source);
}

static void free_all(struct planned *planned, struct history *history)
{
	crash_plan_free(&planned->plan);
	free(planned->states);
	history_free(history);
}

TEST(every_planned_state_is_allowed_with_its_acknowledgements)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct planned planned;
		struct history history;

		random_log(&history, seed, 1 + seed % 24);
		plan_all(&planned, &history, &whole, seed);
		ASSERT_GT(planned.count, 0);
		for (size_t i = 0; i < planned.count; i++) {
			const struct outcome *state = &planned.states[i];

			ASSERT_TRUE(model_allows_disk(&history, state->time,
						      state->disk))
			TH_LOG("seed %ju", (uintmax_t)seed);
			ASSERT_EQ(model_acks(&history, state->time),
				  state->acks);
		}
		free_all(&planned, &history);
	}
}

static bool is_planned(const struct planned *planned, uint32_t disk,
		       size_t acks)
{
	for (size_t i = 0; i < planned->count; i++)
		if (planned->states[i].disk == disk &&
		    planned->states[i].acks >= acks)
			return true;
	return false;
}

/* Counts the allowed disks that start as @disk; -1 if one is not planned. */
static long count_planned(const struct planned *planned, uint64_t time,
			  unsigned int unit, uint32_t disk)
{
	const struct history *history = planned->plan.history;
	long total = 0;

	if (unit == UNITS)
		return is_planned(planned, disk, model_acks(history, time)) ?
			       1 :
			       -1;
	for (unsigned int digit = 0; digit <= history->nr_entries; digit++) {
		long count;

		if (!model_allows(history, time, unit, digit))
			continue;
		count = count_planned(planned, time, unit + 1,
				      disk | digit << unit * DIGIT_BITS);
		if (count < 0)
			return count;
		total += count;
	}
	return total;
}

TEST(every_state_that_a_short_log_allows_is_planned_with_the_most_acknowledgements)
{
	long compared = 0;

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct planned planned;
		struct history history;
		uint64_t end = random_log(&history, seed, 1 + seed % 9);
		bool is_short = true;

		plan_all(&planned, &history, &whole, seed);
		for (size_t i = 0; i < planned.plan.nr_cuts; i++)
			is_short &= planned.plan.cuts[i].pending.units <=
				    EXHAUSTIVE_UNITS;
		for (uint64_t time = 1; is_short && time <= end + 1; time++) {
			long count = count_planned(&planned, time, 0, 0);

			ASSERT_GT(count, 0)
			TH_LOG("seed %ju", (uintmax_t)seed);
			compared += count;
		}
		free_all(&planned, &history);
	}
	ASSERT_GT(compared, 20 * SEEDS);
}

TEST(states_with_one_signature_have_one_disk_and_one_cut)
{
	for (uint64_t seed = 0; seed < SEEDS / 10; seed++) {
		struct planned planned;
		struct history history;

		random_log(&history, seed, 16);
		plan_all(&planned, &history, &whole, seed);
		for (size_t i = 0; i < planned.count; i++) {
			for (size_t j = 0; j < i; j++) {
				if (planned.states[i].signature !=
				    planned.states[j].signature)
					continue;
				ASSERT_EQ(planned.states[i].disk,
					  planned.states[j].disk);
				ASSERT_EQ(planned.states[i].cut,
					  planned.states[j].cut);
			}
		}
		free_all(&planned, &history);
	}
}

TEST(aimed_cuts_lie_between_the_two_lines_and_are_allowed)
{
	const struct span span = { .from_line = 1, .until_line = 2 };
	size_t aimed = 0;

	for (uint64_t seed = 0; seed < SEEDS / 3; seed++) {
		struct planned planned;
		struct history history;

		random_log(&history, seed, 24);
		if (history.nr_acks < 2) {
			history_free(&history);
			continue;
		}
		plan_all(&planned, &history, &span, seed);
		for (size_t i = 0; i < planned.count; i++) {
			ASSERT_EQ(1, planned.states[i].acks);
			ASSERT_TRUE(model_allows_disk(&history,
						      planned.states[i].time,
						      planned.states[i].disk));
		}
		aimed += planned.count;
		free_all(&planned, &history);
	}
	ASSERT_GT(aimed, SEEDS);
}

/* Its logged data is the whole unit as it completed, with what came later. */
TEST(a_write_of_part_of_a_unit_is_not_seen_while_it_is_in_flight)
{
	struct history history = {};
	struct crash_plan plan;

	made_write(&history, 0, 0, 1);
	made_write(&history, 0, 1, 1)->stored = FICKLE_SECTOR_SIZE;
	made_request(&history, FICKLE_OP_FLUSH);
	history.entries[1].completed = 100;
	history_index(&history);
	crash_plan_init(&plan, &history, BLOCK, &whole);
	ASSERT_EQ(2, plan.nr_cuts);
	EXPECT_EQ(1, plan.cuts[0].pending.units);
	EXPECT_EQ(1, plan.cuts[1].pending.units);
	crash_plan_free(&plan);
	history_free(&history);
}

TEST(a_few_states_already_sample_all_of_a_long_run)
{
	struct history history = {};
	struct state_source source;
	struct crash_state state;
	struct crash_plan plan;
	unsigned int tenths = 0;

	for (int i = 0; i < 50000; i++) {
		made_write(&history, 1, i, 2);
		made_request(&history, FICKLE_OP_FLUSH);
		made_output(&history, "line\n");
	}
	history_index(&history);
	crash_plan_init(&plan, &history, BLOCK, &whole);
	state_source_init(&source, &plan, 1);
	for (int i = 0; i < 31; i++) {
		ASSERT_TRUE(state_source_next(&source, &state));
		if (!i)
			EXPECT_EQ(NEVER, plan.cuts[state.cut].time);
		tenths |= 1U << state.cut * 10 / plan.nr_cuts;
		state_free(&state);
	}
	EXPECT_EQ(0x3ff, tenths);
	state_source_free(&source);
	crash_plan_free(&plan);
	history_free(&history);
}

static enum shrink_answer needs_3_and_40(void *tests,
					 const struct crash_state *state)
{
	if (!(*(int *)tests)--)
		return SHRINK_STOP;
	return state_lost_units(state, 3) && state_lost_units(state, 40) ?
		       SHRINK_FAILS :
		       SHRINK_PASSES;
}

TEST(shrinking_keeps_only_the_losses_that_matter)
{
	struct crash_state state = {};
	int tests = 4;

	for (size_t write = 0; write < 64; write++)
		state_lose(&state, write, 0, 1);
	EXPECT_FALSE(state_shrink(&state, needs_3_and_40, &tests));
	EXPECT_GT(state.nr_losses, 2);
	tests = 40;
	EXPECT_TRUE(state_shrink(&state, needs_3_and_40, &tests));
	ASSERT_EQ(2, state.nr_losses);
	EXPECT_EQ(3, state.losses[0].write);
	EXPECT_EQ(40, state.losses[1].write);
	state_free(&state);
}

TEST_HARNESS_MAIN
