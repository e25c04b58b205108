// SPDX-License-Identifier: GPL-2.0-only
/* Starts the workers of a search, and new ones after the workload that killed one. */
#include "kernel/search.h"
#include "util/clock.h"
#include "vm/worker.h"

enum { FIRST, BUDGET, PART, PARTS, SUBJECT, WORKLOAD, NR_FIELDS };

struct host {
	const struct vm_spec *vm;
	struct report *report;
	struct search search;
	enum vm_end end; /* of the kernel whose death is being looked into */
};

/* Of @count workers, the one at @index takes this much of the search. */
static void divide(struct search *search, size_t index, size_t count)
{
	search->part += search->parts * index;
	search->parts *= count;
}

void search_take_job(struct search *search, const char *job)
{
	g_auto(GStrv) fields = g_strsplit(job, ":", NR_FIELDS);

	search->first = strtoull(fields[FIRST], NULL, 10);
	search->budget = strtoull(fields[BUDGET], NULL, 10);
	search->part = strtoull(fields[PART], NULL, 10);
	search->parts = strtoull(fields[PARTS], NULL, 10);
	search->subject = *subject_find(fields[SUBJECT]);
	if (*fields[WORKLOAD])
		search->workload = g_intern_string(fields[WORKLOAD]);
	divide(search, worker_number() - 1, worker_count());
}

static int start(struct host *host, const struct search *search, size_t count,
		 struct workers *workers)
{
	g_autofree char *option = g_strdup_printf(
		"--job=%" PRIu64 ":%" PRIu64 ":%" PRIu64 ":%" PRIu64 ":%s:%s",
		search->first, search->budget, search->part, search->parts,
		search->subject.name, search->workload ?: "");
	int status;

	*workers = (struct workers){ host->vm, count, option,
				     .outlive_signals = true };
	status = workers_run(workers);
	if (workers->signal && !host->report->incomplete)
		host->report->incomplete = g_strdup_printf(
			"interrupted by SIG%s", sigabbrev_np(workers->signal));
	return status;
}

static bool dies_alike(const struct workload *workload, void *context)
{
	struct host *host = context;
	g_autofree char *text = workload_text(workload);
	struct search search = host->search;
	struct workers one;
	bool alike;

	if (host->report->incomplete)
		return false;
	search.workload = text;
	start(host, &search, 1, &one);
	alike = !one.signal && one.all->result.end == host->end;
	workers_free(&one);
	return alike;
}

/* Each run takes a VM of its own, and one that hangs takes too long to shrink. */
static void report_death(struct host *host, struct workload *workload)
{
	const struct subject *subject = &host->search.subject;
	bool hung = host->end == VM_HUNG;
	struct outcome outcome = {
		.key = g_strdup(hung ? "hang" : "panic"),
		.class = hung ? "hang" : "crash",
		.title = g_strdup(
			hung ? "the kernel hangs" :
			       "the kernel warns or panics; standard error has its log"),
	};
	g_autofree char *key =
		g_strdup_printf("%s/%s", subject->name, outcome.key);
	bool known = report_find(host->report, key);

	outcome.once = !known && !dies_alike(workload, host);
	if (!known && !outcome.once && !hung && !host->search.workload)
		workload_shrink(workload, subject->interpreter->language->types,
				dies_alike, host);
	search_add_finding(host->report, subject, workload, &outcome);
	outcome_free(&outcome);
}

/* Returns whether @worker came to the end of its work. */
static bool gather(const struct worker *worker, struct report *report)
{
	struct json_object *json = json_get(worker->event, "report");
	struct report *part =
		json ? report_from_json("a worker's report", json, NULL) : NULL;

	if (part)
		search_merge(report, part);
	if (*worker->result.release) {
		g_free(report->kernel);
		report->kernel = g_strdup(worker->result.release);
	}
	return worker->result.end == VM_EXITED && !worker->result.status;
}

/* If its kernel died in a workload, @rest becomes what is left to do. */
static bool survive(struct host *host, const struct worker *worker,
		    struct search *rest)
{
	char *lines = g_strchomp(worker->output->str);
	char *line = strrchr(lines, '\n') ?: lines;
	uint64_t number = strtoull(line, &line, 10);
	uint64_t spent = strtoull(line, &line, 10);
	struct workload workload;
	g_autofree char *failure = workload_parse(
		&workload, rest->subject.interpreter->language->types, line);

	host->end = worker->result.end;
	if (failure || (host->end != VM_DIED && host->end != VM_HUNG)) {
		report_inconclusive(host->report, "%s: %s", rest->subject.name,
				    vm_trouble(&worker->result) ?:
					    "the check ended early");
		return false;
	}
	host->report->tried++;
	report_case(host->report, rest->subject.name)->tried++;
	report_death(host, &workload);
	/* A new VM is not free, or a kernel that always dies would never end it. */
	spent += host->end == VM_HUNG ? host->vm->silence : 5 * NSEC_PER_SEC;
	rest->first = number + 1;
	rest->budget -= MIN(spent, rest->budget);
	return rest->budget && !rest->workload;
}

int search_in_workers(const struct search *search, const struct vm_spec *vm,
		      size_t count, struct report *report)
{
	struct host host = { vm, report, .search = *search };
	struct workers workers;
	int status = start(&host, search, count, &workers);

	for (size_t i = 0; i < count && !status; i++) {
		struct search rest = *search;

		divide(&rest, i, count);
		if (!gather(&workers.all[i], report) && !report->incomplete &&
		    survive(&host, &workers.all[i], &rest) &&
		    !report->incomplete)
			status = search_in_workers(&rest, vm, 1, report);
	}
	workers_free(&workers);
	return status;
}
