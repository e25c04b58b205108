/* SPDX-License-Identifier: GPL-2.0-only */
/* A recorded run, from which crash states are built without running it again. */
#ifndef CHECK_RECORDING_H
#define CHECK_RECORDING_H

#include "check/config.h"
#include "check/formats/archive.h"
#include "check/guest/rig.h"
#include "check/plan/state.h"

struct recording {
	struct rig *rig;
	enum run_mode mode;
	struct history history;
	struct phase_result run;
	uint64_t log_bytes, dirtied_bytes;
	uint64_t unsampled; /* calls that were let pass undisturbed */
	char *flaw; /* how a disturbed run fell short, or NULL */
	uint64_t stamp_before,
		stamp_after; /* see tree_stamp(); baseline only */

	/* It has the log, and then rolls forward through the settled writes. */
	struct fickle_dev *disk;
	size_t settled;

	/* One that was read from a file has these in place of a log. */
	struct archive archive;
	const char **data; /* of each entry; NULL for zeroes */
	struct fickle_dev *base;
	const char *kernel; /* or NULL, if the file does not say */
};

/*
 * Both need @rig and @mode, and leave the live filesystem mounted. The first
 * records run from the starting state. The second records the mount of the
 * scratch disk's state and verify on it, and fails if that log overflows.
 */
void recording_of_run(struct recording *recording, uint64_t limit,
		      uint64_t seed);
bool recording_of_recovery(struct recording *recording, uint64_t seed);

/* Unmounts, and goes back to where the log starts. */
void recording_rewind(struct recording *recording);

/* Puts a crash state on the scratch disk. */
void recording_build(struct recording *recording, const struct crash_plan *plan,
		     const struct crash_state *state);

/* Gives back the module's memory, and keeps the history. */
void recording_release(struct recording *recording);
void recording_free(struct recording *recording);

#endif
