// SPDX-License-Identifier: GPL-2.0-only
/* A run that cannot follow its own clean end says nothing by failing after a kill. */
#include "check/family/families.h"
#include "check/run/workdir.h"
#include "check/source/recording.h"

static size_t last_output(const struct trace *trace)
{
	size_t i = trace->nr_calls;

	while (i && trace->calls[--i].kind != CALL_OUTPUT)
		continue;
	return i;
}

/* Returns why it does not apply, or NULL. */
static const char *try_twice(struct session *session, enum second_run how)
{
	struct source *source = &session->source;
	struct recording twice = { .source = source,
				   .limit = source->limits[PHASE_RUN],
				   .second_run = how };
	const struct state end = { .recording = &twice };
	g_autoptr(GVariant) expectation = NULL;
	const char *why = "it fails";
	struct decision decision;
	size_t lines;

	recording_make(&twice);
	if (twice.overflowed)
		why = "it writes more than --log-limit or --memory allows";
	if (!twice.spoiled &&
	    (phase_succeeded(&twice.run) ||
	     (how == SECOND_RUN_BEGUN && twice.run.end == PHASE_STOPPED))) {
		lines = twice.trace.nr_acks;
		/* A cut may come just before the line that it was stopped at. */
		if (!phase_succeeded(&twice.run))
			lines = trace_acks_before(&twice.trace,
						  last_output(&twice.trace));
		expectation = judge_expectation(&session->judge, &end);
		workdir_set_past(twice.trace.output->str,
				 trace_acks_size(&twice.trace, lines), 0);
		oracle_of(source->scenario)
			->test(source, expectation, &decision);
		why = decision.outcome == OUTCOME_ACCEPTED ?
			      NULL :
			      "its files are rejected";
	}
	source->ops->leave(source);
	recording_clear(&twice);
	return why;
}

bool restart_applies(struct session *session)
{
	const char *why = try_twice(session, SECOND_RUN_WHOLE);

	session->restarts = !why;
	if (session->config->named_families & 1U << FAMILY_RESTART)
		return true;
	/* One that starts over ends well, but has first undone its own work. */
	why = why ?: try_twice(session, SECOND_RUN_BEGUN);
	if (why)
		report_note(
			session->report,
			"restart was not tried: %s when run is started again after a clean end",
			why);
	return !why;
}
