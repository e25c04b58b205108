// SPDX-License-Identifier: GPL-2.0-only
/* Tells a broken or toothless scenario before any state is judged by it. */
#include "check/session/clean_run.h"

#include "check/run/learn.h"
#include "check/run/names.h"
#include "check/run/workdir.h"
#include "check/source/recording.h"
#include "check/source/sources.h"
#include "check/source/workload.h"
#include "trace/stack.h"
#include "util/clock.h"
#include "util/units.h"
#include "vm/vm.h"
#include "vm/worker.h"

#define MIN_RUN_LIMIT (10 * NSEC_PER_SEC)
#define MIN_VERIFY_LIMIT (10 * NSEC_PER_SEC)
#define STDIO_BLOCK 1024

static struct demand demand_of(const struct phase_result *result)
{
	return (struct demand){ result->duration, result->cpu_time,
				result->memory };
}

static void set_limits(struct session *session, uint64_t oracle)
{
	const uint64_t *given = session->config->limits;
	uint64_t *limits = session->source.limits;

	session->judge.oracle_time = oracle;
	session->judge.own_limit = !given[PHASE_VERIFY];
	limits[PHASE_RUN] = given[PHASE_RUN] ?:
				    MAX(MIN_RUN_LIMIT, 5 * session->run.time);
	limits[PHASE_VERIFY] = given[PHASE_VERIFY] ?:
				       MAX(MIN_VERIFY_LIMIT, 10 * oracle);
}

static void make(const struct session *session, struct recording *recording)
{
	recording_make(recording);
	if (recording->flooded)
		die(STATUS_USAGE,
		    "run printed more than %s or %d lines; print only acknowledgements, and the rest on standard error",
		    format_size(MIN(recording->source->spec.log_limit,
				    WORKLOAD_MAX_OUTPUT))
			    .text,
		    WORKLOAD_MAX_LINES);
	if (recording->overflowed && recording != &session->clean)
		die(STATUS_USAGE,
		    "one run fitted, but not a second beside it; shorten it, move work into setup, or raise --memory and --log-limit");
	if (recording->overflowed)
		die(STATUS_USAGE,
		    "run wrote more than the log's limit of %s; shorten it, move work into setup, or raise --log-limit and --memory",
		    format_size(recording->source->spec.log_limit).text);
}

/* Runs verify on what is in the work folder, with every acknowledgement. */
static void verify_all(struct session *session, struct phase_result *result)
{
	const struct trace *trace = &session->clean.trace;

	workdir_set_past(trace->output->str,
			 trace_acks_size(trace, trace->nr_acks), 0);
	source_phase(&session->source, PHASE_VERIFY, result);
	session->source.ops->leave(&session->source);
}

static void try_starting_state(struct session *session)
{
	struct phase_result result;

	if (session->source.ops->build(&session->source, NULL))
		return;
	verify_all(session, &result);
	if (phase_succeeded(&result))
		report_warn(
			session->report,
			"verify also accepts the starting state with every acknowledgement, so it cannot notice lost work; make it check $FICKLE_ACKS");
}

/* Whether a call from @position on changes or syncs a file, or one may have. */
static bool works_from(const struct trace *trace, size_t position)
{
	for (size_t i = position; i < trace->nr_calls; i++)
		if (call_changes(&trace->calls[i]) ||
		    (position && call_syncs(&trace->calls[i])))
			return true;
	return trace->unseen &
	       (UNSEEN_CALLS | 1U << UNSEEN_MAPPING | 1U << UNSEEN_CHANGE);
}

static void remark(struct session *session, const struct recording *recording)
{
	const struct trace *trace = &recording->trace;
	struct report *report = session->report;

	session->acks_are_timely |= trace->nr_acks &&
				    works_from(trace, trace->acks[0].call);
	if (recording->caveat)
		report_note(report, "%s", recording->caveat);
	if (recording->unsampled)
		report_note(
			report,
			"the %s run was long, so only a sample of its calls was disturbed",
			timing_names[recording->timing]);
	/* A runtime reads files before it has any frames. */
	for (size_t i = 0; i < trace->nr_calls; i++)
		if (call_changes(&trace->calls[i]))
			stack_explain(trace->calls[i].stack, report);
	for (int what = 0; what < NR_UNSEEN; what++)
		if (trace->unseen & 1U << what)
			report_note(report,
				    "run %s, so diagnoses may be incomplete%s",
				    trace_unseen_phrase(trace, what),
				    what <= UNSEEN_FOREIGN ?
					    ", and fewer timings are tried" :
					    "");
}

static bool load(struct session *session, struct recording *recording)
{
	const struct check_config *config = session->config;

	if (!config->recording || !recording_load(recording, config->recording))
		return false;
	if (recording->kernel && recording->source->ops->needs_module &&
	    strcmp(recording->kernel, kernel_release()) != 0)
		report_warn(
			session->report,
			"runs were recorded on Linux %s, so the order of writes is that kernel's; empty %s to record on this one",
			recording->kernel, config->recording);
	if (config->keeps_recording)
		report_note(
			session->report,
			"runs were taken from %s; empty it when the program changes",
			config->recording);
	return true;
}

/* Whoever saves first decides which run all workers explore. Returns if not we. */
static bool share(struct session *session, struct recording *recording)
{
	const char *folder = session->config->recording;

	if (!folder || recording_save(recording, folder))
		return false;
	recording_clear(recording);
	if (!load(session, recording))
		die(STATUS_INCONCLUSIVE, "%s: a recording has vanished",
		    folder);
	return true;
}

static bool can_be_checked(struct session *session)
{
	const struct scenario *scenario = session->source.scenario;
	const char *gap = recording_gap(&session->clean);
	const char *name = phase_name(scenario, PHASE_RUN);
	g_autofree char *obstacle = NULL;

	if (!works_from(&session->clean.trace, 0)) {
		obstacle = g_strdup_printf(
			"%s wrote nothing%s", name,
			scenario->is_command ?
				"; check a command that saves a file" :
				" to its working directory, which is the filesystem under test; make it save there");
		report_inconclusive(session->report, "%s", obstacle);
	} else if (gap) {
		obstacle = g_strdup_printf(
			"%s %s; check it with --verify, on a real filesystem",
			name, gap);
	}
	session->obstacle = g_intern_string(obstacle);
	return !obstacle;
}

/* A second run shows which names are random. A big one may not fit beside the first. */
static bool needs_run_for_names(struct session *session)
{
	const struct source_ops *ops = session->source.ops;

	if (!names_may_vary(&session->clean.trace))
		return false;
	if (!ops->room || session->clean.size < ops->room())
		return true;
	report_note(
		session->report,
		"memory was too short for a second run, so random file names count as fixed; raise --memory");
	return false;
}

bool clean_run_compare(struct session *session, const struct state *state)
{
	struct source *source = &session->source;
	const struct oracle_ops *ops = oracle_of(source->scenario);
	struct recording other = {
		.source = source,
		.extras = state ? 0 : session->judge.oracle.extras,
		.limit = source->limits[PHASE_RUN]
	};
	bool set_up = scenario_has(source->scenario, PHASE_SETUP);
	uint64_t start = clock_now();
	bool news;

	if (!ops->compare && (state || !needs_run_for_names(session))) {
		if (!state)
			names_learn(&session->clean.trace, NULL, set_up);
		return false;
	}
	/* What holds the time of day may differ only from one second to the next. */
	if (state && clock_now() < session->compared + NSEC_PER_SEC)
		g_usleep((session->compared + NSEC_PER_SEC - clock_now()) /
				 NSEC_PER_USEC +
			 1);
	make(session, &other);
	source->ops->leave(source);
	if (!state)
		names_learn(&session->clean.trace, &other.trace, set_up);
	news = ops->compare && phase_succeeded(&other.run) &&
	       !recording_gap(&other) &&
	       ops->compare(&session->judge.oracle, &other, state);
	recording_clear(&other);
	session_refund(session, start);
	return news;
}

void clean_run_first(struct session *session)
{
	struct source *source = &session->source;
	const struct oracle_ops *ops = oracle_of(source->scenario);
	struct recording *clean = &session->clean;
	struct phase_result verify = {};
	uint64_t start;

	clean->source = source;
	clean->limit = source->limits[PHASE_RUN];
	if (source->ops->actions & session->config->choice.kinds &
	    1U << FAULT_CLOSE)
		clean->extras = TRACE_CLOSES;
	make(session, clean);
	session->compared = clock_now();
	session->run = demand_of(&clean->run);
	if (!phase_succeeded(&clean->run))
		phase_broken(source->scenario, PHASE_RUN,
			     " with no fault injected", &clean->run);
	if (worker_number() == 1)
		learn_report(&clean->trace, session->report);
	if (!ops->learn) {
		int watch = nearby_watch(phase_root());

		verify_all(session, &verify);
		nearby_copy(watch);
	}
	if (!phase_succeeded(&verify))
		phase_broken(source->scenario, PHASE_VERIFY,
			     " after a run with no fault injected", &verify);
	source->ops->leave(source);
	if (!can_be_checked(session))
		return;
	if (!ops->learn && clean->trace.nr_acks && worker_number() == 1)
		try_starting_state(session);
	if (share(session, clean))
		source->ops->adopt_start(clean);
	if (!can_be_checked(session))
		return;
	remark(session, clean);
	start = clock_now();
	if (ops->learn)
		ops->learn(&session->judge.oracle, &verify);
	session->judge.usual = demand_of(&verify);
	set_limits(session,
		   ops->learn ? (clock_now() - start) / 2 : verify.duration);
	clean_run_compare(session, NULL);
}

static const char *find_flaw(const struct phase_result *run)
{
	g_autofree char *ending = phase_ending(run), *flaw = NULL;

	if (phase_succeeded(run))
		return NULL;
	if (run->end == PHASE_TIMED_OUT)
		return "did not end in time, so only its start was explored; raise --run-timeout";
	flaw = g_strdup_printf("%s, though no request failed", ending);
	return g_intern_string(flaw);
}

bool clean_run_other(struct session *session, struct recording *recording)
{
	const char *name = timing_names[recording->timing], *gap;

	if (!load(session, recording)) {
		make(session, recording);
		session->source.ops->leave(&session->source);
		recording->flaw = find_flaw(&recording->run);
		share(session, recording);
	}
	gap = recording_gap(recording);
	if (gap)
		report_warn(session->report, "the %s run was left out: it %s",
			    name, gap);
	else if (recording->flaw)
		report_warn(session->report, "the %s run %s", name,
			    recording->flaw);
	remark(session, recording);
	return !gap;
}

/* All lines in one write, or several in one that is the size of a buffer. */
static bool comes_in_blocks(const struct trace *trace)
{
	for (size_t i = 1; i < trace->nr_acks; i++) {
		size_t call = trace->acks[i].call;
		uint64_t length = trace->calls[call].length;

		if (call == trace->acks[i - 1].call &&
		    (length % STDIO_BLOCK == 0 || length > 4 * STDIO_BLOCK ||
		     (i == trace->nr_acks - 1 && call == trace->acks[0].call)))
			return true;
	}
	return false;
}

void clean_run_warn_of_acks(struct session *session)
{
	static const char advice[] =
		"print and flush each line at once (fflush, python -u, stdbuf -oL)";
	const struct trace *trace = &session->clean.trace;
	struct report *report = session->report;

	if (!trace->nr_acks &&
	    session->source.scenario->oracle != ORACLE_VERIFY)
		return;
	if (!trace->nr_acks)
		report_warn(
			report,
			"nothing was acknowledged: run printed no whole line, so verify cannot know what must survive");
	else if (!session->acks_are_timely && trace->nr_acks > 1)
		report_warn(
			report,
			"all acknowledgements came at exit, so a loss before then goes unnoticed; %s",
			advice);
	else if (!session->acks_are_timely)
		report_note(report, "the only acknowledgement came at exit");
	else if (comes_in_blocks(trace))
		report_warn(
			report,
			"acknowledgements came late, in blocks from a buffer; %s",
			advice);
}
