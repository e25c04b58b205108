// SPDX-License-Identifier: GPL-2.0-only
/* Tries one workload after another, and shrinks and confirms those that fail. */
#include "kernel/search.h"

#include "check/block/machine.h"
#include "util/clock.h"
#include "vm/worker.h"

/* A race may need more than one run to show again. */
#define CONFIRMATIONS 3
/* A finding that so many workloads have shown is common. */
#define COMMON 8

/* So many of each subject's transcripts are kept for a later run to compare with. */
#define KEPT_TRANSCRIPTS 2000

struct searcher {
	const struct search *search;
	struct report *report;
	uint64_t start, number, reruns;
	struct outcome failure; /* of the workload at hand, as shrunk so far */
};

/* Of a transcript in a report. */
static char *name_of(const struct subject *subject,
		     const struct workload *workload)
{
	g_autofree char *text = workload_text(workload);

	return g_strdup_printf("%s: %s", subject->name, text);
}

/* Differences are alike if they begin at the same operation. */
static void compare(const char *expected, struct outcome *outcome)
{
	g_auto(GStrv) old = g_strsplit(expected, "\n", 0);
	g_auto(GStrv) new = g_strsplit(outcome->transcript->str, "\n", 0);
	size_t line = 0;

	while (old[line] && new[line] && g_str_equal(old[line], new[line]))
		line++;
	if (!old[line] || !new[line])
		return;
	outcome->class = "changed";
	outcome->key = g_strdup_printf(
		"changed-%.*s", (int)strcspn(new[line], ": "), new[line]);
	outcome->title = g_strdup_printf(
		"step %zu gives \"%s\", and in the baseline \"%s\"", line + 1,
		new[line], old[line]);
}

static void try(const struct searcher *searcher,
		const struct workload *workload, unsigned int effort,
		struct outcome *outcome)
{
	const struct search *search = searcher->search;
	g_autofree char *text = workload_text(workload);
	g_autofree char *name = name_of(&search->subject, workload);
	const char *expected = json_text(search->transcripts, name);

	printf("%" PRIu64 " %" PRIu64 " %s\n", searcher->number,
	       clock_now() - searcher->start, text);
	fflush(stdout);
	search->subject.interpreter->try(workload, effort,
					 search->seed << 40 ^ searcher->number,
					 outcome);
	if (expected && outcome->transcript && !outcome->key)
		compare(expected, outcome);
}

static bool fails_alike(const struct workload *workload, void *context)
{
	struct searcher *searcher = context;
	struct outcome *failure = &searcher->failure, outcome = {};
	bool alike;

	searcher->reruns++;
	try(searcher, workload, failure->effort, &outcome);
	alike = !g_strcmp0(outcome.key, failure->key) &&
		outcome.approximate <= failure->approximate;
	outcome_free(alike ? failure : &outcome);
	if (alike)
		*failure = outcome;
	return alike;
}

static bool recurs(struct searcher *searcher, const struct workload *workload)
{
	for (int i = 0; i < CONFIRMATIONS; i++)
		if (fails_alike(workload, searcher))
			return true;
	return false;
}

/* The finding with the same symptom whose cause is in @workload; or NULL. */
static struct finding *find_like(const struct searcher *searcher,
				 const struct workload *workload)
{
	const struct subject *subject = &searcher->search->subject;
	const struct op_type *types = subject->interpreter->language->types;
	g_autofree char *start =
		g_strdup_printf("%s/%s/", subject->name, searcher->failure.key);

	for (size_t i = 0; i < searcher->report->nr_findings; i++) {
		struct finding *finding = searcher->report->findings[i];

		if (!finding->inconclusive &&
		    g_str_has_prefix(finding->key, start) &&
		    workload_has_cause(workload, types,
				       finding->key + strlen(start)))
			return finding;
	}
	return NULL;
}

void search_add_finding(struct report *report, const struct subject *subject,
			const struct workload *workload,
			const struct outcome *outcome)
{
	g_autofree char *key = g_strdup_printf("%s/%s%s", subject->name,
					       outcome->key,
					       outcome->once ? "/once" : "");
	g_autofree char *text = workload_text(workload);
	g_autofree char *source =
		subject->interpreter->source(subject, workload);
	struct finding *finding = report_find(report, key);

	if (finding) {
		finding->states++;
		return;
	}
	finding = report_add_finding(
		report, key, outcome->class, "%s: %s%s", subject->name,
		outcome->title, outcome->once ? ", but only in one run" : "");
	finding->inconclusive = outcome->once;
	finding->case_name = g_strdup(subject->name);
	finding->fault = g_strdup(outcome->fault);
	for (size_t i = 0; i < workload->count; i++) {
		g_autofree char *op = op_text(&workload->ops[i]);

		finding_add_event(finding, EVENT_CALL, FATE_NONE, "%s", op);
	}
	if (outcome->said && *outcome->said)
		finding_add_output(finding, outcome->speaker, outcome->said,
				   strlen(outcome->said));
	if (outcome->transcript)
		finding_add_output(finding, "calls", outcome->transcript->str,
				   outcome->transcript->len);
	json_set_text(finding->extra, "workload", text);
	json_set_text(finding->extra, "reproducer",
		      outcome->reproducer ?: source);
}

static void investigate(struct searcher *searcher, struct workload *workload)
{
	const struct subject *subject = &searcher->search->subject;
	const struct op_type *types = subject->interpreter->language->types;
	struct finding *like = find_like(searcher, workload);
	struct outcome *failure = &searcher->failure;
	g_autofree char *cause = NULL;
	bool confirmed;

	/* It may only look like a known one, so shrink it unless that is common and time is short. */
	confirmed = (!like || like->states < COMMON ||
		     searcher->reruns < searcher->report->tried / 2) &&
		    recurs(searcher, workload);
	if (!confirmed && like) {
		like->states++;
		return;
	}
	if (confirmed && !searcher->search->workload)
		workload_shrink(workload, types, fails_alike, searcher);
	cause = g_strdup(failure->cause) ?:
			workload_cause(workload, types, failure->victim);
	if (confirmed && !g_str_equal(failure->class, "changed")) {
		g_autofree char *symptom = failure->key;

		failure->key = g_strconcat(symptom, "/", cause, NULL);
	}
	failure->once = !confirmed;
	search_add_finding(searcher->report, subject, workload, failure);
}

static void count(struct report *report, const char *name, uint64_t more)
{
	struct json_object *sum = json_get(report->extra, name);

	json_set_count(report->extra, name, json_object_get_uint64(sum) + more);
}

struct json_object *search_transcripts(struct report *report)
{
	return json_get(report->extra, "transcripts") ?:
		       json_set_object(report->extra, "transcripts");
}

/*
 * Findings join if they have a name in common. One bug shows in many ways, so each gets
 * a name for every telling operation in its cause, whatever is wrong with the files.
 */
static void add_names(struct finding *finding)
{
	const struct language *language =
		subject_find(finding->case_name)->interpreter->language;
	g_auto(GStrv) parts = g_strsplit_set(finding->key, "/+", 0);
	const char *symptom = g_str_has_prefix(parts[1], "wrong-") ? "lost" :
								     parts[1];

	for (char **part = parts + 2; *part; part++) {
		const struct op_type *type =
			op_type_find(language->types, *part);
		g_autofree char *name =
			g_strjoin("/", parts[0], symptom, *part, NULL);

		if (type && !type->plain && !type->observes)
			finding_seen(finding, finding->case_name, finding->key,
				     name);
	}
}

static int by_length(const void *left, const void *right)
{
	const struct finding *const *a = left, *const *b = right;

	return (int)(*a)->events_total - (int)(*b)->events_total;
}

void search_merge(struct report *whole, struct report *part)
{
	struct json_object_iter member;

	json_object_object_foreachC(part->extra, member)
	{
		if (json_object_is_type(member.val, json_type_int))
			count(whole, member.key,
			      json_object_get_uint64(member.val));
	}
	json_object_object_foreachC(search_transcripts(part), member)
	{
		json_set(search_transcripts(whole), member.key,
			 json_object_get(member.val));
	}
	/* Of those that join, the first is shown. */
	if (part->nr_findings)
		qsort(part->findings, part->nr_findings, sizeof(void *),
		      by_length);
	for (size_t i = 0; i < part->nr_findings; i++)
		add_names(part->findings[i]);
	report_merge(whole, part, NULL);
}

static void check(struct searcher *searcher, struct workload *workload)
{
	const struct search *search = searcher->search;
	struct report *report = searcher->report;
	struct outcome *outcome = &searcher->failure;
	g_autofree char *name = name_of(&search->subject, workload);

	try(searcher, workload,
	    search->thorough ? EFFORT_REORDER | EFFORT_FSCK : EFFORT_SAMPLE,
	    outcome);
	count(report, "states", outcome->states);
	count(report, "fscks", outcome->fscks);
	count(report, "failed_writes", outcome->failed_writes);
	if (outcome->transcript && searcher->number < KEPT_TRANSCRIPTS)
		json_set_text(search_transcripts(report), name,
			      outcome->transcript->str);
	report->tried++;
	report_case(report, search->subject.name)->tried++;
	if (outcome->key)
		investigate(searcher, workload);
	outcome_free(outcome);
}

void search_run(const struct search *search, struct report *report)
{
	const struct interpreter *interpreter = search->subject.interpreter;
	struct searcher searcher = { search, report, .number = search->first };
	struct workload workload;
	uint64_t spent = 0;

	/* So a warning is tied to its workload, as any other death of the kernel is. */
	machine_enter();
	machine_set("kernel/panic_on_warn", "1");
	interpreter->open(&search->subject);
	searcher.start = clock_now();
	if (search->workload) {
		g_free(workload_parse(&workload, interpreter->language->types,
				      search->workload));
		check(&searcher, &workload);
		return;
	}
	for (; searcher.number < search->end && spent < search->budget;
	     searcher.number++) {
		/* In pairs, so that each part has both sorts of workload. */
		if (searcher.number / 2 % search->parts != search->part)
			continue;
		workload_generate(&workload, interpreter->language,
				  search->seed, searcher.number);
		check(&searcher, &workload);
		spent = clock_now() - searcher.start;
		report_case(report, search->subject.name)->duration_ns = spent;
		worker_publish(report);
		progress_show(search->subject.name, spent / NSEC_PER_SEC,
			      search->budget / NSEC_PER_SEC,
			      report->nr_findings);
	}
}
