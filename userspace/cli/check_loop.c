// SPDX-License-Identifier: GPL-2.0-only
/* fickle check-loop: runs a relay on streams that are awkward but legal. */
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "loop/replay.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"
#include "vm/worker.h"

#define MAX_FD 255
#define CASE_COLUMN 24

static struct loop_spec spec = {
	.seed = 1,
	.out_fd = 1,
	.patience = 10 * NSEC_PER_SEC,
	.timeout = 120 * NSEC_PER_SEC,
};

static const char *kernel, *out, *baseline_path;

static const char *add_cases(const struct opt *opt, const char *text)
{
	struct strlist names = {};
	const char *cause = NULL;

	strlist_split(&names, text, ",");
	for (size_t i = 0; i < names.count; i++) {
		const struct loop_case *what = loop_cases;

		while (what->name && strcasecmp(what->name, names.items[i]))
			what++;
		if (what->name)
			strlist_add(&spec.cases, what->name);
		else
			cause = "no such case; 'fickle check-loop --help' lists them";
	}
	strlist_free(&names);
	return cause;
}

static const struct opt options[] = {
	{ "case", "NAME", "play only these cases; may be repeated, or a list",
	  .parse = add_cases },
	{ "in-fd", "N", "the descriptor that the program reads (default 0)",
	  .count = &spec.in_fd, .max = MAX_FD },
	{ "out-fd", "N",
	  "the descriptor that it writes (default 1); it may be the same one",
	  .count = &spec.out_fd, .max = MAX_FD },
	{ "seed", "N", "chooses the input and the mixes (default 1)",
	  .count = &spec.seed },
	{ "patience", "T",
	  "how long to wait for a sleeping program that has a timer (default 10s)",
	  .duration = &spec.patience, .min = NSEC_PER_MSEC },
	{ "timeout", "T",
	  "how long to wait for a busy program that moves no byte (default 2m)",
	  .duration = &spec.timeout, .min = NSEC_PER_MSEC },
	{ "baseline", "FILE",
	  "an earlier report.json, whose findings are accepted",
	  .string = &baseline_path },
	{ "out", "DIR", "write the reports, and a file for each finding, there",
	  .string = &out },
	VM_KERNEL_OPTION(&kernel),
	{}
};

static void list_cases(FILE *stream)
{
	fputs("\nCases:\n", stream);
	for (const struct loop_case *what = loop_cases; what->name; what++) {
		char *text = xasprintf("%s, as on %s", what->what, what->real);

		fprintf(stream, "  %-*s", CASE_COLUMN - 2, what->name);
		text_put_wrapped(stream, text, CASE_COLUMN, CASE_COLUMN);
		free(text);
	}
}

static char *command_line(char *const *argv)
{
	struct strlist words = {};
	char *line;

	for (; *argv; argv++) {
		char *word = text_shell_word(*argv);

		strlist_add(&words, word);
		free(word);
	}
	line = strlist_join(&words, " ");
	strlist_free(&words);
	return line;
}

static int work(void)
{
	struct report *report = report_new(LOOP_TOOL);
	uint64_t start = clock_now();
	int status = loop_check(&spec, report);

	report->duration_ns = clock_now() - start;
	worker_finish(report);
	return status;
}

static int check(const struct report *baseline)
{
	struct report *report = report_new(LOOP_TOOL);
	struct vm_spec vm = { .kernel = kernel };
	struct workers worker = { .vm = vm_needed(kernel) ? &vm : NULL };
	int status = workers_gather(&worker, report, NULL);

	free(report->unit);
	report->unit = xstrdup("case");
	report->subject = command_line(spec.argv);
	report->seed = spec.seed;
	if (!status && out)
		status = loop_save_replays(&spec, report, out);
	if (!status && baseline)
		report_apply_baseline(report, baseline);
	status = status ?: report_finish(report, out);
	report_free(report);
	return status;
}

static int run(int argc, char **argv)
{
	struct report *baseline = NULL;
	int status;

	spec.argv = argv;
	if (worker_number())
		return work();
	if (baseline_path) {
		baseline = report_load(baseline_path, LOOP_TOOL);
		if (!baseline)
			return STATUS_USAGE;
	}
	status = out ? report_prepare_folder(out) : 0;
	if (out && !status)
		report_clear_folder(out, baseline_path);
	status = status ?: check(baseline);
	if (baseline)
		report_free(baseline);
	return status;
}

int check_loop_replay(const char *path, const char *other_kernel)
{
	struct strlist arguments = {};
	int status;

	if (other_kernel)
		strlist_addf(&arguments, "--kernel=%s", other_kernel);
	status = loop_load_replay(path, &arguments);
	if (!status)
		status = command_run(&check_loop_command, (int)arguments.count,
				     arguments.items);
	strlist_free(&arguments);
	return status;
}

const struct command check_loop_command = {
	.name = LOOP_TOOL,
	.summary = "find hangs, spins and lost bytes in an event loop",
	.operands = "-- COMMAND...",
	.description =
		"Runs an unmodified program that copies its input to its output, once for each case below, on descriptors that are awkward but legal. It reports a hang, a spin, wrong bytes or an early exit, with the last events and the usual fix.\n"
		"The exit status is 0 if nothing is found, 1 for findings, 2 for wrong usage, and 3 if a case could not be judged.",
	.example = "fickle check-loop -- socat -u STDIN STDOUT\n"
		   "fickle check-loop --case burst --out report -- ./relay",
	.options = options,
	.more_help = list_cases,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.runs_program = true,
	.run = run,
};
