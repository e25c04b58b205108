/* SPDX-License-Identifier: GPL-2.0-only */
/* A worker's part: tries workloads on the running kernel, and makes findings. */
#ifndef KERNEL_SEARCH_H
#define KERNEL_SEARCH_H

#include "kernel/interpreter.h"
#include "report/report.h"
#include "vm/vm.h"

#define KERNEL_TOOL "check-kernel"

struct search {
	struct subject subject;
	const char *workload; /* if set, the only one, and it is not shrunk */
	uint64_t seed, budget;
	uint64_t first, end; /* numbers of workloads */
	uint64_t part, parts; /* from 0 */
	bool thorough;
	/* The "transcripts" of a baseline, which workloads must repeat; or NULL. */
	struct json_object *transcripts;
};

/*
 * Before each run of a workload it prints "NUMBER NANOSECONDS WORKLOAD" on a line,
 * so that the parent knows what a dead kernel was doing.
 */
void search_run(const struct search *search, struct report *report);

/* The member of @report that has each kept transcript, by subject and workload. */
struct json_object *search_transcripts(struct report *report);

/* As report_merge(), but the counts and transcripts add up too. */
void search_merge(struct report *whole, struct report *part);

/* Joins it with its like, if the report has one. */
void search_add_finding(struct report *report, const struct subject *subject,
			const struct workload *workload,
			const struct outcome *outcome);

/* jobs.c: the host's part: runs a search in VMs, and goes on when a kernel dies. */

/* Adds what @count workers find to @report. Returns as workers_run() does. */
int search_in_workers(const struct search *search, const struct vm_spec *vm,
		      size_t count, struct report *report);

/* In a worker: changes @search as its --job option says. */
void search_take_job(struct search *search, const char *job);

#endif
