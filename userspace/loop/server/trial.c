// SPDX-License-Identifier: GPL-2.0-only
/* One run: a new server, on a network of its own, and its clients. */
#include "loop/server/trial.h"

#include <signal.h>
#include <sys/wait.h>

#include "loop/server/sockets.h"
#include "loop/server/watch.h"
#include "util/message.h"
#include "util/text.h"

#define REFERENCE_EVENTS 131072
#define TRIAL_EVENTS 2048
/* A leak is a count that each of so many broken exchanges raises. */
#define LEAK_ROUNDS 3
/* What a shell adds to the signal that killed its command. */
#define SHELL_SIGNAL 128

static int start(struct trial *trial, enum loop_side side)
{
	const char *command = side == LOOP_SERVER ? trial->spec->server :
						    trial->spec->client;
	char *const argv[] = { "sh", "-c", (char *)command, NULL };
	struct program_spec spec = { argv, .handle = sockets_intercept,
				     .context = trial };

	if (side == LOOP_SERVER)
		spec.intercepts = INTERCEPT_LISTEN;
	else if (trial->side == LOOP_CLIENT)
		spec.intercepts = INTERCEPT_CONNECT;
	spec.keeps_output = side == LOOP_CLIENT;
	return program_start(&trial->programs[side], &spec);
}

static int complain(const struct program *program, const char *text)
{
	g_autoptr(GBytes) log = program_log(program);
	g_autofree char *said = text_block(g_bytes_get_data(log, NULL) ?: "",
					   MIN(g_bytes_get_size(log), 4 * KIB));

	return fail(STATUS_USAGE, "%s%s%s", text, *said ? "; it said:\n" : "",
		    g_strchomp(said));
}

static int never_listened(struct trial *trial)
{
	const struct program *server = &trial->programs[LOOP_SERVER];
	g_autofree char *fate = server->sandbox.gone ?
					program_fate(server) :
					g_strdup("went to sleep");
	g_autofree char *text = g_strdup_printf(
		"the server %s with %u of %llu sockets listening", fate,
		trial->listeners->len,
		(unsigned long long)trial->spec->listeners);

	if (!trial->reference)
		return complain(server, text);
	trial_decide(trial, TRIAL_UNDECIDED, "started again, %s", text);
	return 0;
}

static int begin(struct trial *trial)
{
	struct fickle_settings settings = {};
	int status;

	trial->fired = plan_new();
	trial->events = g_array_new(false, false, sizeof(struct fickle_event));
	if (!sockets_begin(trial))
		return fail(
			STATUS_INCONCLUSIVE,
			"cannot make a network namespace: %m; try --kernel, which uses a VM");
	fickle_settings_put(&settings, FICKLE_SET_TRACE_EVENTS,
			    trial->reference ? TRIAL_EVENTS : REFERENCE_EVENTS);
	fickle_settings_put(&settings, FICKLE_SET_SIGNAL, trial->spec->signal);
	fickle_settings_put(&settings, FICKLE_SET_HOLD_HITS, trial->locates);
	if (trial->what && trial->what->slow)
		fickle_settings_put(&settings, FICKLE_SET_GAP,
				    FICKLE_MAX_TIME_NS);
	if (fickle_create(&trial->dev, FICKLE_SOCKET, NULL, &settings, 0) < 0)
		return fail(
			STATUS_INCONCLUSIVE,
			"cannot make a socket device: %s; try --kernel, which uses a VM",
			fickle_error());
	status = start(trial, LOOP_SERVER);
	if (status || await_listeners(trial))
		return status;
	/* Whatever was seen on the way, no case has been played yet. */
	trial->outcome = TRIAL_GOING;
	g_clear_pointer(&trial->what_happened, g_free);
	return never_listened(trial);
}

static void end(struct trial *trial)
{
	trial->off_model = trial->info.state & FICKLE_STATE_OFF_MODEL;
	program_stop(&trial->programs[LOOP_CLIENT]);
	program_stop(&trial->programs[LOOP_SERVER]);
	sockets_end(trial);
	g_clear_pointer(&trial->dev, fickle_close);
}

static void arm(struct trial *trial)
{
	trial->hits_before = trial_stat(trial, FICKLE_STAT_HITS);
	for (guint i = 0; i < trial->plan->len; i++) {
		struct fickle_rule rule = disturbance_rule(
			&g_array_index(trial->plan, struct disturbance, i),
			trial_stat(trial, FICKLE_STAT_CONNECTIONS));
		long id = trial_must(trial, fickle_inject(trial->dev, &rule));

		if (!i)
			trial->first_rule = id;
	}
}

static void disarm(struct trial *trial)
{
	struct fickle_rule rule;
	uint64_t cursor = 0;

	if (!trial->fired->len)
		while (fickle_rules(trial->dev, &cursor, &rule, 1) == 1)
			if (rule.hits)
				g_array_append_val(
					trial->fired,
					g_array_index(
						trial->plan, struct disturbance,
						rule.id - trial->first_rule));
	trial_must(trial, fickle_remove(trial->dev, 0));
}

/* Runs a client to its end, and lets the server come to rest. */
static int exchange(struct trial *trial, bool may_hang)
{
	struct program *client = &trial->programs[LOOP_CLIENT];
	int status;

	if (trial->outcome)
		return 0;
	program_stop(client);
	status = start(trial, LOOP_CLIENT);
	if (status)
		return status;
	await_client(trial, may_hang);
	g_bytes_unref(trial->answer.output);
	trial->answer = (struct answer){ client->sandbox.status,
					 program_output(client) };
	/* What it left running would keep its connections open. */
	if (!trial->outcome) {
		g_bytes_unref(trial->logs[LOOP_CLIENT]);
		trial->logs[LOOP_CLIENT] = program_log(client);
		program_stop(client);
	}
	await_rest(trial);
	return 0;
}

static bool is_crash(int status)
{
	int signal = WIFSIGNALED(status) ? WTERMSIG(status) :
					   WEXITSTATUS(status) - SHELL_SIGNAL;

	return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL ||
	       signal == SIGFPE || signal == SIGABRT;
}

static void judge_status(struct trial *trial, bool may_fail)
{
	int status = trial->answer.status,
	    usual = trial->reference->first.status;
	g_autofree char *fate = exit_phrase(status);

	if (status == usual)
		return;
	if (trial->side == LOOP_CLIENT && is_crash(status))
		trial_decide(trial, TRIAL_CRASH, "the client %s", fate);
	else if (!may_fail)
		trial_decide(trial, TRIAL_WRONG_BYTES, "the client %s", fate);
}

static void judge_output(struct trial *trial)
{
	if (!trial->spec->status_only &&
	    !g_bytes_equal(trial->answer.output,
			   trial->reference->first.output))
		trial_decide(trial, TRIAL_WRONG_BYTES,
			     "the client's output differs");
}

static int disturbed_exchange(struct trial *trial, bool may_hang)
{
	int status;

	if (trial->what->with_idle) {
		sockets_open_idle(trial);
		await_rest(trial);
	}
	arm(trial);
	status = exchange(trial, may_hang);
	disarm(trial);
	sockets_close_idle(trial);
	return status;
}

/* The first client may fail in any way, and the second must be served. */
static int break_and_serve(struct trial *trial)
{
	int status = disturbed_exchange(trial, true);

	if (status || trial->outcome)
		return status;
	status = exchange(trial, false);
	if (trial->reference->same_status)
		judge_status(trial, false);
	if (trial->reference->same_output)
		judge_output(trial);
	trial->after_break = trial->outcome == TRIAL_HANG ||
			     trial->outcome == TRIAL_WRONG_BYTES;
	return status;
}

static int play_break(struct trial *trial)
{
	size_t before = trial->reference->descriptors, first = 0;

	for (int round = 0; round < LEAK_ROUNDS; round++) {
		int status = break_and_serve(trial);
		size_t now = server_descriptors(trial);

		if (status || trial->outcome || now <= before ||
		    trial->reference->descriptors_grow)
			return status;
		before = now;
		first = first ?: now;
	}
	if (!await_descriptors(trial, first))
		trial_decide(
			trial, TRIAL_LEAK,
			"the server has %zu more descriptors after %d broken exchanges",
			server_descriptors(trial) -
				trial->reference->descriptors,
			LEAK_ROUNDS);
	return 0;
}

static int play(struct trial *trial)
{
	bool breaks = trial->what->breaks;
	int status;

	if (breaks && trial->side == LOOP_SERVER)
		return play_break(trial);
	status = disturbed_exchange(trial, false);
	if (status || trial->outcome)
		return status;
	judge_status(trial, breaks);
	if (!breaks)
		judge_output(trial);
	return 0;
}

int trial_run(struct trial *trial)
{
	int status = begin(trial);

	if (!status && !trial->outcome)
		status = play(trial);
	end(trial);
	return status;
}

static void keep_calls(struct trial *trial, struct reference *reference,
		       uint64_t earlier)
{
	trial_keep_events(trial);
	reference->calls_lost = trial_stat(trial, FICKLE_STAT_TRACE_DROPPED);
	for (guint i = 0; i < trial->events->len; i++) {
		struct fickle_event event =
			g_array_index(trial->events, struct fickle_event, i);

		if (!plan_counts(&event) || event.connection <= earlier)
			continue;
		event.connection -= earlier;
		g_array_append_val(reference->calls, event);
	}
}

static int learn(struct trial *trial, struct reference *reference)
{
	const struct sandbox *server = &trial->programs[LOOP_SERVER].sandbox;
	uint64_t earlier = trial_stat(trial, FICKLE_STAT_CONNECTIONS);
	int status = exchange(trial, false);
	size_t descriptors;

	if (status || trial->outcome)
		return status;
	keep_calls(trial, reference, earlier);
	reference->first = (struct answer){ trial->answer.status,
					    g_bytes_ref(trial->answer.output) };
	reference->one_client = server->gone || server->status;
	if (reference->one_client || trial->side == LOOP_CLIENT ||
	    !reference->calls->len)
		return 0;

	descriptors = server_descriptors(trial);
	status = exchange(trial, true);
	reference->one_client = server->gone || trial->client_hung;
	reference->same_status = trial->answer.status ==
				 reference->first.status;
	reference->same_output =
		reference->same_status &&
		g_bytes_equal(trial->answer.output, reference->first.output);
	reference->descriptors = server_descriptors(trial);
	reference->descriptors_grow = reference->descriptors > descriptors;
	return status;
}

int trial_run_reference(struct trial *trial, struct reference *reference)
{
	int status = begin(trial);

	reference->calls =
		g_array_new(false, false, sizeof(struct fickle_event));
	if (!status)
		status = learn(trial, reference);
	end(trial);
	return status;
}

void trial_free(struct trial *trial)
{
	g_clear_pointer(&trial->fired, g_array_unref);
	g_clear_pointer(&trial->events, g_array_unref);
	g_free(trial->what_happened);
	g_free(trial->refusal);
	g_free(trial->site.command);
	g_bytes_unref(trial->answer.output);
	g_bytes_unref(trial->logs[LOOP_SERVER]);
	g_bytes_unref(trial->logs[LOOP_CLIENT]);
	*trial = (struct trial){};
}

void reference_free(struct reference *reference)
{
	g_array_unref(reference->calls);
	g_bytes_unref(reference->first.output);
}
