// SPDX-License-Identifier: GPL-2.0-only
/* From a failed run to the likely mistake and its usual fix. */
#include "loop/server/server.h"
#include "trace/stack.h"
#include "util/units.h"

#define SHOWN_DISTURBANCES 4
/* Of an output, on each side of the first difference. */
#define EXCERPT 160
/* Events that are kept after the last disturbance. */
#define AFTERMATH 8

static void explain_disturbance(struct finding *finding,
				const struct disturbance *last)
{
	switch (last->kind) {
	case DISTURB_SHORT:
	case DISTURB_SIGNAL_SHORT:
		if (last->op == FICKLE_OP_WRITE)
			loop_explain(
				finding,
				"It goes wrong when a write takes only a part of its bytes.",
				"Advance by the count that the write returns. Keep the rest, and write it when the socket is writable.");
		else
			loop_explain(
				finding,
				"It goes wrong when input arrives in pieces.",
				"Keep what has arrived until a whole message is there. One read is not one message.");
		break;
	case DISTURB_EAGAIN:
	case DISTURB_WAKE:
		loop_explain(
			finding,
			"It goes wrong when a socket that was reported ready gives EAGAIN, or when all that was late then arrives at once.",
			"After EAGAIN keep the connection and its data, and wait again. Read until EAGAIN or 0, also after a hang-up.");
		break;
	case DISTURB_EINTR:
		loop_explain(
			finding,
			"It goes wrong when a signal that it handles interrupts a call.",
			"Repeat the call after EINTR, or install the handler with SA_RESTART.");
		break;
	case DISTURB_ECONNABORTED:
	case DISTURB_EMFILE:
		loop_explain(
			finding,
			"It goes wrong when accept fails for a moment.",
			"Keep listening. After ECONNABORTED accept again, and after EMFILE do so once a descriptor is free.");
		break;
	case DISTURB_RESET:
		loop_explain(
			finding, "It goes wrong when a connection is reset.",
			"On any error, close that connection and drop all its state. Ignore SIGPIPE, or send with MSG_NOSIGNAL.");
		break;
	}
}

static void diagnose(struct finding *finding, const struct exchange *run,
		     const struct disturbance *last)
{
	const struct trial *trial = &run->trial;

	if (trial->outcome == TRIAL_SPIN)
		loop_explain_spin(finding, trial->events);
	else
		explain_disturbance(finding, last);
	if (trial->wake == WAKE_HELPED)
		loop_explain_more(
			finding,
			"An extra wake-up restores progress: it waits for an edge that has already passed.");
	if (run->after_break)
		loop_explain_more(
			finding,
			"It is the next client that fails, although it was not disturbed. A client that depends on what an unfinished run has stored looks the same.");
	if (trial_in_doubt(trial))
		loop_explain_more(
			finding,
			"Nothing changed in %s, but %s might yet end that; raise --patience to wait longer.",
			format_duration(trial->spec->patience).text,
			trial->waker);
}

static char *describe_plan(const GArray *plan)
{
	GString *text = g_string_new("");

	for (guint i = 0; i < MIN(plan->len, SHOWN_DISTURBANCES); i++) {
		g_autofree char *phrase = disturbance_phrase(
			&g_array_index(plan, struct disturbance, i));

		g_string_append_printf(text, "%s%s", i ? "; " : "", phrase);
	}
	if (plan->len > SHOWN_DISTURBANCES)
		g_string_append_printf(text, "; and %u more",
				       plan->len - SHOWN_DISTURBANCES);
	return g_string_free(text, false);
}

/* A spin is told by its end, and all else by what follows the last disturbance. */
static size_t events_that_matter(const struct trial *trial)
{
	const struct fickle_event *events = (void *)trial->events->data;
	size_t count = trial->events->len, end = count;

	while (end && !(events[end - 1].rule &&
			events[end - 1].op <= FICKLE_OP_ACCEPT))
		end--;
	if (end && trial->outcome != TRIAL_SPIN)
		count = MIN(count, end + AFTERMATH);
	return count;
}

static void add_difference(struct finding *finding, GBytes *usual, GBytes *now)
{
	size_t usual_size, size, same = 0, from;
	const char *a = g_bytes_get_data(usual, &usual_size);
	const char *b = g_bytes_get_data(now, &size);

	while (same < MIN(size, usual_size) && a[same] == b[same])
		same++;
	for (from = same; from && same - from < EXCERPT && a[from - 1] != '\n';)
		from--;
	if (same == size && same == usual_size)
		return;
	loop_add_bytes(finding, "first run", usual, from,
		       same - from + EXCERPT);
	if (from == size)
		finding_add_output(finding, "this run", "(nothing)",
				   strlen("(nothing)"));
	loop_add_bytes(finding, "this run", now, from, same - from + EXCERPT);
}

static void add_site(struct finding *finding, const struct exchange *located)
{
	const GArray *frames = stack_frames(located->site.stack);
	g_autofree char *call = disturbance_phrase(&located->last);
	struct report_site *site = finding_add_site(finding, "disturbed", call,
						    located->site.command);

	for (guint i = 0; i < frames->len; i++)
		site_add_frame(site,
			       &g_array_index(frames, struct report_frame, i));
}

void server_add_finding(struct runner *runner, const struct exchange *failed,
			const struct exchange *located)
{
	const struct trial *trial = &failed->trial;
	const char *stack = located->site.stack;
	const GArray *plan = failed->fired;
	g_autofree char *disturbances = plan_format(plan);
	g_autofree char *cause = NULL;
	struct finding *finding;

	stack_explain(stack, runner->report);
	if (stack && *stack)
		cause = g_strdup_printf("%s %s %08x", side_name(trial->side),
					trial_class(trial), g_str_hash(stack));
	finding = runner_fail(runner, trial, events_that_matter(trial), cause);
	if (located->site.rule)
		add_site(finding, located);
	diagnose(finding, failed,
		 located->site.rule ? &located->last :
				      &g_array_index(plan, struct disturbance,
						     plan->len - 1));
	if (plan->len > 1 || !located->site.rule)
		finding->fault = describe_plan(plan);
	if (trial->outcome == TRIAL_WRONG_BYTES && !trial->spec->status_only)
		add_difference(finding, failed->reference->first.output,
			       failed->answer.output);
	else if (trial->outcome == TRIAL_WRONG_BYTES)
		loop_add_bytes(finding, "output", failed->answer.output, 0,
			       SIZE_MAX);
	for (int side = LOOP_SERVER; side <= LOOP_CLIENT; side++)
		loop_add_bytes(finding, side_name(side), trial->logs[side], 0,
			       SIZE_MAX);
	json_set_text(finding->extra, "side", side_name(trial->side));
	json_set_text(finding->extra, "case", trial->what->name);
	json_set_text(finding->extra, "disturbances", disturbances);
}
