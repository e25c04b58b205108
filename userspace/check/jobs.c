// SPDX-License-Identifier: GPL-2.0-only
/* What a check's workers need: VMs, and folders that they all write to. */
#include "check/jobs.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "check/formats/finding_file.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "vm/worker.h"

/* Only for a kernel that hangs: each phase has its own, much closer limit. */
static uint64_t vm_time_limit(const struct check_config *config)
{
	uint64_t limit = 20 * 60 * NSEC_PER_SEC + 4 * config->budget;

	for (int kind = 0; kind < NR_PHASES; kind++)
		limit += 4 * config->limits[kind];
	return limit * __builtin_popcount(config->filesystems);
}

static int remove_one(const char *path, const struct stat *found, int type,
		      struct FTW *place)
{
	return remove(path);
}

static void remove_folder(const char *path)
{
	nftw(path, remove_one, 2, FTW_DEPTH | FTW_PHYS);
}

/* Recordings can be gigabytes, and SIGKILL leaves us no chance to tidy up. */
static void remove_when_we_end(const char *path)
{
	int ends[2];
	char byte;

	if (pipe2(ends, O_CLOEXEC))
		return;
	if (!fork()) {
		setsid();
		close(ends[1]);
		close_range(STDIN_FILENO, STDERR_FILENO, 0);
		if (!read(ends[0], &byte, 1))
			remove_folder(path);
		_exit(0);
	}
	close(ends[0]);
}

static char *make_shared_folder(void)
{
	char *path = xasprintf("%s/fickle-check-XXXXXX",
			       getenv("TMPDIR") ?: "/var/tmp");

	if (!mkdtemp(path))
		die(STATUS_USAGE, "%s: %m; name a folder with --recording",
		    path);
	remove_when_we_end(path);
	return path;
}

/* A worker that is stopped as it saves a finding leaves its temporary file. */
static void remove_unfinished_files(const char *folder)
{
	GDir *listing = g_dir_open(folder, 0, NULL);
	const char *name;

	if (!listing)
		return;
	while ((name = g_dir_read_name(listing))) {
		char *path = xasprintf("%s/%s", folder, name);

		if (g_pattern_match_simple("*" FINDING_SUFFIX ".partial-*",
					   name))
			unlink(path);
		free(path);
	}
	g_dir_close(listing);
}

int jobs_run(const struct check_config *config, struct report *report)
{
	struct vm_spec vm = {
		.kernel = config->kernel,
		/* The module may use half, and the log most of that. */
		.memory = config->memory ?:
					   MAX(CHECK_DEFAULT_MEMORY,
					       roundup(config->log_limit / 3 * 8, GIB)),
		.timeout = vm_time_limit(config),
		.tolerate_warnings = true,
	};
	struct workers workers = {};
	char *shared = NULL, *option = NULL;
	int status;

	if (vm_needed(config->kernel)) {
		workers.vm = &vm;
		workers.count = config->record_only ? 1 : config->jobs;
	} else if (config->jobs > 1) {
		report_note(
			report,
			"jobs need a VM each, so on this kernel there was one; give --kernel to have more");
	}
	if (workers.count > 1 && !config->recording) {
		shared = make_shared_folder();
		option = xasprintf("--job-recording=%s", shared);
		workers.option = option;
	}
	if (config->out)
		strlist_add(&vm.rw, config->out);
	if (shared ?: config->recording)
		strlist_add(&vm.rw, shared ?: config->recording);

	status = workers_gather(&workers, report, config->out);
	if (workers.signal && config->out)
		remove_unfinished_files(config->out);
	if (shared)
		remove_folder(shared);
	strlist_free(&vm.rw);
	free(option);
	free(shared);
	return status;
}
