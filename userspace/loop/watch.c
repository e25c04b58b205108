// SPDX-License-Identifier: GPL-2.0-only
/*
 * Tells rest from a hang and work from a spin, by counters and thread states.
 * The clock alone never yields a finding, so a slow machine cannot.
 */
#include <sys/param.h>

#include "loop/run.h"
#include "loop/threads.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/units.h"

#define FIRST_PAUSE NSEC_PER_MSEC
#define LONGEST_PAUSE (32 * NSEC_PER_MSEC)
#define LONGEST_GAP (4 * LONGEST_PAUSE)
/* Looks to give a program that owes nothing, yet never rests. */
#define RESTLESS_LOOKS 4
/* Looks at a still program, in which the kernel's workers get their turn. */
#define HANG_LOOKS 8
/* Looks that make an idle period, and that see what an extra wake-up does. */
#define IDLE_LOOKS 20
/* A loop that a timer drives makes a few calls each time that it has slept. */
#define CALLS_PER_SLEEP 16

/* What has been seen since the last progress. */
struct watch {
	uint64_t progress;
	uint64_t since;
	uint64_t first_calls, last_calls;
	uint64_t first_sleeps;
	uint64_t asleep_ns;
	uint64_t last_look;
	uint64_t pause;
	unsigned int looks;
	unsigned int still_looks; /* in a row */
	bool churning; /* it makes calls, and hardly sleeps between them */
	struct threads threads;
};

/* Its first look counts as progress, and so starts the counts. */
static const struct watch fresh = { .progress = UINT64_MAX,
				    .pause = FIRST_PAUSE };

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

static void restart(struct loop_run *run, struct watch *watch,
		    struct threads threads)
{
	*watch = (struct watch){
		.progress = progress(run),
		.first_calls = calls(run),
		.last_calls = calls(run),
		.first_sleeps = threads.sleeps,
		.since = clock_now(),
		.last_look = clock_now(),
		.pause = FIRST_PAUSE,
		.threads = threads,
	};
}

static void look(struct loop_run *run, struct watch *watch)
{
	struct threads threads;
	uint64_t now, sleeps;

	/* After a first look that found all asleep, confirm it at once. */
	if (watch->looks || !watch->threads.asleep) {
		program_wait(&run->program, watch->pause);
		if (watch->pause < LONGEST_PAUSE)
			watch->pause *= 2;
	}
	threads = threads_look(run->program.proc);
	loop_look(run);
	if (progress(run) != watch->progress) {
		restart(run, watch, threads);
		return;
	}

	now = clock_now();
	/* While the whole machine stood still, the program had no chance. */
	if (threads.asleep)
		watch->asleep_ns += MIN(now - watch->last_look, LONGEST_GAP);
	if (threads_still(&watch->threads, &threads) &&
	    calls(run) == watch->last_calls)
		watch->still_looks++;
	else
		watch->still_looks = 0;
	/* A thread that ends takes its sleeps along, so both counts start anew. */
	if (threads.ids != watch->threads.ids) {
		watch->first_calls = calls(run);
		watch->first_sleeps = threads.sleeps;
	}
	sleeps = threads.sleeps - watch->first_sleeps;
	watch->churning = calls(run) != watch->last_calls &&
			  (calls(run) - watch->first_calls) / CALLS_PER_SLEEP >=
				  sleeps;
	watch->looks++;
	watch->last_look = now;
	watch->last_calls = calls(run);
	watch->threads = threads;
}

/* HUP alone can tell a program of the end. Closing shows that it has. */
static bool has_closed_one(const struct loop_run *run)
{
	return run->spec->in_fd != run->spec->out_fd &&
	       loop_stat(run, FICKLE_STAT_OPEN) < 2;
}

/* All is through, and the end has been read if the program cares for it. */
static bool work_is_done(const struct loop_run *run)
{
	return run->matched == run->fed &&
	       (run->may_linger || loop_stat(run, FICKLE_STAT_END_READS) ||
		has_closed_one(run));
}

/* Whether the next move is the program's: the far end has nothing to take. */
static bool owes(const struct loop_run *run, enum loop_wait wait)
{
	if (loop_excused(run) || loop_stat(run, FICKLE_STAT_OUTPUT_BYTES))
		return false;
	if (wait == LOOP_FOR_EXIT)
		return !work_is_done(run);
	return loop_stat(run, FICKLE_STAT_INPUT_BYTES);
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

static void try_a_wake_up(struct loop_run *run, struct watch *watch)
{
	uint64_t progress_before = progress(run), calls_before = calls(run);
	bool heard = loop_stat(run, FICKLE_STAT_POLLERS);

	loop_must(run,
		  fickle_wake_up(run->dev, FICKLE_READY_IN | FICKLE_READY_OUT));
	*watch = fresh;
	while (!watch->still_looks && watch->looks < IDLE_LOOKS &&
	       progress(run) == progress_before && !run->program.sandbox.gone &&
	       run->outcome == LOOP_GOING)
		look(run, watch);
	run->wake_helped = heard && progress(run) != progress_before;
	run->wake_noticed = heard && calls(run) != calls_before;
}

static void judge_stall(struct loop_run *run, struct watch *watch,
			const char *alarm_clock)
{
	loop_keep_evidence(run);
	try_a_wake_up(run, watch);
	if (run->outcome != LOOP_GOING)
		return;
	run->alarm_clock = alarm_clock;
	run->outcome = !alarm_clock || run->wake_helped ? LOOP_HANG :
							  LOOP_UNDECIDED;
	if (run->outcome == LOOP_UNDECIDED)
		run->doubt = xasprintf(
			"the program slept for %s with work to do, but %s might yet wake it; raise --patience to wait longer",
			format_duration(run->spec->patience).text, alarm_clock);
}

static bool sleeps_for_good(const struct loop_run *run,
			    const struct watch *watch)
{
	return watch->still_looks && watch->still_looks % HANG_LOOKS == 0 &&
	       !threads_alarm_clock(run->program.proc);
}

/* A timer that has just fired is no longer to be seen, but what it woke is. */
static bool sleeps_on(struct loop_run *run, struct watch *watch)
{
	look(run, watch);
	return watch->still_looks;
}

/* For a program whose move it is. */
static void press(struct loop_run *run, struct watch *watch)
{
	bool out_of_patience = watch->asleep_ns >= run->spec->patience &&
			       watch->looks >= HANG_LOOKS;

	if (sleeps_for_good(run, watch)) {
		if (sleeps_on(run, watch))
			judge_stall(run, watch, NULL);
	} else if (out_of_patience) {
		judge_stall(run, watch,
			    threads_alarm_clock(run->program.proc) ?:
				    "whatever keeps waking it");
	} else if (!watch->threads.asleep &&
		   watch->last_look - watch->since >= run->spec->timeout) {
		run->outcome = LOOP_UNDECIDED;
		run->doubt = xasprintf(
			"the program was busy for %s without moving a byte; raise --timeout to wait longer",
			format_duration(run->spec->timeout).text);
	}
}

/* A program that is done gets time to exit, or to write what it should not. */
static bool stays(struct loop_run *run, struct watch *watch)
{
	if (run->may_linger || loop_excused(run))
		return watch->looks >= HANG_LOOKS;
	if (sleeps_for_good(run, watch))
		return sleeps_on(run, watch);
	return watch->looks >= HANG_LOOKS &&
	       watch->last_look - watch->since >= run->spec->patience;
}

/* For a program that owes nothing. */
static bool wait_is_over(struct loop_run *run, struct watch *watch,
			 enum loop_wait wait)
{
	if (watch->churning)
		return false;
	if (wait == LOOP_FOR_A_WHILE)
		return watch->looks >= IDLE_LOOKS;
	if (wait == LOOP_FOR_EXIT && !loop_stat(run, FICKLE_STAT_OUTPUT_BYTES))
		return stays(run, watch);
	return watch->still_looks || watch->looks >= RESTLESS_LOOKS;
}

void loop_watch(struct loop_run *run, enum loop_wait wait)
{
	struct watch watch = fresh;

	while (run->outcome == LOOP_GOING) {
		look(run, &watch);
		if (run->program.sandbox.gone ||
		    (watch.still_looks && !loop_stat(run, FICKLE_STAT_OPEN))) {
			program_wait(&run->program, FIRST_PAUSE);
			loop_judge_exit(run);
		} else if (watch.churning &&
			   watch.last_calls - watch.first_calls >=
				   LOOP_SPIN_CALLS) {
			loop_decide(run, LOOP_SPIN);
		} else if (!owes(run, wait)) {
			if (wait_is_over(run, &watch, wait))
				return;
		} else if (watch.looks && announce_again(run)) {
			watch = fresh;
		} else {
			press(run, &watch);
		}
	}
}
