// SPDX-License-Identifier: GPL-2.0-only
/* fickle check: does a program lose what it has acknowledged? */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "check/config.h"
#include "check/guest/filesystems.h"
#include "cli/commands.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/units.h"
#include "vm/worker.h"

#define ALL(count) ((1U << (count)) - 1)
#define MAX_JOBS 256
#define MAX_SHARDS 65536
#define MAX_TIME (365ULL * 24 * 3600 * NSEC_PER_SEC)

static struct check_config config = {
	.filesystems = 1,
	.families = ALL(NR_FAMILIES),
	.runs = ALL(NR_RUN_MODES),
	.size = CHECK_DEFAULT_SIZE,
	.unit = FICKLE_BLOCK_SIZE,
	.choice = { .kinds = ALL(NR_FAULT_KINDS),
		    .lastings = ALL(NR_LASTINGS),
		    .caches = ALL(NR_CACHES),
		    .errors = { EIO, ENOSPC } },
	.seed = 1,
	.budget = 300 * NSEC_PER_SEC,
	.log_limit = CHECK_DEFAULT_LOG_LIMIT,
	.shard = 1,
	.shards = 1,
	.jobs = 1,
};

static const char *parse_shard(const struct opt *opt, const char *text)
{
	char *first = xstrndup(text, strcspn(text, "/"));
	const char *second = text + strlen(first);
	bool bad = !*second || parse_count(first, &config.shard) ||
		   parse_count(second + 1, &config.shards) || !config.shard ||
		   config.shard > config.shards || config.shards > MAX_SHARDS;

	free(first);
	return bad ? "not a shard; write K/N, with K from 1 to N, like 2/4" :
		     NULL;
}

static const char *parse_errors(const struct opt *opt, const char *text)
{
	int *errors = config.choice.errors, error = 0;
	struct strlist names = {};
	bool good = true;

	errors[0] = 0;
	errors[1] = 0;
	strlist_split(&names, text, ",");
	for (size_t i = 0; i < names.count && good; i++) {
		good = !parse_errno(names.items[i], &error) &&
		       (error == EIO || error == ENOSPC);
		errors[errors[0] && errors[0] != error] = error;
	}
	strlist_free(&names);
	return good ? NULL :
		      "a disk fails writes with EIO or ENOSPC; give one or both";
}

static int check_disk(void)
{
	if (FICKLE_BLOCK_SIZE % config.unit)
		return fail(
			STATUS_USAGE,
			"--unit %" PRIu64
			": not a power of two; give 512, 1024, 2048 or 4096",
			config.unit);
	if (config.size % FICKLE_BLOCK_SIZE)
		return fail(STATUS_USAGE,
			    "--size %" PRIu64
			    ": not whole blocks; give a multiple of 4096",
			    config.size);
	for (size_t i = 0; filesystem_names[i]; i++)
		if ((config.filesystems & 1U << i) &&
		    config.size < filesystems[i].min_size)
			return fail(
				STATUS_USAGE,
				"--size %s: too small for %s; give at least %s",
				format_exact_size(config.size).text,
				filesystem_names[i],
				format_exact_size(filesystems[i].min_size).text);
	return 0;
}

static int run(int argc, char **argv)
{
	if (config.record_only && !config.recording)
		return fail(
			STATUS_USAGE,
			"--record-only: nowhere to record; give --recording DIR");
	if (check_disk() || scenario_load(&config.scenario, argv[0]))
		return STATUS_USAGE;
	config.subject = argv[0] ?: config.scenario.commands[PHASE_RUN];
	config.job = worker_number();
	config.jobs = worker_count() ?: config.jobs;
	return check_main(&config);
}

#define COMMAND(kind) .string = &config.scenario.commands[kind]
#define LIMIT(kind) .duration = &config.limits[kind], .min = 1, .max = MAX_TIME

static const struct opt options[] = {
	{ "setup", "C", "shell command that makes the starting state",
	  COMMAND(PHASE_SETUP) },
	{ "run", "C", "the workload; each line it prints is an acknowledgement",
	  COMMAND(PHASE_RUN) },
	{ "verify", "C", "exits 0 if a state is acceptable, given $FICKLE_ACKS",
	  COMMAND(PHASE_VERIFY) },
	{ "repair", "C", "what an operator would do to a rejected state",
	  COMMAND(PHASE_REPAIR) },
	{ "user", "NAME", "run them as this user (default root)",
	  .string = &config.scenario.user },

	{ "fs", "LIST", "filesystems (default ext4)",
	  .choice_mask = &config.filesystems, .choices = filesystem_names },
	{ "mkfs-options", "[FS:]TEXT",
	  "more arguments for mkfs; may be repeated",
	  .list = &config.mkfs_options },
	{ "mount-options", "[FS:]LIST",
	  "more mount options, such as data=writeback; may be repeated",
	  .list = &config.mount_options, .letter = 'o' },
	{ "size", "SIZE", "of the disk (default 4G)", .size = &config.size,
	  .min = 1, .max = FICKLE_MAX_SIZE },
	{ "unit", "SIZE", "what the disk writes atomically (default 4096)",
	  .size = &config.unit, .min = FICKLE_SECTOR_SIZE,
	  .max = FICKLE_BLOCK_SIZE },

	{ "faults", "LIST", "fault families (default both)",
	  .choice_mask = &config.families, .choices = family_names },
	{ "path", "GLOB", "aim at these files; may be repeated",
	  .list = &config.aim.paths },
	{ "after", "ACK", "aim after this line of run's output",
	  .string = &config.aim.after },
	{ "before", "ACK", "aim before this line",
	  .string = &config.aim.before },
	{ "runs", "LIST", "power: the recorded runs (default all)",
	  .choice_mask = &config.runs, .choices = run_mode_names },
	{ "second-cut", NULL, "power: also cut while verify recovers a state",
	  .flag = &config.second_cut },
	{ "kind", "LIST", "fsync: the requests that fail (default all)",
	  .choice_mask = &config.choice.kinds, .choices = fault_kind_names },
	{ "errno", "LIST", "fsync: EIO or ENOSPC (default both)",
	  .parse = parse_errors, .once = true },
	{ "lasting", "LIST", "fsync: how long they fail (default all)",
	  .choice_mask = &config.choice.lastings,
	  .choices = fault_lasting_names },
	{ "cache", "LIST", "fsync: the page cache for verify (default all)",
	  .choice_mask = &config.choice.caches, .choices = fault_cache_names },

	{ "seed", "N", "for all that is sampled (default 1)",
	  .count = &config.seed },
	{ "budget", "T", "time for all that follows setup (default 5m)",
	  .duration = &config.budget, .min = 1, .max = MAX_TIME },
	{ "max-states", "N",
	  "stop after so many states of each filesystem and job",
	  .count = &config.max_states, .min = 1 },
	{ "jobs", "N", "VMs that share the work (default 1)",
	  .count = &config.jobs, .min = 1, .max = MAX_JOBS, .letter = 'j' },
	{ "shard", "K/N", "do only the Kth of N parts", .parse = parse_shard },
	{ "recording", "DIR",
	  "keep the recorded runs here, or use those that are; for shards",
	  .string = &config.recording, .given = &config.keeps_recording },
	{ "record-only", NULL, "fill --recording, and check nothing",
	  .flag = &config.record_only },
	{ "no-skip-equal", NULL, "verify even states that equal another",
	  .flag = &config.no_skip_equal },

	{ "setup-timeout", "T", "time limit of setup (default 10m)",
	  LIMIT(PHASE_SETUP) },
	{ "run-timeout", "T", "of run (default: from its time without faults)",
	  LIMIT(PHASE_RUN) },
	{ "verify-timeout", "T", "of verify (default: likewise)",
	  LIMIT(PHASE_VERIFY) },
	{ "repair-timeout", "T", "of repair (default: the budget, at least 1m)",
	  LIMIT(PHASE_REPAIR) },
	{ "log-limit", "SIZE", "the most that a run may write (default 1.5G)",
	  .size = &config.log_limit, .min = 64 * KIB, .max = TIB },
	VM_KERNEL_OPTION(&config.kernel),
	{ "memory", "SIZE",
	  "of each VM (default 4G, or what --log-limit needs)",
	  .size = &config.memory, .min = 256 * MIB },

	{ "baseline", "FILE", "a report.json whose findings are accepted",
	  .string = &config.baseline },
	{ "out", "DIR", "write the reports, and a file for each finding, here",
	  .string = &config.out },

	{ "job-recording", "DIR", "the folder that workers share",
	  .string = &config.recording, .hidden = true },
	{},
};

const struct command check_command = {
	.name = "check",
	.summary =
		"see whether a program loses data to power cuts or failed syncs",
	.operands = "[SCENARIO]",
	.description =
		"Run a workload on a real filesystem, cut the power and fail its writes, and let verify judge each state that results. SCENARIO is a folder with the programs run and verify, and perhaps setup and repair; flags give the same as shell commands. Each starts in the same folder, which is empty at first.\n"
		"Exit status: 0 nothing found, 1 findings, 2 wrong usage or a broken scenario, 3 inconclusive.",
	.example =
		"fickle check examples/sqlite-full --faults power --out out\n"
		"fickle check --run 'echo hi >f && echo saved' \\\n"
		"    --verify '! test -s \"$FICKLE_ACKS\" || grep -q hi f'",
	.options = options,
	.max_operands = 1,
	.run = run,
};
