// SPDX-License-Identifier: GPL-2.0-only
/* Building, merging and accepting reports. */
#include "report/report.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "report/schema.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/version.h"

/*
 * Whatever is compared is escaped first, so that it still equals itself after
 * a trip through report.json.
 */
#define FORMAT_LINE(fmt)                       \
	({                                     \
		va_list args_;                 \
		char *raw_, *line_;            \
		va_start(args_, fmt);          \
		raw_ = xvasprintf(fmt, args_); \
		va_end(args_);                 \
		line_ = text_line(raw_);       \
		free(raw_);                    \
		line_;                         \
	})

static struct utsname running_system(void)
{
	struct utsname system = {};

	uname(&system);
	return system;
}

struct report *report_new(const char *tool)
{
	struct report *report = xcalloc(1, sizeof(*report));

	report->tool = text_line(tool);
	report->version = xstrdup(FICKLE_VERSION);
	report->kernel = xstrdup(running_system().release);
	report->unit = xstrdup("state");
	report->extra = json_new_object();
	return report;
}

void report_free(struct report *report)
{
	if (report)
		record_release(&report_schema, report);
	free(report);
}

void report_skip(struct report *report, uint64_t count, const char *fmt, ...)
{
	char *reason = FORMAT_LINE(fmt);

	for (size_t i = 0; i < report->nr_skips && count; i++) {
		if (!strcmp(report->skips[i].reason, reason)) {
			report->skips[i].count += count;
			count = 0;
		}
	}
	if (count)
		*ARRAY_PUSH(&report->skips, &report->nr_skips) =
			(struct report_skip){ reason, count };
	else
		free(reason);
}

static void adopt_line(struct strlist *list, char *line)
{
	if (!strlist_has(list, line))
		strlist_add(list, line);
	free(line);
}

void report_warn(struct report *report, const char *fmt, ...)
{
	adopt_line(&report->warnings, FORMAT_LINE(fmt));
}

void report_note(struct report *report, const char *fmt, ...)
{
	adopt_line(&report->notes, FORMAT_LINE(fmt));
}

void report_out_of_model(struct report *report, const char *fmt, ...)
{
	adopt_line(&report->out_of_model, FORMAT_LINE(fmt));
}

void report_inconclusive(struct report *report, const char *fmt, ...)
{
	if (!report->inconclusive)
		report->inconclusive = FORMAT_LINE(fmt);
}

struct report_case *report_case(struct report *report, const char *name)
{
	char *safe = text_line(name);
	struct report_case *test;

	for (size_t i = 0; i < report->nr_cases; i++) {
		if (!strcmp(report->cases[i].name, safe)) {
			free(safe);
			return &report->cases[i];
		}
	}
	test = ARRAY_PUSH(&report->cases, &report->nr_cases);
	test->name = safe;
	test->result = CASE_PASS;
	return test;
}

struct finding *report_find(const struct report *report, const char *key)
{
	struct finding *found = NULL;
	char *safe = text_line(key);

	for (size_t i = 0; i < report->nr_findings && !found; i++)
		if (!strcmp(report->findings[i]->key, safe))
			found = report->findings[i];
	free(safe);
	return found;
}

static struct finding *append_finding(struct report *report)
{
	struct finding *finding = xcalloc(1, sizeof(*finding));

	report->findings = array_grow(report->findings, &report->nr_findings,
				      sizeof(struct finding *));
	report->findings[report->nr_findings - 1] = finding;
	return finding;
}

struct finding *report_add_finding(struct report *report, const char *key,
				   const char *class, const char *title_fmt,
				   ...)
{
	struct finding *finding = append_finding(report);

	finding->key = text_line(key);
	finding->class = text_line(class);
	finding->title = FORMAT_LINE(title_fmt);
	finding->states = 1;
	finding->extra = json_new_object();
	return finding;
}

void finding_add_file(struct finding *finding, const char *path, int64_t offset,
		      int64_t length, const char *note)
{
	struct report_file *file =
		ARRAY_PUSH(&finding->files, &finding->nr_files);

	file->path = path ? text_line(path) : NULL;
	file->offset = offset;
	file->length = length;
	file->note = note ? text_line(note) : NULL;
}

/* text_block() of at most @limit bytes: both ends, and how much lay between. */
static char *excerpt(const char *data, size_t size, size_t limit,
		     const char *gap)
{
	size_t half = limit / 2;
	char *head, *tail, *both;

	if (size <= limit)
		return text_block(data, size);
	head = text_block(data, half);
	tail = text_block(data + size - half, half);
	both = xasprintf("%s%s[%zu bytes left out]%s%s", head, gap,
			 size - 2 * half, gap, tail);
	free(head);
	free(tail);
	return both;
}

static void add_ack(struct strlist *acks, const char *line, size_t length)
{
	char *safe = excerpt(line, length, KIB, " ");

	if (acks->count == REPORT_MAX_ACKS) {
		free(acks->items[0]);
		memmove(acks->items, acks->items + 1,
			acks->count-- * sizeof(*acks->items));
	}
	strlist_add(acks, safe);
	free(safe);
}

void finding_add_acks(struct finding *finding, const void *lines, size_t size)
{
	const char *text = lines;

	for (size_t at = 0; at < size; finding->acks_total++) {
		const char *end = memchr(text + at, '\n', size - at);
		size_t length = end ? (size_t)(end - text) - at : size - at;

		add_ack(&finding->acks, text + at, length);
		at += length + 1;
	}
}

void finding_add_output(struct finding *finding, const char *name,
			const void *data, size_t size)
{
	struct report_output *output =
		ARRAY_PUSH(&finding->outputs, &finding->nr_outputs);

	output->name = text_line(name);
	output->text = excerpt(data, size, REPORT_MAX_OUTPUT, "\n");
}

/* The oldest event goes, but a fault outlasts whatever followed it. */
static void drop_event(struct finding *finding)
{
	struct report_event *victim = finding->events;

	if (victim->kind == EVENT_FAULT)
		victim++;
	free(victim->text);
	finding->nr_events--;
	memmove(victim, victim + 1,
		(finding->events + finding->nr_events - victim) *
			sizeof(*victim));
}

void finding_add_event(struct finding *finding, enum event_kind kind,
		       enum event_fate fate, const char *fmt, ...)
{
	char *text = FORMAT_LINE(fmt);

	if (finding->nr_events == REPORT_MAX_EVENTS)
		drop_event(finding);
	*ARRAY_PUSH(&finding->events, &finding->nr_events) =
		(struct report_event){ kind, fate, text };
	finding->events_total++;
}

static void swap_text(char **a, char **b)
{
	char *text = *a;

	*a = *b;
	*b = text;
}

static void swap_findings(struct finding *a, struct finding *b)
{
	struct finding finding = *a;

	*a = *b;
	*b = finding;
}

static struct json_object *suspects_of(const struct finding *finding)
{
	struct json_object *list =
		json_object_object_get(finding->extra, "suspects");

	return json_object_is_type(list, json_type_array) ? list : NULL;
}

/* NULL past the last. */
static const char *suspect_at(const struct finding *finding, size_t index)
{
	struct json_object *list = suspects_of(finding);

	if (!list)
		return NULL;
	return json_object_get_string(json_object_array_get_idx(list, index));
}

static bool has_suspect(const struct finding *finding, const char *wanted)
{
	const char *suspect;

	for (size_t i = 0; (suspect = suspect_at(finding, i)); i++)
		if (!strcmp(suspect, wanted))
			return true;
	return false;
}

void finding_add_suspect(struct finding *finding, const char *suspect)
{
	if (!suspects_of(finding))
		json_set(finding->extra, "suspects", json_new_array());
	if (!has_suspect(finding, suspect))
		json_append(suspects_of(finding), json_new_text(suspect));
}

static void merge_finding(struct report *whole, struct finding *from)
{
	struct finding *into = report_find(whole, from->key) ?:
				       append_finding(whole);
	uint64_t states = into->states + from->states;

	if (!into->key || (into->inconclusive && !from->inconclusive))
		swap_findings(into, from);
	into->states = states;
	for (size_t i = 0; suspect_at(from, i); i++)
		finding_add_suspect(into, suspect_at(from, i));
}

static void merge_case(struct report *whole, struct report_case *from)
{
	size_t known = whole->nr_cases;
	struct report_case *into = report_case(whole, from->name);

	if (whole->nr_cases > known || from->result > into->result) {
		into->result = from->result;
		swap_text(&into->detail, &from->detail);
	}
	into->tried += from->tried;
	into->duration_ns += from->duration_ns;
}

static void merge_lines(struct strlist *into, const struct strlist *from)
{
	for (size_t i = 0; i < from->count; i++)
		adopt_line(into, xstrdup(from->items[i]));
}

static void merge_extra(struct json_object *into, struct json_object *from)
{
	struct json_object_iter member;

	json_object_object_foreachC(
		from,
		member) if (!json_object_object_get_ex(into, member.key, NULL))
		json_set(into, member.key, json_object_get(member.val));
}

void report_merge(struct report *whole, struct report *part)
{
	/* A report that only gathers others was made on the host's kernel. */
	if (!whole->kernel || !strcmp(whole->kernel, running_system().release))
		swap_text(&whole->kernel, &part->kernel);
	if (!whole->subject)
		swap_text(&whole->subject, &part->subject);
	if (!whole->inconclusive)
		swap_text(&whole->inconclusive, &part->inconclusive);
	if (!whole->tried)
		swap_text(&whole->unit, &part->unit);
	whole->seed = whole->seed ?: part->seed;
	whole->tried += part->tried;
	whole->equal += part->equal;
	whole->duration_ns = MAX(whole->duration_ns, part->duration_ns);

	for (size_t i = 0; i < part->nr_skips; i++)
		report_skip(whole, part->skips[i].count, "%s",
			    part->skips[i].reason);
	merge_lines(&whole->warnings, &part->warnings);
	merge_lines(&whole->notes, &part->notes);
	merge_lines(&whole->out_of_model, &part->out_of_model);
	for (size_t i = 0; i < part->nr_cases; i++)
		merge_case(whole, &part->cases[i]);
	for (size_t i = 0; i < part->nr_findings; i++)
		merge_finding(whole, part->findings[i]);
	merge_extra(whole->extra, part->extra);
	report_free(part);
}

static bool any_has_suspect(const struct report *report, const char *suspect)
{
	for (size_t i = 0; i < report->nr_findings; i++)
		if (has_suspect(report->findings[i], suspect))
			return true;
	return false;
}

static bool is_accepted(struct report *report, const struct finding *finding,
			const struct report *baseline)
{
	const struct finding *known = report_find(baseline, finding->key);
	const char *suspect;

	if (!known || !suspects_of(known))
		return known;
	for (size_t i = 0; (suspect = suspect_at(finding, i)); i++) {
		if (any_has_suspect(baseline, suspect))
			continue;
		report_note(report, "the baseline has %s, but not with %s",
			    finding->key, suspect);
		return false;
	}
	return true;
}

void report_apply_baseline(struct report *report, const struct report *baseline)
{
	uint64_t unjudged = 0;
	size_t gone = 0;

	for (size_t i = 0; i < report->nr_findings; i++) {
		struct finding *finding = report->findings[i];

		finding->accepted = is_accepted(report, finding, baseline);
		if (finding->accepted && finding->inconclusive)
			unjudged += finding->states;
	}
	if (unjudged && unjudged >= report->tried)
		report_inconclusive(report, "no state could be judged");
	for (size_t i = 0; i < baseline->nr_findings; i++)
		gone += !report_find(report, baseline->findings[i]->key);
	if (gone)
		report_note(report,
			    "%zu finding%s of the baseline did not occur", gone,
			    plural(gone));
}
