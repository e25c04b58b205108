// SPDX-License-Identifier: GPL-2.0-only
/* Verdicts, baselines, merging, and what the report's formats let through. */
#include "report/report.h"

#include <pty.h>

#include <kselftest_harness.h>
#include "report/progress.h"
#include "scratch.h"
#include "util/prng.h"

#define SAMPLE "tests/fixtures/report-1.json"
#define HOSTILE "<script>\"'&]]>\033[2J\r\xff\xc2\x9b%n\nPASS: forged"

typedef void writer(const struct report *report, FILE *out);

static void write_text(const struct report *report, FILE *out)
{
	report_write_text(report, HOSTILE, out);
}

/* Valid until the next call. */
static const char *render(const struct report *report, writer *write)
{
	static char *text;
	size_t size;
	FILE *out;

	free(text);
	out = xmemstream(&text, &size);
	write(report, out);
	xmemstream_close(out);
	return text;
}

static size_t occurrences(const char *text, const char *word)
{
	size_t count = 0;

	for (; (text = strstr(text, word)); text++)
		count++;
	return count;
}

static struct finding *add(struct report *report, const char *key)
{
	return report_add_finding(report, key, "data-loss", "lost %s", key);
}

static struct report *hostile_report(void)
{
	struct report *report = report_new(HOSTILE);
	struct finding *finding =
		report_add_finding(report, HOSTILE, HOSTILE, "%s", HOSTILE);
	char **texts[] = {
		&report->version,    &report->subject,
		&report->kernel,     &report->unit,
		&finding->case_name, &finding->fault,
		&finding->diagnosis, &finding->fix,
		&finding->replay,    &report_case(report, HOSTILE)->detail,
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		free(*texts[i]);
		*texts[i] = xstrdup(HOSTILE);
	}
	report_skip(report, 1, "%s", HOSTILE);
	report_warn(report, "%s", HOSTILE);
	report_note(report, "%s", HOSTILE);
	report_out_of_model(report, "%s", HOSTILE);
	report_inconclusive(report, "%s", HOSTILE);
	finding_add_file(finding, HOSTILE, 0, REPORT_UNKNOWN, HOSTILE);
	finding_add_acks(finding, HOSTILE, sizeof(HOSTILE));
	finding_add_output(finding, HOSTILE, HOSTILE, sizeof(HOSTILE));
	finding_add_event(finding, EVENT_WRITE, FATE_LOST, "%s", HOSTILE);
	json_set_text(finding->extra, HOSTILE, HOSTILE);
	add(report, HOSTILE "2");
	return report;
}

FIXTURE(reports)
{
	struct report *report;
	char *folder, *path;
};

FIXTURE_SETUP(reports)
{
	self->report = report_new("check");
	self->report->tried = 1;
	self->folder = scratch_make();
	self->path = xasprintf("%s/report.json", self->folder);
}

FIXTURE_TEARDOWN(reports)
{
	report_free(self->report);
	scratch_remove(self->folder);
	free(self->path);
}

TEST(hostile_text_stays_text_in_every_format)
{
	writer *const writers[] = { write_text, report_write_json,
				    report_write_junit, report_write_html };
	struct report *report = hostile_report();

	for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
		const char *text = render(report, writers[i]);

		EXPECT_NE(NULL, strstr(text, "x1b[2J"));
		EXPECT_EQ(NULL, strpbrk(text, "\033\r\xff\x9b"));
	}
	EXPECT_EQ(NULL, strstr(render(report, write_text), "\nPASS"));
	for (size_t i = 2; i < ARRAY_SIZE(writers); i++) {
		const char *text = render(report, writers[i]);

		EXPECT_EQ(NULL, strstr(text, "<script"));
		EXPECT_EQ(occurrences(text, "x1b[2J"),
			  occurrences(text, "&#60;script&#62;&#34;&#39;"));
		EXPECT_EQ(occurrences(text, "x1b[2J"),
			  occurrences(text, "&#39;&#38;]]&#62;"));
	}
	report_free(report);
}

TEST_F(reports, a_hostile_key_still_matches_its_own_baseline)
{
	struct report *report = hostile_report(), *back;
	char *first = xstrdup(render(report, report_write_json));

	ASSERT_EQ(0, report_save(report, self->folder));
	back = report_load(self->folder, NULL);
	ASSERT_NE(NULL, back);
	EXPECT_EQ(strlen(first), strlen(render(back, report_write_json)));
	report_apply_baseline(report, back);
	EXPECT_TRUE(report->findings[0]->accepted);
	EXPECT_TRUE(report->findings[1]->accepted);
	report_free(back);
	report_free(report);
	free(first);
}

/* Whether everything in @old is still in @new, which may have gained members. */
static bool still_there(struct json_object *old, struct json_object *new)
{
	struct json_object_iter member;

	if (json_object_get_type(old) != json_object_get_type(new))
		return false;
	if (json_object_is_type(old, json_type_array)) {
		for (size_t i = 0; i < json_object_array_length(old); i++)
			if (!still_there(json_object_array_get_idx(old, i),
					 json_object_array_get_idx(new, i)))
				return false;
		return true;
	}
	if (!json_object_is_type(old, json_type_object))
		return json_object_equal(old, new);
	json_object_object_foreachC(
		old,
		member) if (!still_there(member.val,
					 json_object_object_get(
						 new,
						 member.key))) return false;
	return true;
}

TEST(the_sample_of_format_1_is_read_and_written_whole)
{
	struct report *report = report_load(SAMPLE, "check");
	struct json_object *old = json_object_from_file(SAMPLE), *new;

	ASSERT_NE(NULL, report);
	EXPECT_EQ(STATUS_FINDINGS, report_status(report));
	new = json_tokener_parse(render(report, report_write_json));
	EXPECT_TRUE(still_there(old, new));
	json_object_put(old);
	json_object_put(new);
	report_free(report);
}

TEST(the_page_draws_every_event_and_fetches_nothing)
{
	struct report *report = report_load(SAMPLE, "check");
	const char *page;

	ASSERT_NE(NULL, report);
	page = render(report, report_write_html);
	EXPECT_EQ(report->findings[0]->nr_events,
		  occurrences(page, "translate("));
	EXPECT_EQ(occurrences(page, "href="), occurrences(page, "href=\"#"));
	EXPECT_EQ(0U, occurrences(page, "src=") + occurrences(page, "url("));
	report_free(report);
}

#define START "{\"format\":1,\"tool\":\"check\",\"tried\":1"

TEST_F(reports, a_bad_baseline_is_refused_with_the_reason)
{
	static const char *const cases[][2] = {
		{ "", "empty" },
		{ START, "cut short" },
		{ "\n<html>", "not JSON (line 2" },
		{ START ",\"findings\":[]}{}", "not JSON" },
		{ "\xff\xfe{", "saved as UTF-16" },
		{ "[]", "no format number" },
		{ "{\"format\":2}", "format 2 is newer" },
		{ START "}", "damaged: findings is missing" },
		{ START ",\"findings\":[7]}",
		  "findings[0] is not of type object" },
		{ START ",\"findings\":[{}]}", "findings[0].key is missing" },
		{ START ",\"seed\":-1}", "seed is not a whole number" },
		{ START ",\"cases\":[{\"name\":\"a\",\"own_result\":\"x\"}]}",
		  "unknown value 'x'" },
		{ "{\"format\":1,\"tool\":\"contracts\",\"tried\":1,\"findings\":[]}",
		  "a report of 'fickle contracts'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct report *report;
		const char *said;
		int saved;

		ASSERT_EQ(0, write_file_atomic(self->path, cases[i][0],
					       strlen(cases[i][0])));
		saved = stderr_begin();
		report = report_load(self->path, "check");
		said = stderr_end(saved);
		EXPECT_EQ(NULL, report);
		EXPECT_EQ(1U, occurrences(said, "\n"));
		EXPECT_NE(NULL, strstr(said, cases[i][1]))
		TH_LOG("%s", said);
	}
}

TEST_F(reports, an_edited_baseline_with_unknown_members_is_read)
{
	static const char text[] =
		"\xef\xbb\xbf" START
		",\r\n\"why\":\"known\",\"findings\":[]}\r\n";
	struct report *report;

	ASSERT_EQ(0, write_file_atomic(self->path, text, strlen(text)));
	report = report_load(self->path, "check");
	EXPECT_NE(NULL, report);
	report_free(report);
}

TEST_F(reports, only_new_findings_fail)
{
	struct report *report = self->report, *baseline = report_new("check");

	EXPECT_EQ(STATUS_OK, report_status(report));
	add(report, "old")->case_name = xstrdup("ext4");
	report_case(report, "ext4")->result = CASE_FAIL;
	EXPECT_EQ(STATUS_FINDINGS, report_status(report));
	add(baseline, "old");
	report_apply_baseline(report, baseline);
	EXPECT_EQ(STATUS_OK, report_status(report));
	EXPECT_NE(NULL, strstr(render(report, write_text), "lost old"));
	add(report, "new");
	report_apply_baseline(report, baseline);
	EXPECT_EQ(STATUS_FINDINGS, report_status(report));
	report_free(baseline);
}

TEST_F(reports, a_known_key_does_not_hide_a_new_suspect)
{
	struct report *report = self->report, *baseline = report_new("check");
	struct report *job = report_new("check");

	finding_add_suspect(add(baseline, "log"), "not-synced:log");
	finding_add_suspect(add(report, "log"), "not-synced:log");
	report_apply_baseline(report, baseline);
	EXPECT_EQ(STATUS_OK, report_status(report));
	finding_add_suspect(add(job, "log"), "truncated:db");
	report_merge(report, job);
	report_apply_baseline(report, baseline);
	EXPECT_EQ(STATUS_FINDINGS, report_status(report));
	report_free(baseline);
}

TEST_F(reports, a_baseline_cannot_accept_that_nothing_was_judged)
{
	struct report *report = self->report, *baseline = report_new("check");

	add(baseline, "unmountable");
	add(report, "unmountable")->inconclusive = true;
	report->tried = 2;
	report_apply_baseline(report, baseline);
	EXPECT_EQ(STATUS_OK, report_status(report));
	report->tried = 1;
	report_apply_baseline(report, baseline);
	EXPECT_EQ(STATUS_INCONCLUSIVE, report_status(report));
	report_free(baseline);
}

TEST_F(reports, an_old_report_goes_unless_it_is_the_baseline)
{
	ASSERT_EQ(0, report_save(self->report, self->folder));
	report_clear_folder(self->folder, self->folder);
	EXPECT_EQ(0, access(self->path, F_OK));
	report_clear_folder(self->folder, SAMPLE);
	EXPECT_EQ(-1, access(self->path, F_OK));
}

TEST_F(reports, doubt_is_never_a_pass)
{
	struct report *report = self->report;

	report->tried = 0;
	EXPECT_EQ(STATUS_INCONCLUSIVE, report_status(report));
	report->tried = 1;
	report_case(report, "a")->result = CASE_ERROR;
	EXPECT_EQ(STATUS_INCONCLUSIVE, report_status(report));
	report_case(report, "a")->result = CASE_PASS;
	add(report, "mount")->inconclusive = true;
	EXPECT_EQ(STATUS_INCONCLUSIVE, report_status(report));
	report->findings[0]->accepted = true;
	report_inconclusive(report, "the VM died");
	EXPECT_EQ(STATUS_INCONCLUSIVE, report_status(report));
	add(report, "loss");
	EXPECT_EQ(STATUS_FINDINGS, report_status(report));
}

static struct report *random_report(struct prng *prng)
{
	static const char *const names[] = { "a", "b", "c" };
	struct report *report = report_new("check");

	report->tried = prng_below(prng, 4);
	if (!prng_below(prng, 6))
		report_inconclusive(report, "doubt");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct finding *finding;

		if (!prng_below(prng, 3))
			report_case(report, names[i])->result =
				prng_below(prng, CASE_FAIL + 1);
		if (prng_below(prng, 3))
			continue;
		finding = add(report, names[i]);
		finding->case_name = xstrdup(names[prng_below(prng, 3)]);
		finding->accepted = prng_below(prng, 2);
		finding->inconclusive = prng_below(prng, 2);
	}
	return report;
}

TEST(junit_is_red_exactly_when_the_status_is)
{
	struct prng prng = { 3 };

	for (int i = 0; i < 3000; i++) {
		struct report *report = random_report(&prng);
		const char *xml = render(report, report_write_junit);
		enum status shown =
			strstr(xml, "<error") ? STATUS_INCONCLUSIVE : STATUS_OK;

		if (strstr(xml, "<failure"))
			shown = STATUS_FINDINGS;
		ASSERT_EQ(report_status(report), shown);
		ASSERT_NE(NULL, strstr(xml, "<testcase"));
		report_free(report);
	}
}

TEST_F(reports, merging_adds_counts_and_joins_findings_by_key)
{
	struct report *whole = self->report;

	for (int shard = 0; shard < 2; shard++) {
		struct report *part = report_load(SAMPLE, "check");

		ASSERT_NE(NULL, part);
		add(part, shard ? "second" : "first");
		report_merge(whole, part);
	}
	EXPECT_STREQ("6.12.0-sample", whole->kernel);
	EXPECT_EQ(1U + 2 * 212, whole->tried);
	ASSERT_EQ(4U, whole->nr_findings);
	EXPECT_EQ(2U * 9, whole->findings[0]->states);
	EXPECT_EQ(1U, report_find(whole, "second")->states);
	ASSERT_EQ(1U, whole->nr_skips);
	EXPECT_EQ(2U * 14, whole->skips[0].count);
	EXPECT_EQ(1U, whole->warnings.count);
	EXPECT_EQ(3U, whole->nr_cases);
}

TEST_F(reports, a_huge_finding_keeps_its_end_and_its_fault)
{
	struct finding *finding = add(self->report, "big");
	char *output = memset(xmalloc(MIB), 'x', MIB);

	finding_add_event(finding, EVENT_FAULT, FATE_NONE, "EIO");
	for (int i = 0; i < 100000; i++) {
		finding_add_acks(finding, i == 99999 ? "last\n" : "line\n", 5);
		finding_add_event(finding, EVENT_ACK, FATE_NONE, "%d", i);
	}
	finding_add_output(finding, "run", output, MIB);
	free(output);

	EXPECT_EQ(100000U, finding->acks_total);
	EXPECT_STREQ("last", finding->acks.items[REPORT_MAX_ACKS - 1]);
	EXPECT_STREQ("EIO", finding->events[0].text);
	EXPECT_STREQ("99999", finding->events[REPORT_MAX_EVENTS - 1].text);
	EXPECT_NE(NULL,
		  strstr(finding->outputs[0].text, "[1032192 bytes left out]"));
	EXPECT_GT(MIB / 4, strlen(render(self->report, report_write_html)));
}

TEST(the_progress_bar_is_drawn_on_a_terminal_only)
{
	int saved = stderr_begin(), master, slave;
	char drawn[128] = "";

	setenv("TERM", "xterm", 1);
	unsetenv("FICKLE_PROGRESS");
	progress_show("ext4", 1, 2, 0);
	progress_clear();
	EXPECT_STREQ("", stderr_end(saved));

	ASSERT_EQ(0, openpty(&master, &slave, NULL, NULL, NULL));
	saved = dup(STDERR_FILENO);
	dup2(slave, STDERR_FILENO);
	progress_show("ext4\a", 1, 2, 1);
	dup2(saved, STDERR_FILENO);
	ASSERT_LT(0, read(master, drawn, sizeof(drawn) - 1));
	EXPECT_STREQ("\r[##########..........] 1/2, 1 finding  ext4\\x07\033[K",
		     drawn);
}

TEST_HARNESS_MAIN
