// SPDX-License-Identifier: GPL-2.0-only
/* Runs verify, or a shell, on the very disk that a check found. */
#include "check/replay.h"

#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "check/config.h"
#include "check/fault_run.h"
#include "check/formats/finding_file.h"
#include "check/formats/image.h"
#include "check/guest/machine.h"
#include "sandbox/isolate.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"
#include "vm/worker.h"

#define UNPACKED CHECK_ROOT "/scenario"
#define NOT_RUNNABLE 126 /* the shell's statuses for that */
#define NOT_FOUND 127

static void put_row(const char *label, const char *text)
{
	char *safe = text_line(text ?: "unknown");

	printf("%-13s", label);
	text_put_wrapped(stdout, safe, 13, 13);
	free(safe);
}

static void put_output(const char *name, const char *output, size_t size)
{
	char *said = text_block(output, size);

	for (char *line = strtok(said, "\n"); line; line = strtok(NULL, "\n")) {
		printf("%-13s| %s\n", name, line);
		name = "";
	}
	free(said);
}

static void introduce(const struct finding_file *file)
{
	struct utsname system;

	put_row("finding", file->title);
	put_row("class", file->class);
	put_row("fault", file->description);
	if (!uname(&system) && file->kernel &&
	    strcmp(system.release, file->kernel) != 0) {
		put_row("found on", file->kernel);
		put_row("replayed on", system.release);
	}
}

/* The folder itself is best, as its programs may use what lies around it. */
static int find_scenario(const struct replay_config *config,
			 const struct finding_file *file,
			 struct scenario *scenario)
{
	const char *folder = config->scenario;
	int status;

	scenario->user = file->user;
	if (file->user && file->uid && !getpwnam(file->user))
		scenario->user = "0";
	if (!folder)
		memcpy(scenario->commands, file->commands,
		       sizeof(file->commands));
	if (config->verify)
		scenario->commands[PHASE_VERIFY] = config->verify;
	if (!file->rerun)
		scenario->commands[PHASE_RUN] = ":";
	if (!folder && file->has_folder) {
		folder = file->folder;
		if (access(folder, X_OK) ||
		    !finding_file_matches_folder(file)) {
			folder = UNPACKED;
			put_row("scenario",
				"the copy in the finding, as the folder is gone or has changed; --scenario names another");
			if (finding_file_unpack(file, folder))
				return fail(STATUS_INCONCLUSIVE,
					    "cannot unpack the scenario: %m");
		}
	}
	status = scenario_load(scenario, folder);
	/* A name has other numbers on another machine, and the disk has these. */
	if (file->user && file->uid && file->uid != scenario->uid) {
		scenario->user = file->user;
		scenario->uid = file->uid;
		scenario->gid = file->gid;
		scenario->nr_groups = 0;
	}
	if (!status && !folder && !access(file->folder, X_OK)) {
		free(scenario->folder);
		scenario->folder = xstrdup(file->folder);
	}
	return status;
}

/* Returns 0 with the state mounted, or the exit status. */
static int rerun(struct rig *rig, const struct finding_file *file)
{
	struct fault_run run;
	char *ending;

	rig->log_limit = rig_free_memory() / 2;
	fault_run(rig, &file->fault, NULL, &run);
	ending = phase_ending(&run.run);
	put_row("run again", ending);
	put_output("run said", run.run.output, run.run.output_size);
	free(ending);
	history_free(&run.history);
	if (!run.hits || run.spoiled) {
		puts("INCONCLUSIVE: the fault did not fire in this run");
		return STATUS_INCONCLUSIVE;
	}
	if (!run.shut_down)
		return 0;
	rig_unmount(rig);
	if (!rig_mount(rig, rig->scratch))
		return 0;
	puts("INCONCLUSIVE: the filesystem gave up, and does not mount again");
	return STATUS_INCONCLUSIVE;
}

static int mount_state(struct rig *rig, const struct finding_file *file)
{
	int watch = machine_watch_messages(), error;
	char *said;

	rig_copy(rig->scratch, rig->base, FICKLE_VIEW_CURRENT);
	rig_set_acks(file->acks, file->acks_size);
	error = rig_mount(rig, rig->scratch);
	said = machine_messages(watch);
	if (error) {
		put_output("kernel said", said, strlen(said));
		printf("INCONCLUSIVE: the filesystem does not mount: %s\n",
		       strerror(-error));
	}
	free(said);
	return error ? STATUS_INCONCLUSIVE : 0;
}

static int open_shell(struct rig *rig)
{
	const struct phase phase = { .scenario = rig->scenario,
				     .kind = PHASE_VERIFY,
				     .shell = true };
	struct phase_result result;

	puts("This shell is where verify would start. $FICKLE_ACKS holds the acknowledgements.");
	fflush(stdout);
	phase_run(&phase, &result);
	/* The shell could not give the terminal back across its namespace. */
	signal(SIGTTOU, SIG_IGN);
	tcsetpgrp(STDIN_FILENO, getpgrp());
	return STATUS_OK;
}

/* The same verify on the same disk should fail as it did. */
static bool fails_otherwise(const struct replay_config *config,
			    const struct finding_file *file,
			    const struct phase_result *result)
{
	if (result->end != PHASE_EXITED ||
	    (uint64_t)result->status == file->verify_status)
		return false;
	return result->status == NOT_RUNNABLE || result->status == NOT_FOUND ||
	       !(file->rerun || config->verify || config->scenario);
}

static int run_verify(struct rig *rig, const struct replay_config *config,
		      const struct finding_file *file)
{
	struct phase_result result;
	int status = STATUS_FINDINGS;
	char *ending;

	rig_phase(rig, PHASE_VERIFY, &result);
	put_output("verify said", result.output, result.output_size);
	ending = phase_ending(&result);
	if (phase_succeeded(&result)) {
		puts("DID NOT RECUR: verify accepts the state");
		status = STATUS_OK;
	} else if (fails_otherwise(config, file, &result)) {
		printf("INCONCLUSIVE: verify %s, which it did not before; something that it needs may be missing here\n",
		       ending);
		status = STATUS_INCONCLUSIVE;
	} else {
		printf("RECURRED: verify %s\n", ending);
	}
	free(ending);
	return status;
}

static int replay_here(const struct replay_config *config,
		       const struct finding_file *file)
{
	static struct scenario scenario;
	struct rig rig = {
		.scenario = &scenario,
		.spec = { .fs = filesystem_find(file->filesystem),
			  .mount_options = file->mount_options,
			  .size = file->size,
			  .unit = file->unit },
		/* This machine may be slower, and its caches are cold. */
		.limits[PHASE_RUN] = 3 * file->run_limit,
		.limits[PHASE_VERIFY] = config->verify_limit ?:
						3 * file->verify_limit,
	};
	int status;

	machine_enter();
	introduce(file);
	status = find_scenario(config, file, &scenario);
	if (status)
		return status;
	fflush(stdout);
	rig_open(&rig);
	isolate_avoid_pids(file->last_pid);
	image_get(&file->archive, rig.base);
	status = file->rerun ? rerun(&rig, file) : mount_state(&rig, file);
	if (!status)
		status = config->shell ? open_shell(&rig) :
					 run_verify(&rig, config, file);
	rig_close(&rig);
	return status;
}

int replay_main(const struct replay_config *config)
{
	struct finding_file file = {};
	const char *refusal = archive_open(&file.archive, config->path) ?:
				      finding_file_parse(&file);
	struct vm_spec spec = {
		.kernel = config->kernel,
		.memory = config->memory ?:
					   MAX(CHECK_DEFAULT_MEMORY,
					       roundup(3 * file.archive.size, GIB)),
		.terminal = config->shell,
		.tolerate_warnings = true,
	};
	int status;

	if (refusal)
		status = fail(STATUS_USAGE,
			      "%s: %s; replay takes a " FINDING_SUFFIX
			      " file as fickle check --out wrote it",
			      config->path, refusal);
	else if (vm_needed(config->kernel))
		status = worker_delegate(&spec);
	else
		status = replay_here(config, &file);
	archive_close(&file.archive);
	return status;
}
