// SPDX-License-Identifier: GPL-2.0-only
/* Watches a server and its client for a crash, a hang or a spin. */
#include "loop/server/watch.h"

#include <sys/wait.h>

#include "loop/activity.h"
#include "loop/server/sockets.h"
#include "loop/wakers.h"
#include "util/proc.h"
#include "util/units.h"

/* Bytes are moving, and a look would only slow them down. */
#define BUSY_PAUSE (4 * NSEC_PER_MSEC)

void trial_keep_events(struct trial *trial)
{
	uint64_t cursor = 0;
	guint kept = 0;
	int got;

	do {
		g_array_set_size(trial->events, kept + 1024);
		got = fickle_trace(trial->dev, &cursor,
				   &g_array_index(trial->events,
						  struct fickle_event, kept),
				   1024);
		kept += MAX(got, 0);
	} while (got == 1024 &&
		 kept < trial->info.settings.value[FICKLE_SET_TRACE_EVENTS]);
	g_array_set_size(trial->events, kept);
}

void trial_decide(struct trial *trial, enum trial_outcome outcome,
		  const char *format, ...)
{
	va_list args;

	if (trial->outcome)
		return;
	trial->outcome = outcome;
	va_start(args, format);
	trial->what_happened = g_strdup_vprintf(format, args);
	va_end(args);
	trial_keep_events(trial);
	for (int side = LOOP_SERVER; side <= LOOP_CLIENT; side++)
		if (program_is_running(&trial->programs[side])) {
			g_bytes_unref(trial->logs[side]);
			trial->logs[side] = program_log(&trial->programs[side]);
		}
}

long trial_must(struct trial *trial, long result)
{
	if (result < 0)
		trial_decide(trial, TRIAL_UNDECIDED,
			     "the socket device failed: %s", fickle_error());
	return result;
}

static void read_counters(struct trial *trial)
{
	trial_must(trial, fickle_get_info(trial->dev, &trial->info));
	if (trial_stat(trial, FICKLE_STAT_STARVED))
		trial_decide(trial, TRIAL_UNDECIDED,
			     "the socket device ran out of memory");
}

static uint64_t progress(const struct trial *trial)
{
	return trial_stat(trial, FICKLE_STAT_READ_BYTES) +
	       trial_stat(trial, FICKLE_STAT_WRITE_BYTES) +
	       trial_stat(trial, FICKLE_STAT_CONNECTIONS) +
	       trial_stat(trial, FICKLE_STAT_HITS);
}

static uint64_t calls(const struct trial *trial)
{
	return trial_stat(trial, FICKLE_STAT_READS) +
	       trial_stat(trial, FICKLE_STAT_WRITES) +
	       trial_stat(trial, FICKLE_STAT_ACCEPTS) +
	       trial_stat(trial, FICKLE_STAT_POLLS);
}

static void locate_held_calls(struct trial *trial)
{
	struct fickle_held held;
	uint64_t cursor = 0;

	while (trial_stat(trial, FICKLE_STAT_HELD) &&
	       fickle_held_ops(trial->dev, &cursor, &held, 1) == 1) {
		site_take(&trial->site, trial->dev, &held);
		trial->last = g_array_index(trial->plan, struct disturbance,
					    held.rule - trial->first_rule);
	}
}

/* A server may start another process and exit, or be meant for one client. */
static void judge_server(struct trial *trial)
{
	const struct program *server = &trial->programs[LOOP_SERVER];
	const struct sandbox *sandbox = &server->sandbox;
	g_autofree char *fate = NULL;

	if (!trial->reference || !sandbox->exited)
		return;
	if (trial->reference->one_client ? !WIFSIGNALED(sandbox->status) :
					   !sandbox->status && !sandbox->gone)
		return;
	fate = program_fate(server);
	trial_decide(trial, TRIAL_CRASH, "the server %s",
		     sandbox->status ? fate : "exited");
}

static void look(struct trial *trial, struct activity *watch)
{
	struct threads threads = NO_THREADS;

	programs_wait(trial->programs, ARRAY_SIZE(trial->programs),
		      watch->pause);
	read_counters(trial);
	locate_held_calls(trial);
	watch->descriptors = trial_stat(trial, FICKLE_STAT_OPEN);
	if (progress(trial) != watch->progress) {
		activity_add_look(watch, (struct threads){}, progress(trial),
				  calls(trial));
		watch->pause = BUSY_PAUSE;
	} else {
		for (int side = LOOP_SERVER; side <= LOOP_CLIENT; side++)
			if (program_is_running(&trial->programs[side]))
				threads = threads_look(
					threads, trial->programs[side].proc);
		read_counters(trial);
		activity_add_look(watch, threads, progress(trial),
				  calls(trial));
	}
	judge_server(trial);
	if (activity_spins(watch))
		trial_decide(
			trial, TRIAL_SPIN,
			"the %s makes %d calls or polls without moving a byte",
			side_name(trial->side), SPIN_CALLS);
}

static const char *any_waker(const struct trial *trial)
{
	const struct known_sockets known = { .network = true };
	const char *found = NULL;

	for (int side = LOOP_SERVER; side <= LOOP_CLIENT && !found; side++)
		if (program_is_running(&trial->programs[side]))
			found = find_waker(trial->programs[side].proc, &known);
	return found;
}

/* Whether nothing more is to be expected. @trial->waker then says how surely. */
static bool has_stalled(struct trial *trial, struct activity *watch)
{
	if (trial_stat(trial, FICKLE_STAT_GAPS))
		return false;
	if (activity_is_frozen(watch) && !any_waker(trial)) {
		/* A timer that has just fired is not to be seen, but what it woke is. */
		look(trial, watch);
		trial->waker = NULL;
		return watch->still_looks &&
		       !trial_stat(trial, FICKLE_STAT_GAPS);
	}
	if (activity_ran_for(watch, trial->spec->timeout))
		trial_decide(
			trial, TRIAL_UNDECIDED,
			"the programs were busy for %s without moving a byte; raise --timeout to wait longer",
			format_duration(trial->spec->timeout).text);
	if (!activity_slept_for(watch, trial->spec->patience))
		return false;
	trial->waker = any_waker(trial) ?: "whatever keeps waking them";
	return true;
}

/* A timer may keep a program from ever being still. */
static bool is_at_rest(const struct activity *watch)
{
	return watch->still_looks >= 2 ||
	       (watch->looks >= IDLE_LOOKS && watch->threads.asleep &&
		!watch->restless);
}

bool await_listeners(struct trial *trial)
{
	struct activity watch = ACTIVITY_START;

	while (!trial->outcome &&
	       trial->listeners->len < trial->spec->listeners) {
		look(trial, &watch);
		if (trial->programs[LOOP_SERVER].sandbox.gone ||
		    has_stalled(trial, &watch))
			return false;
	}
	await_rest(trial);
	return true;
}

/* Returns whether it did anything. */
static bool move_on(struct trial *trial, const struct activity *watch)
{
	if (trial->idle->len &&
	    (is_at_rest(watch) ||
	     trial_stat(trial, FICKLE_STAT_HITS) > trial->hits_before)) {
		sockets_close_idle(trial);
		return true;
	}
	if (!trial_stat(trial, FICKLE_STAT_GAPS) ||
	    !trial->info.settings.value[FICKLE_SET_GAP] || !is_at_rest(watch))
		return false;
	trial_must(trial, fickle_wake_up(trial->dev, 0));
	return true;
}

static void judge_stall(struct trial *trial)
{
	struct activity watch = ACTIVITY_START;
	uint64_t before = progress(trial);

	trial_decide(trial, TRIAL_HANG, "the client never finishes");
	fickle_wake_up(trial->dev, FICKLE_READY_IN | FICKLE_READY_OUT);
	while (!watch.still_looks && watch.looks < HANG_LOOKS &&
	       progress(trial) == before)
		look(trial, &watch);
	trial->wake_helped = progress(trial) != before;
}

void await_client(struct trial *trial, bool may_hang)
{
	const struct sandbox *client = &trial->programs[LOOP_CLIENT].sandbox;
	struct activity watch = ACTIVITY_START;

	while (!trial->outcome && !client->exited) {
		look(trial, &watch);
		if (move_on(trial, &watch)) {
			watch = ACTIVITY_START;
		} else if (has_stalled(trial, &watch) && !client->exited) {
			trial->client_hung = true;
			if (!may_hang && !trial->outcome)
				judge_stall(trial);
			return;
		}
	}
}

void await_rest(struct trial *trial)
{
	struct activity watch = ACTIVITY_START;

	while (!trial->outcome) {
		look(trial, &watch);
		if (trial_stat(trial, FICKLE_STAT_GAPS) &&
		    move_on(trial, &watch))
			watch = ACTIVITY_START;
		else if (!trial_stat(trial, FICKLE_STAT_GAPS) &&
			 is_at_rest(&watch))
			return;
		/* It may have other work that never ends. */
		else if (!watch.restless &&
			 activity_ran_for(&watch, trial->spec->patience))
			return;
	}
}

static bool count_one(int dir, const char *name, void *count)
{
	++*(size_t *)count;
	return false;
}

static bool count_in_process(int proc, const char *pid, void *count)
{
	g_autofree char *path = g_strdup_printf("%s/fd", pid);

	if (!g_str_equal(pid, "1"))
		proc_each(proc, path, count_one, count);
	return false;
}

size_t server_descriptors(const struct trial *trial)
{
	size_t count = 0;

	proc_each(trial->programs[LOOP_SERVER].proc, ".", count_in_process,
		  &count);
	return count;
}

bool await_descriptors(struct trial *trial, size_t most)
{
	struct activity watch = ACTIVITY_START;

	while (!trial->outcome && server_descriptors(trial) > most) {
		look(trial, &watch);
		if (has_stalled(trial, &watch))
			break;
	}
	return server_descriptors(trial) <= most;
}
