// SPDX-License-Identifier: GPL-2.0-only
/* The report for a terminal or a CI log. The verdict comes last. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "report/schema.h"
#include "report/verdict.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/units.h"

#define VALUE_COLUMN 16
#define SHOWN_ACKS 3
#define SHOWN_FILES 8
#define SHOWN_EVENTS 12
#define SHOWN_OUTPUT_LINES 12
#define SHOWN_CASES 40

static const char *const colours[] = {
	[CASE_SKIP] = "\033[2m",
	[CASE_PASS] = "\033[1;32m",
	[CASE_ERROR] = "\033[1;33m",
	[CASE_FAIL] = "\033[1;31m",
};

static void put_coloured(FILE *out, enum case_result result, const char *word)
{
	if (isatty(fileno(out)) && !*(getenv("NO_COLOR") ?: "") &&
	    strcmp(getenv("TERM") ?: "", "dumb") != 0)
		fprintf(out, "%s%s\033[0m", colours[result], word);
	else
		fputs(word, out);
}

/* The rest of a line. Its arguments cannot start another. */
static __printf(2, 3) void put_line(FILE *out, const char *fmt, ...)
{
	char *raw, *safe;
	va_list args;

	va_start(args, fmt);
	raw = xvasprintf(fmt, args);
	va_end(args);
	safe = text_line(raw);
	fprintf(out, "%s\n", safe);
	free(safe);
	free(raw);
}

/* Starts a row. Only the first of a group is labelled. */
static void put_label(FILE *out, const char **label)
{
	char *safe = text_line(*label);

	fprintf(out, "  %-*s ", VALUE_COLUMN - 3, safe);
	free(safe);
	*label = "";
}

static void put_prose(FILE *out, const char *label, const char *text)
{
	char *safe;

	if (!text)
		return;
	safe = text_block(text, strlen(text));
	put_label(out, &label);
	text_put_wrapped(out, safe, VALUE_COLUMN, VALUE_COLUMN);
	free(safe);
}

/* Says how many of @total are not shown; returns the first of @kept that is. */
static size_t put_omitted(FILE *out, const char **label, uint64_t total,
			  size_t kept, size_t limit, const char *noun)
{
	size_t shown = MIN(kept, limit);

	if (total > shown) {
		put_label(out, label);
		put_line(out, "(%" PRIu64 " earlier %s%s)", total - shown, noun,
			 plural(total - shown));
	}
	return kept - shown;
}

/* The bar keeps a program's words from passing for fickle's. */
static void put_quoted(FILE *out, const char *label,
		       const struct strlist *lines, uint64_t total,
		       size_t limit)
{
	size_t first =
		put_omitted(out, &label, total, lines->count, limit, "line");

	for (size_t i = first; i < lines->count; i++) {
		char *safe =
			text_block(lines->items[i], strlen(lines->items[i]));

		put_label(out, &label);
		fprintf(out, "| %.*s\n", (int)strcspn(safe, "\n"), safe);
		free(safe);
	}
}

static void put_output(FILE *out, const struct report_output *output)
{
	char *label = xasprintf("%s said", output->name);
	char *text = xstrdup(output->text ?: "");
	size_t length = strlen(text);
	struct strlist lines = {};

	if (length && text[length - 1] == '\n')
		text[length - 1] = '\0';
	if (length)
		strlist_split(&lines, text, "\n");
	else
		put_prose(out, label, "nothing");
	put_quoted(out, label, &lines, lines.count, SHOWN_OUTPUT_LINES);
	strlist_free(&lines);
	free(text);
	free(label);
}

static void put_files(FILE *out, const struct finding *finding)
{
	const char *label = "affected";

	for (size_t i = 0; i < MIN(finding->nr_files, SHOWN_FILES); i++) {
		char *phrase = file_phrase(&finding->files[i]);

		put_label(out, &label);
		put_line(out, "%s", phrase);
		free(phrase);
	}
	if (finding->nr_files > SHOWN_FILES) {
		put_label(out, &label);
		put_line(out, "(%zu more)", finding->nr_files - SHOWN_FILES);
	}
}

static void put_events(FILE *out, const struct finding *finding)
{
	const char *label = "last events";
	size_t first = put_omitted(out, &label, finding->events_total,
				   finding->nr_events, SHOWN_EVENTS, "event");

	for (size_t i = first; i < finding->nr_events; i++) {
		const struct report_event *event = &finding->events[i];

		put_label(out, &label);
		fprintf(out, "%-9s", event_kind_names[event->kind]);
		if (event->fate)
			put_line(out, "%s [%s]", event->text ?: "",
				 event_fate_names[event->fate]);
		else
			put_line(out, "%s", event->text ?: "");
	}
}

void finding_write_text(const struct finding *finding, const char *folder,
			FILE *out)
{
	put_quoted(out, "acknowledged", &finding->acks, finding->acks_total,
		   SHOWN_ACKS);
	put_prose(out, "fault", finding->fault);
	put_files(out, finding);
	put_events(out, finding);
	for (size_t i = 0; i < finding->nr_outputs; i++)
		put_output(out, &finding->outputs[i]);
	put_prose(out, "diagnosis", finding->diagnosis);
	put_prose(out, "usual fix", finding->fix);
	if (finding->replay) {
		char *phrase = replay_phrase(finding, folder);
		const char *label = "replay";

		put_label(out, &label);
		put_line(out, "%s", phrase);
		free(phrase);
	}
}

static void put_finding(FILE *out, const struct report *report, size_t index,
			const char *folder)
{
	const struct finding *finding = report->findings[index];
	char *number = xasprintf("Finding %zu", index + 1);
	const char *label = "seen in";

	fputc('\n', out);
	put_coloured(out, finding_result(finding), number);
	put_line(out, " (%s%s): %s", finding->class,
		 finding->accepted ? ", accepted by the baseline" : "",
		 finding->title);
	free(number);
	if (finding->accepted)
		return;
	put_label(out, &label);
	put_line(out, "%" PRIu64 " %s%s%s%s", finding->states,
		 report_unit(report), plural(finding->states),
		 finding->case_name ? " of " : "", finding->case_name ?: "");
	finding_write_text(finding, folder, out);
}

static void put_cases(FILE *out, const struct report *report)
{
	size_t hidden = 0;

	if (report->nr_cases)
		fputc('\n', out);
	for (size_t i = 0; i < report->nr_cases; i++) {
		const struct report_case *test = &report->cases[i];
		enum case_result result = case_result(report, test);
		const char *word = case_result_names[result];

		if (result == CASE_PASS && report->nr_cases > SHOWN_CASES) {
			hidden++;
			continue;
		}
		fputs("  ", out);
		put_coloured(out, result, word);
		put_line(out, "%*s%s%s%s", 7 - (int)strlen(word), "",
			 test->name, test->detail ? ": " : "",
			 test->detail ?: "");
	}
	if (hidden)
		put_line(out, "  %zu case%s passed", hidden, plural(hidden));
}

static void put_remarks(FILE *out, const char *kind, const struct strlist *list)
{
	for (size_t i = 0; i < list->count; i++)
		put_line(out, "%s: %s", kind, list->items[i]);
}

static void put_verdict(FILE *out, const struct report *report)
{
	static const struct {
		enum case_result colour;
		const char *word;
	} looks[] = {
		[VERDICT_PASS] = { CASE_PASS, "PASS" },
		[VERDICT_FAIL] = { CASE_FAIL, "FAIL" },
		[VERDICT_INCONCLUSIVE] = { CASE_ERROR, "INCONCLUSIVE" },
	};
	enum verdict verdict = report_verdict(report);
	char *coverage = report_coverage(report);
	char *summary = report_summary(report);

	put_line(out, "%s%s%s", coverage, report->duration_ns ? ", in " : "",
		 report->duration_ns ?
			 format_duration(report->duration_ns).text :
			 "");
	put_coloured(out, looks[verdict].colour, looks[verdict].word);
	put_line(out, ": %s", summary);
	free(summary);
	free(coverage);
}

void report_write_text(const struct report *report, const char *folder,
		       FILE *out)
{
	put_line(out, "fickle %s%s%s (kernel %s, seed %" PRIu64 ")",
		 report->tool, report->subject ? ": " : "",
		 report->subject ?: "", report->kernel ?: "unknown",
		 report->seed);
	for (size_t i = 0; i < report->nr_findings; i++)
		put_finding(out, report, i, folder);
	put_cases(out, report);
	fputc('\n', out);
	put_remarks(out, "note", &report->notes);
	put_remarks(out, "warning", &report->warnings);
	put_remarks(out, "outside the fault model", &report->out_of_model);
	for (size_t i = 0; i < report->nr_skips; i++)
		put_line(out, "skipped %" PRIu64 ": %s", report->skips[i].count,
			 report->skips[i].reason);
	put_verdict(out, report);
}
