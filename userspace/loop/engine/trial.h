/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A trial is one run of a program whose descriptors belong to a device. Its peer
 * is a script or a second program; either way it is watched alike. Each look reads
 * the device's counters and the states of all threads, which tell rest from a hang
 * and work from a spin. The clock alone never yields a finding, so a slow machine
 * cannot.
 */
#ifndef LOOP_ENGINE_TRIAL_H
#define LOOP_ENGINE_TRIAL_H

#include <fickle.h>

#include "loop/engine/activity.h"
#include "loop/engine/outside.h"
#include "loop/engine/program.h"
#include "loop/engine/spec.h"

enum trial_outcome {
	TRIAL_GOING, /* at the end, it has passed */
	TRIAL_HANG,
	TRIAL_SPIN,
	TRIAL_WRONG_BYTES,
	TRIAL_EARLY_EXIT,
	TRIAL_CRASH,
	TRIAL_LEAK,
	TRIAL_UNDECIDED,
};

/* What one more wake-up did to a program that hung. */
enum wake_effect {
	WAKE_UNHEARD, /* nothing waited for it */
	WAKE_IGNORED,
	WAKE_NOTICED, /* it led to a poll or a call */
	WAKE_HELPED,
};

struct trial {
	const struct loop_spec *spec;
	const struct loop_case *what;
	enum loop_side side;
	void (*at_look)(struct trial *trial); /* optional */

	struct fickle_dev *dev;
	struct fickle_info info; /* as of the latest look */
	struct program programs[2]; /* by enum loop_side */
	struct known_sockets known;

	/* The first outcome stays, with the evidence of that moment. */
	enum trial_outcome outcome;
	char *what_happened; /* "the server exited with status 1" */
	GArray *events;
	GBytes *logs[2]; /* by enum loop_side */
	const char *waker; /* what might yet have ended a hang or a leak */
	enum wake_effect wake;
};

static inline uint64_t trial_stat(const struct trial *trial,
				  enum fickle_stat stat)
{
	return trial->info.stats[stat];
}

/* Whether only the patience ran out, which proves nothing. */
static inline bool trial_in_doubt(const struct trial *trial)
{
	return trial->waker && trial->wake != WAKE_HELPED &&
	       (trial->outcome == TRIAL_HANG || trial->outcome == TRIAL_LEAK);
}

/* The class of its finding: "wrong-bytes". */
const char *trial_class(const struct trial *trial);

/* Says that @what cannot be done, for @cause, and returns the exit status. */
int trial_cannot(const char *what, const char *cause);

/* Makes the device, which keeps @events. Returns 0, or as trial_cannot() does. */
int trial_begin(struct trial *trial, unsigned int type,
		struct fickle_settings *settings, uint64_t events);
/* Kills the programs and closes the device. The outcome stays until it is freed. */
void trial_end(struct trial *trial);
void trial_free(struct trial *trial);

void trial_decide(struct trial *trial, enum trial_outcome outcome,
		  const char *format, ...) __printf(3, 4);
/* Passes on libfickle's @result. A failure leaves the trial undecided. */
long trial_must(struct trial *trial, long result);
void trial_keep_events(struct trial *trial);
void trial_read_counters(struct trial *trial);

/* Pauses, and looks once. It decides on a spin. */
void trial_look(struct trial *trial, struct activity *watch);
/* Whether all threads sleep, and nothing but the checker could wake one. */
bool trial_sleeps_for_good(struct trial *trial, struct activity *watch);
/* Whether nothing more is to be expected. @trial->waker then says how surely. */
bool trial_has_stalled(struct trial *trial, struct activity *watch);
/* For a hang: sends one more wake-up, and sets @trial->wake. */
void trial_try_a_wake_up(struct trial *trial);

#endif
