// SPDX-License-Identifier: GPL-2.0-only
/* Sizes, durations, counts, errnos and probabilities, as people type them. */
#include "util/units.h"

#include <errno.h>

#include <kselftest_harness.h>
#include "util/clock.h"
#include "util/macros.h"
#include "util/prng.h"

static const struct {
	const char *(*parse)(const char *text, uint64_t *value);
	const char *text;
	uint64_t value;
	const char *cause;
} samples[] = {
	{ parse_size, "0", .value = 0 },
	{ parse_size, "010", .value = 10 },
	{ parse_size, "4k", .value = 4096 },
	{ parse_size, "4KiB", .value = 4096 },
	{ parse_size, " 4 kB\r\n", .value = 4096 },
	{ parse_size, "0x1000", .value = 4096 },
	{ parse_size, "1.5G", .value = 3 * GIB / 2 },
	{ parse_size, ".5k", .value = 512 },
	{ parse_size, "18446744073709551615", .value = UINT64_MAX },
	{ parse_size, "18446744073709551616", .cause = "too large" },
	{ parse_size, "16384p", .cause = "too large" },
	{ parse_size, "", .cause = "not a size" },
	{ parse_size, "k", .cause = "not a size" },
	{ parse_size, "1,5k", .cause = "not a size" },
	{ parse_size, "4k4", .cause = "not a size" },
	{ parse_size, "4 4", .cause = "not a size" },
	{ parse_size, "4q", .cause = "unknown unit" },
	{ parse_size, "-1", .cause = "negative" },
	{ parse_size, "1.1", .cause = "whole number of bytes" },
	{ parse_duration, "90", .value = 90 * NSEC_PER_SEC },
	{ parse_duration, "1m30s", .value = 90 * NSEC_PER_SEC },
	{ parse_duration, "1.5 min", .value = 90 * NSEC_PER_SEC },
	{ parse_duration, "0.1s", .value = 100 * NSEC_PER_MSEC },
	{ parse_duration, "250US", .value = 250 * NSEC_PER_USEC },
	{ parse_duration, "1m30", .cause = "not a duration" },
	{ parse_duration, "0.5ns", .cause = "finer" },
	{ parse_duration, "5d", .cause = "unknown unit" },
	{ parse_duration, "9999999h", .cause = "too large" },
	{ parse_count, "12\r", .value = 12 },
	{ parse_count, "1.0", .cause = "not a whole number" },
	{ parse_count, "0x", .cause = "not a whole number" },
	{ parse_count, "-3", .cause = "negative" },
	{ parse_count, "99999999999999999999", .cause = "too large" },
};

TEST(numbers_parse_or_name_the_cause)
{
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		uint64_t value = 77;
		const char *cause = samples[i].parse(samples[i].text, &value);
		bool right = !cause && value == samples[i].value;

		if (samples[i].cause)
			right = cause && strstr(cause, samples[i].cause) &&
				value == 77;
		EXPECT_TRUE(right)
		TH_LOG("'%s': %s", samples[i].text, cause ?: "accepted");
	}
}

TEST(exact_forms_parse_back)
{
	struct prng prng = { 1 };

	for (int i = 0; i < 10000; i++) {
		uint64_t value = prng_next(&prng) >> prng_below(&prng, 64),
			 back;

		value *= i % 2 ? 1ULL << prng_below(&prng, 50) : NSEC_PER_MSEC;
		ASSERT_EQ(NULL,
			  parse_size(format_exact_size(value).text, &back));
		ASSERT_EQ(value, back);
		ASSERT_EQ(NULL,
			  parse_duration(format_exact_duration(value).text,
					 &back));
		ASSERT_EQ(value, back);
	}
}

TEST(rounded_forms_use_the_largest_unit)
{
	struct formatted size = format_size(1536 * KIB);
	struct formatted time = format_duration(250 * NSEC_PER_MSEC + 1);

	EXPECT_STREQ("1.5 MiB", size.text);
	EXPECT_STREQ("250 ms", time.text);
}

TEST(errnos_parse_by_name_or_number)
{
	static const char *const good[] = { "eio",  "EIO", "5",
					    "-EIO", "-5",  "Eio\r" };
	static const char *const bad[] = { "",	   "0",	    "4096",
					   "EIOO", "EIO x", "--5" };
	int value = 0;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++, value = 0) {
		EXPECT_EQ(NULL, parse_errno(good[i], &value));
		EXPECT_EQ(EIO, value);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_NE(NULL, parse_errno(bad[i], &value));
	EXPECT_EQ(NULL, parse_errno("ewouldblock", &value));
	EXPECT_EQ(EAGAIN, value);
}

TEST(probabilities_lie_between_zero_and_one)
{
	static const char *const good[] = { "0.25", "25%", "1/4", ".25 " };
	static const char *const bad[] = { "",	  "2",	"-1",	"nan", "1/0",
					   "0/0", "1/", "101%", "half" };
	double value = 0;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++, value = 0) {
		EXPECT_EQ(NULL, parse_probability(good[i], &value));
		EXPECT_TRUE(value == 0.25);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_NE(NULL, parse_probability(bad[i], &value));
}

TEST_HARNESS_MAIN
