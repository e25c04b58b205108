/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A story is a list of steps in the current folder, such as "write a 8 1; fsync a". A
 * step is a verb, a name, and another name or numbers, which mostly count blocks.
 */
#ifndef FSYNC_STORY_H
#define FSYNC_STORY_H

#include <stdint.h>
#include <sys/stat.h>

#include "subject.h"

/* What each story starts from, once it is synced. */
#define STORY_START "mkdir d; write a 0 8; write d/a 0 1; fsync a"
#define LONG "a_name_that_is_too_long_to_be_kept_within_a_dentry"

#define NR_PATHS 10
#define NR_FACTS 11

/* The names that a story may use, if its files are to be compared. */
extern const char *const story_paths[NR_PATHS];

/* Starts zeroed. */
struct outcome {
	char syncs[320]; /* how each went, and what it logged */
	char last_synced[64];
	int sync_error;
	uint64_t facts[NR_PATHS][NR_FACTS];
};

/* Makes a folder at the top of the filesystem, unless it is there, and goes into it. */
__attribute__((format(printf, 2, 3))) int story_enter(struct subject *s,
						      const char *format, ...);

/* Stops at a step that fails, unless that is a sync. Returns 0 or a negative errno. */
int story_tell(struct subject *s, const char *steps, struct outcome *outcome);

/* Each step does this first, so that chance does not decide whether a time changes. */
void await_tick(void);

/* facts.c: notes all about the file that was synced last; of others, name, size and data. */
void story_describe(struct outcome *outcome);

/*
 * Its syncs, and then "kept", or what differs from that now: "changed a:size=0 d/a:name".
 * The text lasts until the next call.
 */
const char *story_ending(const struct outcome *before);

/* Whether the name, data or attributes of the file that was synced last differ. */
bool story_sync_is_undone(const struct outcome *before);

/* logged.c: what a sync has left on the disk, as far as the trace shows it. */

void logged_begin(struct subject *s);
/*
 * "commit", "log" or "nothing", and the number of flushes. For a log there follows
 * each sort of entry, as in "2e5": two extents, of five blocks together. Of Btrfs's
 * log, only the entries of the NR_PATHS @inodes count.
 */
const char *logged_end(struct subject *s, const uint64_t *inodes);

#endif
