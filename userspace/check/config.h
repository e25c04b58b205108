/* SPDX-License-Identifier: GPL-2.0-only */
/* What the user asked of "fickle check". */
#ifndef CHECK_CONFIG_H
#define CHECK_CONFIG_H

#include "check/plan/faults.h"
#include "check/scenario.h"
#include "util/macros.h"

#define CHECK_DEFAULT_SIZE (4 * GIB)
#define CHECK_DEFAULT_MEMORY (4 * GIB)
#define CHECK_DEFAULT_LOG_LIMIT (1536 * MIB)

enum family { FAMILY_POWER, FAMILY_FSYNC, NR_FAMILIES };

/* The recorded runs. */
enum run_mode {
	RUN_UNDISTURBED,
	RUN_METADATA_FIRST,
	RUN_DATA_FIRST,
	NR_RUN_MODES
};

/* Both end with NULL. */
extern const char *const family_names[];
extern const char *const run_mode_names[];

struct check_config {
	struct scenario scenario;
	const char *subject; /* the scenario, as the report calls it */
	unsigned int filesystems, families, runs; /* masks */
	struct strlist mkfs_options, mount_options; /* "[FS:]OPTIONS" */
	uint64_t size, unit;
	struct aim aim;
	struct fault_choice choice;
	bool second_cut;
	bool no_skip_equal;
	uint64_t seed;
	uint64_t budget;
	uint64_t max_states; /* of a worker on a filesystem; 0 for no limit */
	uint64_t limits[NR_PHASES]; /* 0: chosen from the baseline */
	uint64_t log_limit;
	uint64_t shard, shards; /* from 1 */
	uint64_t job, jobs; /* @job is from 1 in a worker, and otherwise 0 */
	const char *recording; /* a folder that shards and jobs share */
	bool keeps_recording; /* the folder is the user's */
	bool record_only;
	const char *baseline;
	const char *out;
	const char *kernel;
	uint64_t memory;
};

/* Checks, here or in VMs, and reports. Returns the exit status. */
int check_main(const struct check_config *config);

#endif
