// SPDX-License-Identifier: GPL-2.0-only
/* Plays each case against an undisturbed run, and makes sure of each failure. */
#include "loop/server/server.h"

#include "loop/server/finding.h"
#include "loop/server/trial.h"
#include "report/progress.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/shrink.h"
#include "util/text.h"
#include "vm/worker.h"

#define MAX_SHRINK_RUNS 40
/* Runs in which a failure may show itself again. */
#define MAX_REPEATS 3

struct check {
	const struct loop_spec *spec;
	struct report *report;
	enum loop_side side;
	struct reference reference;
	const char *stop; /* why the rest of this side's cases are skipped */
	int status;

	/* The case being played, and its smallest failing run so far. */
	const struct server_case *what;
	const char *name;
	struct trial failed;
	GArray *smallest; /* the plan of that run */
	unsigned int runs_left;
};

static struct trial run(struct check *check, const GArray *plan, bool locates)
{
	struct trial trial = { check->spec, check->side, &check->reference,
			       check->what, plan,	 .locates = locates };

	check->status = check->status ?: trial_run(&trial);
	if (trial.off_model)
		report_out_of_model(check->report,
				    "%s: a socket did what no real one does",
				    check->name);
	return trial;
}

static bool fails_alike(struct check *check, const GArray *plan)
{
	struct trial trial = run(check, plan, false);
	bool alike = trial.outcome == check->failed.outcome && trial.fired->len;

	trial_free(alike ? &check->failed : &trial);
	if (alike)
		check->failed = trial;
	return alike;
}

static void __printf(2, 3)
	cannot_judge(struct check *check, const char *format, ...)
{
	struct report_case *result = report_case(check->report, check->name);
	va_list args;

	va_start(args, format);
	result->result = CASE_ERROR;
	result->detail = xvasprintf(format, args);
	va_end(args);
	report_inconclusive(check->report, "%s: %s", check->name,
			    result->detail);
}

/* A failure counts only if it needs its disturbances, and comes again with them. */
static bool confirm(struct check *check, const GArray *plan)
{
	g_autoptr(GArray) none = plan_new();
	struct trial control = run(check, none, false);
	bool steady = !control.outcome;

	if (!steady) {
		cannot_judge(
			check, "even without disturbances, %s%s",
			control.what_happened,
			control.outcome == TRIAL_WRONG_BYTES &&
					!check->spec->status_only ?
				"; make each run start from the same files, or use --status-only" :
				"");
		if (!check->what->breaks)
			check->stop = "undisturbed runs differ";
	}
	trial_free(&control);
	for (int i = 0; steady && plan->len && i < MAX_REPEATS; i++)
		if (fails_alike(check, plan))
			return true;
	if (steady)
		cannot_judge(check, "once %s, but that did not happen again",
			     check->failed.what_happened);
	return false;
}

/* Counts from the end, since what follows a failure is seldom needed for it. */
static enum shrink_answer try_without(void *context, size_t first, size_t count)
{
	struct check *check = context;
	g_autoptr(GArray) rest = g_array_copy(check->smallest);

	if (count == rest->len)
		return SHRINK_PASSES;
	if (!check->runs_left--)
		return SHRINK_STOP;
	first = rest->len - first - count;
	if (!fails_alike(check, g_array_remove_range(rest, first, count)))
		return SHRINK_PASSES;
	g_array_remove_range(check->smallest, first, count);
	return SHRINK_FAILS;
}

static bool shrink(struct check *check, GArray *plan)
{
	check->smallest = plan;
	check->runs_left = MAX_SHRINK_RUNS;
	/* Most mistakes show at the first chance. */
	return plan->len == 1 ||
	       try_without(check, 0, plan->len - 1) == SHRINK_FAILS ||
	       shrink_list(plan->len, try_without, check);
}

static void investigate(struct check *check)
{
	g_autoptr(GArray) plan = g_array_copy(check->failed.fired);
	const struct finding *finding;
	struct trial located;

	if (check->failed.outcome == TRIAL_UNDECIDED) {
		cannot_judge(check, "%s", check->failed.what_happened);
		check->stop = "an earlier case could not be judged";
		return;
	}
	if (!confirm(check, plan))
		return;
	if (!shrink(check, plan))
		report_note(check->report,
			    "%s: shrinking stopped after %d runs", check->name,
			    MAX_SHRINK_RUNS);
	located = run(check, check->failed.fired, true);
	if (!check->status) {
		finding = server_add_finding(check->report, check->name,
					     &check->failed, &located);
		report_case(check->report, check->name)->result =
			finding->inconclusive ? CASE_ERROR : CASE_FAIL;
	}
	trial_free(&located);
}

/* Returns how many disturbances reached a call, or -1 after a failure. */
static long play_plan(struct check *check, const GArray *plan)
{
	long fired = -1;

	check->failed = run(check, plan, false);
	if (!check->status && check->failed.outcome)
		investigate(check);
	else if (!check->status)
		fired = check->failed.fired->len;
	trial_free(&check->failed);
	return fired;
}

/* The first failure ends it: the rest would mostly repeat that one. */
static long play_one_by_one(struct check *check, GArray *plan)
{
	long fired = 0, now = 0;

	if (plan->len > check->spec->max_resets)
		report_note(
			check->report,
			"%s: %llu of %u points were tried; --max-resets allows more",
			check->name,
			(unsigned long long)check->spec->max_resets, plan->len);
	plan_thin(plan, check->spec->max_resets);
	for (guint i = 0; i < plan->len && now >= 0; i++) {
		g_autoptr(GArray) one = plan_new();

		g_array_append_val(one,
				   g_array_index(plan, struct disturbance, i));
		now = play_plan(check, one);
		fired += now;
	}
	return now < 0 ? now : fired;
}

static void skip(struct check *check, const char *reason)
{
	struct report_case *result = report_case(check->report, check->name);

	result->result = CASE_SKIP;
	result->detail = xstrdup(reason);
	report_skip(check->report, 1, "%s", reason);
}

static void play_case(struct check *check)
{
	const struct loop_spec *spec = check->spec;
	const struct server_case *what = check->what;
	g_autoptr(GArray)
		plan = spec->disturbances ?
			       plan_parse(spec->disturbances) :
			       plan_case(what, check->reference.calls,
					 spec->seed, spec->max_disturbances);
	uint64_t start = clock_now();
	struct report_case *result;
	long fired;

	if (check->stop || !plan->len) {
		skip(check, check->stop ?: what->needs);
		return;
	}
	if (what->breaks && check->side == LOOP_SERVER &&
	    check->reference.one_client) {
		skip(check, "the server takes only one client");
		return;
	}
	fired = what->one_by_one ? play_one_by_one(check, plan) :
				   play_plan(check, plan);
	result = report_case(check->report, check->name);
	result->duration_ns = clock_now() - start;
	if (!fired) {
		skip(check, "no disturbance reached a call");
		return;
	}
	if (fired > 0)
		result->detail =
			xasprintf("%ld disturbance%s", fired, plural(fired));
	result->tried = 1;
	check->report->tried++;
}

static void warn_of_blind_spots(struct check *check, const struct trial *trial)
{
	const struct reference *reference = &check->reference;
	struct report *report = check->report;
	g_autofree char *fate = exit_phrase(reference->first.status);

	if (trial->refusal)
		report_warn(report, "a socket of the %s was left alone: %s",
			    check->name, trial->refusal);
	if (reference->first.status)
		report_inconclusive(
			report,
			"even without disturbances, the client %s, so its failures prove little; make it succeed",
			fate);
	if (reference->calls_lost)
		report_warn(
			report,
			"the exchange is long, and only its last part is disturbed");
	if (check->side == LOOP_CLIENT || reference->one_client)
		return;
	if (reference->descriptors_grow)
		report_warn(
			report,
			"the server gains descriptors even undisturbed, so leaks are not judged");
	if (!reference->same_status ||
	    !(reference->same_output || check->spec->status_only))
		report_note(
			report,
			"a second client of one server ends differently, so after a reset its %s not compared",
			reference->same_status ? "output is" :
						 "status and output are");
}

static int refuse_silence(const struct trial *trial)
{
	GBytes *log = trial->logs[LOOP_CLIENT];
	g_autofree char *fate = exit_phrase(trial->answer.status);
	g_autofree char *said = text_block(g_bytes_get_data(log, NULL) ?: "",
					   MIN(g_bytes_get_size(log), 4 * KIB));

	return fail(
		STATUS_USAGE,
		"the client %s, and no stream socket of the %s was used: %s%s%s",
		fate, side_name(trial->side),
		trial->refusal ?:
			"it must connect to the server on loopback or by a Unix socket",
		*said ? "; it said:\n" : "", g_strchomp(said));
}

static void learn_reference(struct check *check)
{
	struct trial trial = { check->spec, .side = check->side };

	check->name = side_name(check->side);
	check->status = trial_run_reference(&trial, &check->reference);
	if (!check->status && trial.outcome) {
		cannot_judge(check, "even without disturbances, %s%s",
			     trial.what_happened,
			     trial.waker ?
				     "; raise --patience if it needs longer" :
				     "");
		check->stop = "the undisturbed run could not be judged";
	} else if (!check->status && !check->reference.calls->len) {
		check->status = refuse_silence(&trial);
	} else if (!check->status) {
		warn_of_blind_spots(check, &trial);
	}
	trial_free(&trial);
}

static bool is_played(const struct check *check, const struct server_case *what)
{
	return loop_chose(check->spec, what->name) &&
	       (check->side == LOOP_SERVER ||
		!g_str_has_prefix(what->name, "accept-"));
}

static int check_side(struct check check)
{
	uint64_t done = 0, total = 0;

	for (check.what = server_cases; check.what->name; check.what++)
		total += is_played(&check, check.what);
	progress_show(side_name(check.side), 0, total,
		      check.report->nr_findings);
	learn_reference(&check);
	for (check.what = server_cases; check.what->name && !check.status;
	     check.what++) {
		g_autofree char *name = xasprintf(
			"%s/%s", side_name(check.side), check.what->name);

		if (!is_played(&check, check.what))
			continue;
		progress_show(name, done++, total, check.report->nr_findings);
		check.name = name;
		play_case(&check);
		worker_publish(check.report);
	}
	reference_free(&check.reference);
	return check.status;
}

int server_check(const struct loop_spec *spec, struct report *report)
{
	int status = 0;

	for (int side = LOOP_SERVER; side <= LOOP_CLIENT && !status; side++)
		if (spec->sides & 1U << side)
			status = check_side(
				(struct check){ spec, report, .side = side });
	return status;
}
