// SPDX-License-Identifier: GPL-2.0-only
/* Plays the chosen cases, each on a new stream and with a new process. */
#include "loop/loop.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loop/cases.h"
#include "loop/far_socket.h"
#include "report/progress.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "vm/worker.h"

/* Each such case has cost a long wait, and the rest would too. */
#define MAX_UNDECIDED 2

/* What lasts from case to case. */
struct totals {
	const struct loop_spec *spec;
	struct report *report;
	char *input;
	bool lingers;
	bool polled;
	unsigned int undecided;
};

static bool is_two_way(const struct loop_spec *spec)
{
	return spec->socket || spec->in_fd == spec->out_fd;
}

/* Lines such as "00000020 qwhzkcvmpalrtebxuindso", so that a slip shows. */
static char *make_input(uint64_t seed)
{
	char *input = xmalloc(LOOP_MAX_INPUT);
	struct prng prng = { seed };

	for (size_t at = 0; at < LOOP_MAX_INPUT; at += LOOP_LINE) {
		char *line = input + at;
		size_t i = snprintf(line, LOOP_LINE, "%08zu ", at);

		while (i < LOOP_LINE - 1)
			line[i++] = (char)('a' + prng_below(&prng, 26));
		line[i] = '\n';
	}
	return input;
}

/* From the name, so that a case plays the same alone as among others. */
static uint64_t case_seed(uint64_t seed, const char *name)
{
	for (; *name; name++) {
		struct prng prng = { seed ^ (unsigned char)*name };

		seed = prng_next(&prng);
	}
	return seed;
}

static int make_stream(struct loop_run *run)
{
	struct fickle_settings settings = {};
	const char *preset = is_two_way(run->spec) ? "socket" :
						     run->what->preset;

	fickle_settings_put(&settings, FICKLE_SET_TRACE_EVENTS,
			    LOOP_TRACE_EVENTS);
	if (fickle_settings_preset(&settings, preset) < 0 ||
	    fickle_create(&run->dev, FICKLE_STREAM, NULL, &settings, 0) < 0)
		return fail(
			STATUS_INCONCLUSIVE,
			"cannot make a stream: %s; try --kernel, which uses a VM",
			fickle_error());
	return 0;
}

static int make_socket(struct loop_run *run)
{
	struct fickle_settings settings = {};
	struct stat file;

	if (far_socket_open(&run->near, &run->far, LOOP_MAX_INPUT) ||
	    fstat(run->near, &file))
		return fail(
			STATUS_INCONCLUSIVE,
			"cannot connect on loopback: %m; try --kernel, which uses a VM");
	run->known.given = file.st_ino;
	fickle_settings_put(&settings, FICKLE_SET_TRACE_EVENTS,
			    LOOP_TRACE_EVENTS);
	fickle_settings_put(&settings, FICKLE_SET_GAP, FICKLE_MAX_TIME_NS);
	/* After the step, a hang-up comes when the case sends it. */
	if (fickle_create(&run->dev, FICKLE_SOCKET, NULL, &settings, 0) < 0 ||
	    fickle_attach_socket(run->dev, run->near) < 0 ||
	    fickle_wake_up(run->dev, 0) < 0)
		return fail(
			STATUS_INCONCLUSIVE,
			"cannot attach a socket: %s; try --kernel, which uses a VM",
			fickle_error());
	return 0;
}

static int start_program(struct loop_run *run)
{
	const struct loop_spec *spec = run->spec;
	struct program_fds fds = { .in_number = (int)spec->in_fd,
				   .out_number = (int)spec->out_fd };
	struct program_spec program = { spec->argv, &fds,
					.handle = loop_answer_so_error,
					.context = run };
	bool two_way = is_two_way(spec);
	int status;

	if (run->what->fails && !spec->socket)
		program.intercepts = INTERCEPT_SO_ERROR;
	fds.in = spec->socket ?
			 run->near :
			 fickle_open(run->dev,
				     (two_way ? O_RDWR : O_RDONLY) | O_CLOEXEC);
	fds.out = two_way ? fds.in :
			    fickle_open(run->dev, O_WRONLY | O_CLOEXEC);
	if (fds.in < 0 || fds.out < 0)
		status = fail(STATUS_INCONCLUSIVE, "cannot open %s: %s",
			      fickle_path(run->dev), fickle_error());
	else
		status = program_start(&run->program, &program);
	if (fds.in >= 0)
		close(fds.in);
	if (!two_way && fds.out >= 0)
		close(fds.out);
	return status;
}

static void record(struct totals *totals, struct loop_run *run)
{
	struct report *report = totals->report;
	struct report_case *result = report_case(report, run->what->name);

	if (loop_stat(run, FICKLE_STAT_POLLS))
		totals->polled = true;
	if (run->lingered) {
		totals->lingers = true;
		report_note(
			report,
			"the program did not exit at the end of its input, and was killed");
	}
	if (run->info.state & FICKLE_STATE_OFF_MODEL)
		report_out_of_model(report,
				    "%s: the stream did what no real one does",
				    run->what->name);
	if (run->outcome == LOOP_UNDECIDED) {
		totals->undecided++;
		result->result = CASE_ERROR;
		result->detail = xstrdup(run->doubt);
		report_inconclusive(report, "%s: %s", run->what->name,
				    run->doubt);
		return;
	}
	result->tried = 1;
	report->tried++;
	if (run->outcome != LOOP_PASSED) {
		result->result = CASE_FAIL;
		loop_add_finding(run, report);
	}
}

static int play(struct totals *totals, struct loop_run *run)
{
	const struct loop_case *what = run->what;
	int status;

	if (what->before_start)
		what->play(run);
	status = start_program(run);
	if (status)
		return status;
	if (!what->before_start) {
		loop_send(run, LOOP_LINE);
		what->play(run);
	}
	loop_finish(run);
	record(totals, run);
	program_stop(&run->program);
	return 0;
}

static int run_case(struct totals *totals, const struct loop_case *what)
{
	struct loop_run run = {
		.spec = totals->spec,
		.what = what,
		.near = -1,
		.far = -1,
		.prng = { case_seed(totals->spec->seed, what->name) },
		.may_linger = totals->lingers,
		.drain_size = SIZE_MAX,
		.input = totals->input,
		.output = xmalloc(LOOP_MAX_INPUT + LOOP_LINE),
		.events = xcalloc(LOOP_TRACE_EVENTS, sizeof(*run.events)),
	};
	uint64_t start = clock_now();
	int status = run.spec->socket ? make_socket(&run) : make_stream(&run);

	status = status ?: play(totals, &run);
	report_case(totals->report, what->name)->duration_ns =
		clock_now() - start;
	fickle_close(run.dev);
	if (run.far >= 0)
		close(run.far);
	g_bytes_unref(run.log);
	free(run.doubt);
	free(run.events);
	free(run.output);
	return status;
}

static void skip(struct report *report, const struct loop_case *what,
		 const char *reason)
{
	struct report_case *result = report_case(report, what->name);

	result->result = CASE_SKIP;
	result->detail = xstrdup(reason);
	report_skip(report, 1, "%s", reason);
}

int loop_check(const struct loop_spec *spec, struct report *report)
{
	struct totals totals = { .spec = spec,
				 .report = report,
				 .input = make_input(spec->seed) };
	const struct loop_case *what;
	uint64_t done = 0, total = 0;
	int status = 0;

	for (what = loop_cases; what->name; what++)
		total += loop_chose(spec, what->name);
	for (what = loop_cases; what->name && !status; what++) {
		if (!loop_chose(spec, what->name))
			continue;
		worker_publish(report);
		progress_show(what->name, done++, total, report->nr_findings);
		if (what->one_way && is_two_way(spec))
			skip(report, what,
			     "it needs one descriptor for each direction");
		else if (what->not_tcp && spec->socket)
			skip(report, what, "a TCP socket cannot do that");
		else if (totals.undecided == MAX_UNDECIDED)
			skip(report, what, "earlier cases could not be judged");
		else
			status = run_case(&totals, what);
	}
	if (report->tried && !totals.polled)
		report_warn(
			report,
			"the program never polled: its handling of bytes was tested, but not of readiness");
	free(totals.input);
	return status;
}
