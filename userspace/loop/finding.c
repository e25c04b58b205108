// SPDX-License-Identifier: GPL-2.0-only
/* From a verdict and its evidence to the likely mistake and its usual fix. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "loop/activity.h"
#include "loop/events.h"
#include "loop/run.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/units.h"

static char *describe_hang(const struct loop_run *run, struct finding *finding)
{
	size_t unread = run->stats[FICKLE_STAT_INPUT_BYTES];
	size_t unwritten = run->fed - run->matched;

	if (run->wake_helped)
		loop_explain(
			finding,
			"An extra wake-up restores progress: the program waits for an edge that has already passed.",
			"With edge triggering, read and write until EAGAIN before waiting again, and remember readiness that could not be used at once.");
	else if (run->wake_noticed)
		loop_explain(
			finding,
			"An extra wake-up reaches the program, but does not restore progress.",
			"Handle every event that can be reported: read on HUP and ERR as on IN, and ask for OUT while output is pending.");
	else if (run->stats[FICKLE_STAT_POLLERS])
		loop_explain(
			finding,
			"An extra wake-up does not restore progress: the descriptor is registered, but not for what is ready.",
			"Re-arm EPOLLONESHOT with EPOLL_CTL_MOD after each event, and restore interest that was switched off under back-pressure.");
	else
		loop_explain(
			finding,
			"An extra wake-up does not restore progress: nothing is waiting for what is ready.",
			"Register the descriptor, or submit the next request, again after each event; look for threads that wait for one another.");
	if (run->waker) {
		char *first = finding->diagnosis;

		finding->diagnosis = xasprintf(
			"%s In %s of sleep, %s did not help.", first,
			format_duration(run->spec->patience).text, run->waker);
		free(first);
	}

	if (unread)
		return xasprintf("sleeps with %zu byte%s of input waiting",
				 unread, plural(unread));
	if (unwritten)
		return xasprintf("sleeps with %zu byte%s still to write",
				 unwritten, plural(unwritten));
	return xstrdup("sleeps without having read the end of its input");
}

static char *describe_spin(const struct loop_run *run, struct finding *finding)
{
	loop_explain_spin(finding, run->events, run->nr_events);
	return xasprintf("makes %d calls or polls without moving a byte",
			 SPIN_CALLS);
}

static char *describe_early_exit(const struct loop_run *run,
				 struct finding *finding)
{
	size_t unread = run->stats[FICKLE_STAT_INPUT_BYTES];
	char *fate = program_fate(&run->program);
	char *title;

	if (run->ended) {
		loop_explain(
			finding,
			"It stopped after the hang-up, before a read had reported the end.",
			"HUP and RDHUP mean that no more will arrive, not that all has been read, and a short read proves nothing. Read until 0 or an error.");
		title = xasprintf("%s with %zu byte%s of input unread", fate,
				  unread, plural(unread));
	} else {
		loop_explain(
			finding,
			"It stopped while the input was open, and no error had been injected.",
			"Only a read of 0 is the end. After EAGAIN wait for readiness, and after a short count go on.");
		title = xasprintf("%s before the end of its input", fate);
	}
	free(fate);
	return title;
}

static void add_excerpt(struct finding *finding, const char *name,
			const char *text, size_t size, size_t at)
{
	size_t from = at - at % LOOP_LINE;

	if (size > from + 3 * LOOP_LINE)
		size = from + 3 * LOOP_LINE;
	if (size > from)
		finding_add_output(finding, name, text + from, size - from);
}

static bool is_short_write(const struct fickle_event *event)
{
	return event->op == FICKLE_OP_WRITE &&
	       (event->result < 0 || (uint64_t)event->result < event->length);
}

/* Whether a write that was short or refused stopped where the output is wrong. */
static bool write_stopped_there(const struct loop_run *run)
{
	for (size_t i = 0; i < run->nr_events; i++) {
		const struct fickle_event *event = &run->events[i];
		uint64_t end =
			event->offset + (event->result > 0 ? event->result : 0);

		/* What follows can be right by chance for a few bytes. */
		if (is_short_write(event) && end <= run->matched &&
		    run->matched - end < LOOP_LINE)
			return true;
	}
	return false;
}

static char *describe_wrong_bytes(const struct loop_run *run,
				  struct finding *finding)
{
	size_t missing = run->fed - run->matched;
	bool truncated = run->matched == run->drained;

	add_excerpt(finding, "input", run->input, run->fed, run->matched);
	add_excerpt(finding, "output", run->output, run->drained, run->matched);
	if (write_stopped_there(run))
		loop_explain(
			finding,
			"The output goes wrong where a write was short or got EAGAIN.",
			"Advance by the count that a write returns, keep the rest, and write all of it before reading more or exiting.");
	else if (truncated)
		loop_explain(
			finding, "It read these bytes, but never wrote them.",
			"At the end of the input, finish writing before exiting.");
	else
		loop_explain(
			finding, "The output is not a copy of the input.",
			"Write just the bytes that each read returns, once and in order, and send messages elsewhere.");
	if (truncated)
		return xasprintf("never writes the last %zu byte%s", missing,
				 plural(missing));
	return xasprintf("writes something other than its input at byte %zu",
			 run->matched);
}

/* The story of wrong bytes ends with the write that made them. */
static size_t events_that_matter(const struct loop_run *run)
{
	if (run->outcome != LOOP_WRONG_BYTES)
		return run->nr_events;
	for (size_t i = 0; i < run->nr_events; i++) {
		const struct fickle_event *event = &run->events[i];

		if (event->op == FICKLE_OP_WRITE && event->result > 0 &&
		    event->offset + event->result > run->matched)
			return i + 1;
	}
	return run->nr_events;
}

static const struct {
	const char *class;
	char *(*describe)(const struct loop_run *run, struct finding *finding);
} verdicts[] = {
	[LOOP_HANG] = { "hang", describe_hang },
	[LOOP_SPIN] = { "spin", describe_spin },
	[LOOP_WRONG_BYTES] = { "wrong-bytes", describe_wrong_bytes },
	[LOOP_EARLY_EXIT] = { "early-exit", describe_early_exit },
};

static void fill_in(const struct loop_run *run, struct finding *finding)
{
	const struct loop_case *what = run->what;
	g_autofree char *phrase = verdicts[run->outcome].describe(run, finding);

	free(finding->title);
	finding->title = xasprintf("%s: the program %s", what->name, phrase);
	finding->case_name = xstrdup(what->name);
	if (run->outcome == LOOP_EARLY_EXIT)
		finding->identity.site = xasprintf("status %d after %zu bytes",
						   run->program.sandbox.status,
						   run->matched);
	finding->fault = xasprintf("%s, as on %s", what->what, what->real);
	loop_add_events(finding, run->events, events_that_matter(run));
	if (run->outcome == LOOP_HANG)
		json_set_bool(finding->extra, "wake_restores_progress",
			      run->wake_helped);
	if (g_bytes_get_size(run->log))
		finding_add_output(finding, "program",
				   g_bytes_get_data(run->log, NULL),
				   g_bytes_get_size(run->log));
}

/*
 * Cases share a finding if they get the same diagnosis, or if the program exits in
 * the same way after the same output.
 */
static struct finding *same_cause(const struct report *report,
				  const struct finding *draft)
{
	for (size_t i = 0; i < report->nr_findings; i++) {
		struct finding *earlier = report->findings[i];

		if (!strcmp(earlier->diagnosis, draft->diagnosis) ||
		    identity_matches(&earlier->identity, IDENTITY_SAME_RUN,
				     &draft->identity))
			return earlier;
	}
	return NULL;
}

void loop_add_finding(const struct loop_run *run, struct report *report)
{
	const char *class = verdicts[run->outcome].class;
	g_autofree char *key = xasprintf("%s/%s", run->what->name, class);
	struct report *drafts = report_new(LOOP_TOOL);
	struct finding *finding =
		report_add_finding(drafts, key, class, "%s", key);

	fill_in(run, finding);
	finding = same_cause(report, finding);
	report_free(drafts);
	if (!finding) {
		finding = report_add_finding(report, key, class, "%s", key);
		fill_in(run, finding);
	}
	loop_add_case(finding, run->what->name, key);
}
