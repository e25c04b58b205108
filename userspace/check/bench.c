// SPDX-License-Identifier: GPL-2.0-only
/* The same state and the same verify, with and without a check's isolation. */
#include "check/bench.h"

#include <spawn.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check/power.h"
#include "util/alloc.h"

struct state_bench {
	struct check_config config;
	struct session session;
	struct recording recording;
	struct power_explorer explorer;
	struct power_state state;
};

struct state_bench *state_bench_open(void)
{
	struct state_bench *bench = xcalloc(1, sizeof(*bench));
	struct scenario *scenario = &bench->config.scenario;
	struct rig *rig = &bench->session.rig;
	const struct span whole = {};

	scenario->commands[PHASE_RUN] =
		"echo kept >file && sync file . && echo 1";
	scenario->commands[PHASE_VERIFY] = "grep -q kept " CHECK_WORK "/file";
	if (scenario_load(scenario, NULL))
		exit(STATUS_USAGE);
	bench->config.no_skip_equal = true;
	bench->session.config = &bench->config;
	bench->session.judge.rig = rig;
	rig->scenario = scenario;
	rig->spec = (struct disk_spec){ .fs = filesystem_find("ext4"),
					.size = CHECK_DEFAULT_SIZE,
					.unit = FICKLE_BLOCK_SIZE };
	rig_open(rig);
	rig_set_up(rig);
	bench->recording.rig = rig;
	recording_of_run(&bench->recording, 0, 0);
	recording_rewind(&bench->recording);
	power_open(&bench->explorer, &bench->session, &bench->recording,
		   &whole);
	bench->state.explorer = &bench->explorer;
	state_source_next(&bench->explorer.source, &bench->state.state);
	return bench;
}

void state_bench_checked(struct state_bench *bench)
{
	struct trial trial = power_trial(&bench->state);
	struct judgement judgement;

	judge_trial(&bench->session.judge, &trial, &judgement);
	if (judgement.outcome != OUTCOME_ACCEPTED)
		die(STATUS_INCONCLUSIVE, "the timed crash state was rejected");
}

void state_bench_bare(struct state_bench *bench)
{
	const char *argv[] = { "sh", "-c",
			       bench->config.scenario.commands[PHASE_VERIFY],
			       NULL };
	struct rig *rig = &bench->session.rig;
	int status;
	pid_t pid;

	recording_build(&bench->recording, &bench->explorer.plan,
			&bench->state.state);
	if (filesystem_mount(&rig->spec, fickle_path(rig->scratch)) ||
	    posix_spawn(&pid, "/bin/sh", NULL, NULL, (char **)argv, environ) ||
	    waitpid(pid, &status, 0) < 0 || status || umount(CHECK_MOUNT))
		die(STATUS_INCONCLUSIVE, "the timed crash state was rejected");
}

void state_bench_close(struct state_bench *bench)
{
	state_free(&bench->state.state);
	power_close(&bench->explorer);
	recording_free(&bench->recording);
	rig_close(&bench->session.rig);
	free(bench->config.scenario.folder);
	free(bench);
}
