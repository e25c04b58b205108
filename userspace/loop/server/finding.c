// SPDX-License-Identifier: GPL-2.0-only
/* From a failed run to the likely mistake and its usual fix. */
#include "loop/server/finding.h"

#include <stdlib.h>

#include "device/names.h"
#include "loop/events.h"
#include "trace/stack.h"
#include "util/alloc.h"
#include "util/units.h"

#define SHOWN_DISTURBANCES 4
/* Of an output, on each side of the first difference. */
#define EXCERPT 160
/* Events that are kept after the last disturbance. */
#define AFTERMATH 8

static const char *const classes[] = {
	[TRIAL_HANG] = "hang",
	[TRIAL_SPIN] = "spin",
	[TRIAL_WRONG_BYTES] = "wrong-bytes",
	[TRIAL_CRASH] = "crash",
	[TRIAL_LEAK] = "leak",
};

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

static void add_to_diagnosis(struct finding *finding, const char *sentence)
{
	char *first = finding->diagnosis;

	finding->diagnosis = xasprintf("%s %s", first, sentence);
	free(first);
}

static void diagnose(struct finding *finding, const struct trial *trial,
		     const struct disturbance *last)
{
	g_autofree char *doubt = NULL;

	if (trial->outcome == TRIAL_SPIN)
		loop_explain_spin(finding, (void *)trial->events->data,
				  trial->events->len);
	else
		explain_disturbance(finding, last);
	if (trial->wake_helped)
		add_to_diagnosis(
			finding,
			"An extra wake-up restores progress: it waits for an edge that has already passed.");
	if (trial->after_break)
		add_to_diagnosis(
			finding,
			"It is the next client that fails, although it was not disturbed. A client that depends on what an unfinished run has stored looks the same.");
	finding->inconclusive =
		trial->waker && !trial->wake_helped &&
		(trial->outcome == TRIAL_HANG || trial->outcome == TRIAL_LEAK);
	if (!finding->inconclusive)
		return;
	doubt = xasprintf(
		"Nothing changed in %s, but %s might yet end that; raise --patience to wait longer.",
		format_duration(trial->spec->patience).text, trial->waker);
	add_to_diagnosis(finding, doubt);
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
static void add_events(struct finding *finding, const struct trial *trial)
{
	const struct fickle_event *events = (void *)trial->events->data;
	size_t count = trial->events->len, end = count;

	while (end && !(events[end - 1].rule &&
			events[end - 1].op <= FICKLE_OP_ACCEPT))
		end--;
	if (end && trial->outcome != TRIAL_SPIN)
		count = MIN(count, end + AFTERMATH);
	loop_add_events(finding, events, count);
}

static void add_bytes(struct finding *finding, const char *name, GBytes *bytes,
		      size_t from, size_t most)
{
	size_t size = 0;
	const char *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;

	if (size > from)
		finding_add_output(finding, name, data + from,
				   MIN(size - from, most));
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
	add_bytes(finding, "first run", usual, from, same - from + EXCERPT);
	if (from == size)
		finding_add_output(finding, "this run", "(nothing)",
				   strlen("(nothing)"));
	add_bytes(finding, "this run", now, from, same - from + EXCERPT);
}

static void add_site(struct finding *finding, const struct trial *located)
{
	const GArray *frames = stack_frames(located->site.stack);
	g_autofree char *call = disturbance_phrase(&located->last);
	struct report_site *site = finding_add_site(finding, "disturbed", call,
						    located->site.command);

	for (guint i = 0; i < frames->len; i++)
		site_add_frame(site,
			       &g_array_index(frames, struct report_frame, i));
}

static void fill_in(struct finding *finding, const struct trial *failed,
		    const struct trial *located)
{
	const GArray *plan = failed->fired;
	g_autofree char *disturbances = plan_format(plan);

	if (located->site.rule)
		add_site(finding, located);
	diagnose(finding, failed,
		 located->site.rule ? &located->last :
				      &g_array_index(plan, struct disturbance,
						     plan->len - 1));
	if (plan->len > 1 || !located->site.rule)
		finding->fault = describe_plan(plan);
	add_events(finding, failed);
	if (failed->outcome == TRIAL_WRONG_BYTES && !failed->spec->status_only)
		add_difference(finding, failed->reference->first.output,
			       failed->answer.output);
	else if (failed->outcome == TRIAL_WRONG_BYTES)
		add_bytes(finding, "output", failed->answer.output, 0,
			  SIZE_MAX);
	for (int side = LOOP_SERVER; side <= LOOP_CLIENT; side++)
		add_bytes(finding, side_name(side), failed->logs[side], 0,
			  SIZE_MAX);
	json_set_text(finding->extra, "side", side_name(failed->side));
	json_set_text(finding->extra, "case", failed->what->name);
	json_set_text(finding->extra, "disturbances", disturbances);
}

const struct finding *server_add_finding(struct report *report,
					 const char *name,
					 const struct trial *failed,
					 const struct trial *located)
{
	const char *class = classes[failed->outcome];
	const char *stack = located->site.stack;
	g_autofree char *key = xasprintf("%s/%s", name, class);
	g_autofree char *identity = NULL;
	struct finding *finding;

	if (stack && *stack)
		identity = xasprintf("%s %s %08x", side_name(failed->side),
				     class, g_str_hash(stack));
	finding = report_find(report, identity ?: key);
	if (!finding) {
		finding = report_add_finding(report, key, class, "%s: %s", name,
					     failed->what_happened);
		finding->identity.site = g_steal_pointer(&identity);
		finding->case_name = xstrdup(name);
		fill_in(finding, failed, located);
	}
	loop_add_case(finding, name, key);
	return finding;
}
