// SPDX-License-Identifier: GPL-2.0-only
/* From a verdict and its evidence to the likely mistake and its usual fix. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "loop/run.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/units.h"

/* How many of a spin's events show what it goes round on. */
#define SPIN_EVENTS 24

static void explain(struct finding *finding, const char *diagnosis,
		    const char *fix)
{
	finding->diagnosis = xstrdup(diagnosis);
	finding->fix = xstrdup(fix);
}

static char *describe_hang(const struct loop_run *run, struct finding *finding)
{
	size_t unread = run->stats[FICKLE_STAT_INPUT_BYTES];
	size_t unwritten = run->fed - run->matched;

	if (run->wake_helped)
		explain(finding,
			"An extra wake-up restores progress: the program waits for an edge that has already passed.",
			"With edge triggering, read and write until EAGAIN before waiting again, and remember readiness that could not be used at once.");
	else if (run->wake_noticed)
		explain(finding,
			"An extra wake-up reaches the program, but does not restore progress.",
			"Handle every event that can be reported: read on HUP and ERR as on IN, and ask for OUT while output is pending.");
	else if (run->stats[FICKLE_STAT_POLLERS])
		explain(finding,
			"An extra wake-up does not restore progress: the descriptor is registered, but not for what is ready.",
			"Re-arm EPOLLONESHOT with EPOLL_CTL_MOD after each event, and restore interest that was switched off under back-pressure.");
	else
		explain(finding,
			"An extra wake-up does not restore progress: nothing is waiting on the descriptor.",
			"Register the descriptor, or submit the next request, again after each event; look for threads that wait for one another.");
	if (run->alarm_clock) {
		char *first = finding->diagnosis;

		finding->diagnosis =
			xasprintf("%s In %s of sleep, %s did not help.", first,
				  format_duration(run->spec->patience).text,
				  run->alarm_clock);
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

/* The bits that keep waking the program, and whether its calls get nowhere. */
struct treadmill {
	uint32_t ready;
	bool refused;
	bool at_end;
};

static struct treadmill study_spin(const struct loop_run *run)
{
	size_t i = run->nr_events > SPIN_EVENTS ? run->nr_events - SPIN_EVENTS :
						  0;
	struct treadmill seen = {};

	for (; i < run->nr_events; i++) {
		const struct fickle_event *event = &run->events[i];

		if (event->op == FICKLE_OP_POLL)
			seen.ready |= event->result & event->detail;
		else if (event->result == -EAGAIN)
			seen.refused = true;
		else if (event->op == FICKLE_OP_READ && event->length)
			seen.at_end = true;
	}
	return seen;
}

static char *describe_spin(const struct loop_run *run, struct finding *finding)
{
	struct treadmill seen = study_spin(run);

	if (seen.at_end)
		explain(finding, "It keeps reading at the end of the input.",
			"Once a read returns 0 or fails, stop reading and remove the descriptor from the poll set.");
	else if (seen.refused)
		explain(finding, "It repeats a call that gets EAGAIN.",
			"After EAGAIN, wait until the descriptor is ready.");
	else if (seen.ready & (FICKLE_READY_ERR | FICKLE_READY_HUP))
		explain(finding,
			"ERR or HUP is reported again and again, and the program does not act on it.",
			"ERR and HUP are reported whatever was asked for. Read or write to learn the cause, and remove a descriptor that has to wait from the poll set.");
	else if (seen.ready & FICKLE_READY_OUT)
		explain(finding,
			"It stays registered for OUT with nothing to write.",
			"With level triggering, ask for OUT only while output is pending.");
	else if (seen.ready)
		explain(finding,
			"It stays registered for input that it does not read.",
			"With level triggering, stop asking for IN and RDHUP while the buffer is full and after the end.");
	else
		explain(finding, "It polls without sleeping; nothing is ready.",
			"Wait without a time limit, or until the next timer is due.");
	return xasprintf("makes %d calls or polls without moving a byte",
			 LOOP_SPIN_CALLS);
}

static char *describe_early_exit(const struct loop_run *run,
				 struct finding *finding)
{
	size_t unread = run->stats[FICKLE_STAT_INPUT_BYTES];
	char *fate = program_fate(&run->program);
	char *title;

	if (run->ended) {
		explain(finding,
			"It stopped after the hang-up, before a read had reported the end.",
			"HUP and RDHUP mean that no more will arrive, not that all has been read, and a short read proves nothing. Read until 0 or an error.");
		title = xasprintf("%s with %zu byte%s of input unread", fate,
				  unread, plural(unread));
	} else {
		explain(finding,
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
		explain(finding,
			"The output goes wrong where a write was short or got EAGAIN.",
			"Advance by the count that a write returns, keep the rest, and write all of it before reading more or exiting.");
	else if (truncated)
		explain(finding, "It read these bytes, but never wrote them.",
			"At the end of the input, finish writing before exiting.");
	else
		explain(finding, "The output is not a copy of the input.",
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

struct finding *loop_add_finding(const struct loop_run *run,
				 struct report *report)
{
	const struct loop_case *what = run->what;
	const char *class = verdicts[run->outcome].class;
	char *key = xasprintf("%s/%s", what->name, class);
	struct finding *finding;
	char *phrase;

	finding = report_add_finding(report, key, class, "%s", what->name);
	phrase = verdicts[run->outcome].describe(run, finding);
	free(finding->title);
	finding->title = xasprintf("%s: the program %s", what->name, phrase);
	finding->case_name = xstrdup(what->name);
	finding->fault = xasprintf("%s, as on %s", what->what, what->real);
	loop_add_events(finding, run->events, events_that_matter(run));
	if (run->outcome == LOOP_HANG)
		json_object_object_add(
			finding->extra, "wake_restores_progress",
			json_object_new_boolean(run->wake_helped));

	if (run->log_size)
		finding_add_output(finding, "program", run->log, run->log_size);
	free(phrase);
	free(key);
	return finding;
}
