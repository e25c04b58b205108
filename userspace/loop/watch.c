// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tells rest from a hang and work from a spin, by counters and thread states.
 * The clock alone never yields a finding, so a slow machine cannot.
 */
#include "loop/activity.h"
#include "loop/run.h"
#include "loop/wakers.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/units.h"

/* An exit closes the stream a moment before its status is known. */
#define EXIT_NEWS_TIME (200 * NSEC_PER_MSEC)

static uint64_t progress(const struct loop_run *run)
{
	return loop_stat(run, FICKLE_STAT_READ_BYTES) +
	       loop_stat(run, FICKLE_STAT_WRITE_BYTES) +
	       !!loop_stat(run, FICKLE_STAT_END_READS);
}

static uint64_t calls(const struct loop_run *run)
{
	return loop_stat(run, FICKLE_STAT_READS) +
	       loop_stat(run, FICKLE_STAT_WRITES) +
	       loop_stat(run, FICKLE_STAT_POLLS);
}

static void look(struct loop_run *run, struct activity *watch)
{
	struct threads threads;

	programs_wait(&run->program, 1, watch->pause);
	threads = threads_look(NO_THREADS, run->program.proc);
	loop_look(run);
	activity_add_look(watch, threads, progress(run), calls(run));
}

/* HUP alone can tell a program of the end. Closing shows that it has. */
static bool has_closed_one(const struct loop_run *run)
{
	return !run->spec->socket && run->spec->in_fd != run->spec->out_fd &&
	       loop_stat(run, FICKLE_STAT_OPEN) < 2;
}

/* All is through, and the end has been read if the program cares for it. */
static bool work_is_done(const struct loop_run *run)
{
	return run->matched == run->fed &&
	       (run->may_linger || loop_stat(run, FICKLE_STAT_END_READS) ||
		has_closed_one(run));
}

/*
 * Whether it may be leaving input queued until a whole record is there. On a
 * stream it must ask how much there is. A socket has ways that leave no trace.
 */
static bool may_await_more(const struct loop_run *run)
{
	return !run->ended && (run->spec->socket ||
			       loop_stat(run, FICKLE_STAT_PEEKS) > run->peeks);
}

/* Whether the next move is the program's: the far end has nothing to take. */
static bool owes(const struct loop_run *run, enum loop_wait wait)
{
	if (loop_excused(run) || loop_stat(run, FICKLE_STAT_OUTPUT_BYTES))
		return false;
	if (wait == LOOP_FOR_EXIT)
		return !work_is_done(run);
	return loop_stat(run, FICKLE_STAT_INPUT_BYTES) && !may_await_more(run);
}

/* A terminal announces each further piece that it moves to its read buffer. */
static bool announce_again(struct loop_run *run)
{
	uint64_t read = loop_stat(run, FICKLE_STAT_READ_BYTES);

	if (!run->wakes_after_read || run->announced == read ||
	    !loop_stat(run, FICKLE_STAT_INPUT_BYTES))
		return false;
	run->announced = read;
	loop_must(run, fickle_wake_up(run->dev, FICKLE_READY_IN));
	return true;
}

static void try_a_wake_up(struct loop_run *run, struct activity *watch)
{
	uint64_t progress_before = progress(run), calls_before = calls(run);
	bool heard = loop_stat(run, FICKLE_STAT_POLLERS) || run->spec->socket;

	loop_must(run,
		  fickle_wake_up(run->dev, FICKLE_READY_IN | FICKLE_READY_OUT));
	*watch = ACTIVITY_START;
	while (!watch->still_looks && watch->looks < IDLE_LOOKS &&
	       progress(run) == progress_before && !run->program.sandbox.gone &&
	       run->outcome == LOOP_GOING)
		look(run, watch);
	run->wake_helped = heard && progress(run) != progress_before;
	run->wake_noticed = heard && calls(run) != calls_before;
}

static void judge_stall(struct loop_run *run, struct activity *watch,
			const char *waker)
{
	loop_keep_evidence(run);
	try_a_wake_up(run, watch);
	if (run->outcome != LOOP_GOING)
		return;
	run->waker = waker;
	run->outcome = !waker || run->wake_helped ? LOOP_HANG : LOOP_UNDECIDED;
	if (run->outcome == LOOP_UNDECIDED)
		run->doubt = xasprintf(
			"the program slept for %s with work to do, but %s might yet wake it; raise --patience to wait longer",
			format_duration(run->spec->patience).text, waker);
}

static bool sleeps_for_good(const struct loop_run *run,
			    const struct activity *watch)
{
	return activity_is_frozen(watch) &&
	       !find_waker(run->program.proc, &run->known);
}

/* A timer that has just fired is no longer to be seen, but what it woke is. */
static bool sleeps_on(struct loop_run *run, struct activity *watch)
{
	look(run, watch);
	return watch->still_looks;
}

/* For a program whose move it is. */
static void judge_silence(struct loop_run *run, struct activity *watch)
{
	if (sleeps_for_good(run, watch)) {
		if (sleeps_on(run, watch))
			judge_stall(run, watch, NULL);
	} else if (activity_slept_for(watch, run->spec->patience)) {
		judge_stall(run, watch,
			    find_waker(run->program.proc, &run->known) ?:
				    "whatever keeps waking it");
	} else if (activity_ran_for(watch, run->spec->timeout)) {
		run->outcome = LOOP_UNDECIDED;
		run->doubt = xasprintf(
			"the program was busy for %s without moving a byte; raise --timeout to wait longer",
			format_duration(run->spec->timeout).text);
	}
}

/* A program that is done gets time to exit, or to write what it should not. */
static bool stays(struct loop_run *run, struct activity *watch)
{
	if (run->may_linger || loop_excused(run))
		return watch->looks >= HANG_LOOKS;
	if (sleeps_for_good(run, watch))
		return sleeps_on(run, watch);
	return watch->looks >= HANG_LOOKS &&
	       watch->last_look - watch->since >= run->spec->patience;
}

/* For a program that owes nothing. */
static bool wait_is_over(struct loop_run *run, struct activity *watch,
			 enum loop_wait wait)
{
	if (watch->restless)
		return false;
	if (wait == LOOP_FOR_A_WHILE)
		return watch->looks >= IDLE_LOOKS;
	if (wait == LOOP_FOR_EXIT && !loop_stat(run, FICKLE_STAT_OUTPUT_BYTES))
		return stays(run, watch);
	return watch->still_looks || watch->looks >= RESTLESS_LOOKS;
}

void loop_watch(struct loop_run *run, enum loop_wait wait)
{
	struct activity watch = ACTIVITY_START;

	while (run->outcome == LOOP_GOING) {
		look(run, &watch);
		if (run->program.sandbox.gone ||
		    (watch.still_looks && !loop_stat(run, FICKLE_STAT_OPEN))) {
			if (!run->program.sandbox.exited)
				programs_wait(&run->program, 1, EXIT_NEWS_TIME);
			loop_judge_exit(run);
		} else if (activity_spins(&watch)) {
			loop_decide(run, LOOP_SPIN);
		} else if (loop_stat(run, FICKLE_STAT_GAPS) &&
			   !loop_stat(run, FICKLE_STAT_OUTPUT_BYTES)) {
			/* A real socket's output has room again once it is empty. */
			loop_must(run, fickle_wake_up(run->dev, 0));
			watch = ACTIVITY_START;
		} else if (!owes(run, wait)) {
			if (wait_is_over(run, &watch, wait))
				return;
		} else if (watch.looks && announce_again(run)) {
			watch = ACTIVITY_START;
		} else {
			judge_silence(run, &watch);
		}
	}
}
