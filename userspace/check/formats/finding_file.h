/* SPDX-License-Identifier: GPL-2.0-only */
/* A finding as a file: all that replay needs on another machine. */
#ifndef CHECK_FORMATS_FINDING_FILE_H
#define CHECK_FORMATS_FINDING_FILE_H

#include <fickle.h>

#include "check/formats/archive.h"
#include "check/plan/faults.h"
#include "check/scenario.h"

#define FINDING_SUFFIX ".fickle"

/* Any string may be NULL, but a file without a filesystem is refused. */
struct finding_file {
	const char *version, *kernel;
	const char *key, *class, *title, *description;
	const char *filesystem, *mount_options;
	uint64_t size, unit;
	const char *folder, *user;
	uint64_t uid, gid; /* of @user, as the disk has them; or 0 */
	const char *commands[NR_PHASES];
	uint64_t has_folder;
	uint64_t run_limit, verify_limit;
	uint64_t last_pid;
	uint64_t verify_status;
	const char *acks;
	size_t acks_size;

	/* If set, the disk is the starting state, and run meets @fault. */
	uint64_t rerun;
	struct fault fault;

	struct archive archive; /* of one that was read; the strings lie in it */
};

/* Stores the scenario's folder too. Returns 0 or an errno. */
int finding_file_write(const char *path, const struct finding_file *file,
		       struct fickle_dev *disk);

/* Fills in the rest from @file's archive. Returns NULL, or why it cannot. */
const char *finding_file_parse(struct finding_file *file);

/* Whether the scenario's programs are still in their folder, unchanged. */
bool finding_file_matches_folder(const struct finding_file *file);
/* Writes the stored folder to @folder. Returns 0, or -1 with errno set. */
int finding_file_unpack(const struct finding_file *file, const char *folder);

#endif
