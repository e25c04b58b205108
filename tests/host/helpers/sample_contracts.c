// SPDX-License-Identifier: GPL-2.0-only
/* Contracts, sound and unsound, that do as $SAMPLE says. */
#include <signal.h>
#include <sys/reboot.h>
#include <sys/utsname.h>

#include "contract.h"
#include "module.h"

/* "broken-WORD" means WORD, but only while premises are broken. */
static bool told(const char *word)
{
	static const char prefix[] = "broken-";
	const char *sample = getenv("SAMPLE") ?: "";

	if (!strncmp(sample, prefix, strlen(prefix)))
		sample += PREMISE(0, strlen(prefix));
	/* "WORD:FILE" means WORD for as long as FILE can be removed: once. */
	if (!strncmp(sample, word, strlen(word)) && sample[strlen(word)] == ':')
		return !unlink(sample + strlen(word) + 1);
	return !strcmp(sample, word);
}

TEST(promise)
{
	PROMISE("sample(7)");
	REQUIRE(!told("skip"), "no such feature");
	/* ASan would catch it, and exit as a failed test does. */
	signal(SIGSEGV, SIG_DFL);
	if (told("crash"))
		raise(SIGSEGV);
	if (told("abort"))
		abort();
	if (told("exit"))
		exit(EXIT_FAILURE);
	if (told("kill-harness")) {
		kill(getppid(), SIGKILL);
		_exit(1);
	}
	if (told("power-off") && getenv("FICKLE_VM"))
		reboot(RB_POWER_OFF);
	ASSERT_FALSE(told("bad-promise-set-up"));
	EXPECT_FALSE(PREMISE(told("break"), !told("vacuous")));
	REQUIRE(!told("break"), "a skip must not hide the failure");
	EXPECT_FALSE(told("slip"));
	EXPECT_FALSE(told("break-and-stop"));
	ASSERT_FALSE(told("break-and-stop"));
}

TEST(observation)
{
	if (told("undeclared"))
		return;
	OBSERVATION();
	ASSERT_FALSE(told("bad-set-up"));
	if (told("panic") && getenv("FICKLE_VM"))
		knob_set("/proc/sysrq-trigger", "c");
	/* The harness can no longer end it, as if it were stuck in the kernel. */
	if (told("hang") && getenv("FICKLE_VM"))
		kill(getppid(), SIGSTOP);
	if (told("unstable"))
		OBSERVE("pid", "%d", getpid());
	if (told("unfinished-line")) {
		fputs("working...", stderr);
		OBSERVE("extra", "1");
	}
	if (told("waver"))
		OBSERVE("waver", "1");
	if (told("twice"))
		OBSERVE("page", "again");
	if (!told("silent"))
		OBSERVE("page", "%s",
			PREMISE(told("change") ? "<old> *" : "new", "broken"));
}

FIXTURE(a_fixture_with_a_very_long_name){};

FIXTURE_VARIANT(a_fixture_with_a_very_long_name){};

FIXTURE_VARIANT_ADD(a_fixture_with_a_very_long_name, one){};
FIXTURE_VARIANT_ADD(a_fixture_with_a_very_long_name,
		    and_a_variant_that_overflows_too){};

FIXTURE_SETUP(a_fixture_with_a_very_long_name)
{
}

FIXTURE_TEARDOWN(a_fixture_with_a_very_long_name)
{
}

TEST_F(a_fixture_with_a_very_long_name, series)
{
	struct utsname system;

	OBSERVATION();
	ASSERT_EQ(0, PREMISE(uname(&system), -1));
	OBSERVE_BOOL("is_6_1", getenv("FICKLE_VM") &&
				       !strncmp(system.release, "6.1.", 4));
}

TEST_HARNESS_MAIN
