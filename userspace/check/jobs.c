// SPDX-License-Identifier: GPL-2.0-only
/* Workers send reports on standard output, and save findings straight to --out. */
#include "check/jobs.h"

#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "report/progress.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/data.h"
#include "util/file.h"
#include "vm/vm.h"

struct job {
	struct vm_spec spec;
	struct strlist argv;
};

/* Only for a kernel that hangs: each phase has its own, much closer limit. */
static uint64_t vm_time_limit(const struct check_config *config)
{
	uint64_t limit = 20 * 60 * NSEC_PER_SEC + 4 * config->budget;

	for (int kind = 0; kind < NR_PHASES; kind++)
		limit += 4 * config->limits[kind];
	return limit * __builtin_popcount(config->filesystems);
}

static void prepare(struct job *job, const struct check_config *config,
		    uint64_t number, const char *shared)
{
	bool draws = number == 1 && isatty(STDERR_FILENO);

	strlist_add(&job->argv, program_path());
	strlist_add(&job->argv, "check");
	strlist_addf(&job->argv, "--job=%" PRIu64, number);
	if (shared)
		strlist_addf(&job->argv, "--job-recording=%s", shared);
	for (char *const *word = command_arguments(); *word; word++)
		strlist_add(&job->argv, *word);
	job->spec = (struct vm_spec){
		.kernel = config->kernel,
		/* The module may use half, and the log most of that. */
		.memory = config->memory ?:
					   MAX(CHECK_DEFAULT_MEMORY,
					       roundup(config->log_limit / 3 * 8, GIB)),
		.timeout = vm_time_limit(config),
		.argv = job->argv.items,
		.stdout_fd = memfd_create("report", MFD_CLOEXEC),
		.no_stdin = true,
		.tolerate_warnings = true,
	};
	if (job->spec.stdout_fd < 0)
		die(STATUS_INCONCLUSIVE, "cannot make room for a report: %m");
	if (number > 1 || !getenv("FICKLE_PROGRESS"))
		strlist_addf(&job->spec.env, "FICKLE_PROGRESS=%s",
			     draws ? "always" : "never");
	if (config->out)
		strlist_add(&job->spec.rw, config->out);
	if (shared ?: config->recording)
		strlist_add(&job->spec.rw, shared ?: config->recording);
}

/* The last report that arrived whole, or NULL. */
static struct report *last_report(int fd)
{
	struct report *report = NULL;
	char *data, *end, *start, path[32];
	size_t size;

	if (lseek(fd, 0, SEEK_SET) || read_all(fd, GIB, &data, &size))
		return NULL;
	end = memrchr(data, '\0', size);
	if (end) {
		start = memrchr(data, '\0', end - data);
		start = start ? start + 1 : data;
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		if (!ftruncate(fd, 0) && !lseek(fd, 0, SEEK_SET) &&
		    !write_all(fd, start, end - start))
			report = report_load(path, "check");
	}
	free(data);
	return report;
}

/* Of two jobs' files for one cause, the first stays. */
static void drop_duplicates(const struct report *whole,
			    const struct report *part, const char *folder)
{
	for (size_t i = 0; i < part->nr_findings; i++) {
		struct finding *finding = part->findings[i];
		char *path;

		if (!finding->replay || !report_find(whole, finding->key))
			continue;
		path = xasprintf("%s/%s", folder, finding->replay);
		unlink(path);
		free(path);
		free(finding->replay);
		finding->replay = NULL;
	}
}

static void gather(const struct check_config *config, struct report *report,
		   const struct job *job, const struct vm_result *result)
{
	struct report *part = last_report(job->spec.stdout_fd);

	if (result->end != VM_EXITED)
		report_inconclusive(report, result->end == VM_NOT_STARTED ?
						    "the VM did not start" :
						    "the VM died");
	else if (result->status || !part)
		report_inconclusive(report,
				    "the check ended early, with status %d",
				    result->status);
	if (result->warned)
		report_warn(
			report,
			"the kernel reported a bug of its own during the check; standard error has its message");
	if (part) {
		drop_duplicates(report, part, config->out);
		report_merge(report, part);
	}
	if (*result->release) {
		free(report->kernel);
		report->kernel = xstrdup(result->release);
	}
}

static bool is_refusal(const struct vm_result *result)
{
	return result->end == VM_BAD_SPEC ||
	       (result->end == VM_EXITED && result->status == STATUS_USAGE);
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

/* Recordings can be gigabytes, and a signal leaves us no chance to tidy up. */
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

int jobs_run(const struct check_config *config, struct report *report)
{
	size_t count = config->record_only ? 1 : config->jobs;
	struct job *jobs = xcalloc(count, sizeof(*jobs));
	struct vm *vms = xcalloc(count, sizeof(*vms)), *ended;
	char *shared = NULL;
	int status = 0;

	if (count > 1 && !config->recording)
		shared = make_shared_folder();
	for (size_t i = 0; i < count; i++) {
		prepare(&jobs[i], config, i + 1, shared);
		vm_start(&vms[i], &jobs[i].spec);
	}
	while (!status && (ended = vm_wait(vms, count)))
		if (is_refusal(&ended->result))
			status = STATUS_USAGE;
	for (size_t i = 0; i < count; i++) {
		if (vms[i].pid)
			vm_stop(&vms[i]);
		if (!status)
			gather(config, report, &jobs[i], &vms[i].result);
		close(jobs[i].spec.stdout_fd);
		strlist_free(&jobs[i].spec.env);
		strlist_free(&jobs[i].spec.rw);
		strlist_free(&jobs[i].argv);
	}
	if (shared)
		remove_folder(shared);
	free(shared);
	free(vms);
	free(jobs);
	return status;
}
