// SPDX-License-Identifier: GPL-2.0-only
/* Collects a transcript of the suite, here or from a VM, and reads it. */
#include "contracts/run.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "contracts/transcript.h"
#include "util/alloc.h"
#include "util/data.h"
#include "util/file.h"

#define MAX_TRANSCRIPT GIB

static int open_transcript(void)
{
	int fd = memfd_create("transcript", MFD_CLOEXEC);

	if (fd < 0)
		die(STATUS_INCONCLUSIVE, "cannot keep the tests' output: %m");
	return fd;
}

static void close_transcript(int fd, const struct suite *suite,
			     struct matrix *matrix, size_t kernel)
{
	size_t size;
	char *text;

	if (lseek(fd, 0, SEEK_SET) ||
	    read_all(fd, MAX_TRANSCRIPT, &text, &size))
		die(STATUS_INCONCLUSIVE, "cannot read the tests' output: %m");
	transcript_read(text, size, suite, matrix, kernel);
	free(text);
	close(fd);
}

void run_here(const struct suite *suite, struct matrix *matrix)
{
	int fd = open_transcript();

	matrix->kernels[0].release = xstrdup(matrix->kernels[0].name);
	suite_run(suite, matrix, fd);
	close_transcript(fd, suite, matrix, 0);
}

int check_kernel(const struct vm_spec *machine, const char *name)
{
	char *argv[] = { "true", NULL };
	struct vm_spec spec = *machine;

	spec.argv = argv;
	spec.kernel = name;
	spec.no_stdin = true;
	return vm_run(&spec).end == VM_BAD_SPEC ? STATUS_USAGE : 0;
}

/* Why the VM's run cannot be trusted, or NULL. */
static const char *vm_trouble(const struct vm_result *result)
{
	switch (result->end) {
	case VM_EXITED:
		return result->status ? "the suite could not be run" : NULL;
	case VM_WARNED:
		return "the kernel reported a bug";
	case VM_TIMED_OUT:
		return "the VM ran out of time";
	case VM_DIED:
		return "the VM died";
	default:
		return "the VM did not start";
	}
}

int run_in_vm(const struct suite *suite, const struct vm_spec *machine,
	      struct matrix *matrix, size_t kernel, struct report *report)
{
	struct kernel *which = &matrix->kernels[kernel];
	struct vm_spec spec = *machine;
	struct strlist argv = {};
	struct vm_result result;

	strlist_add(&argv, program_path());
	strlist_add(&argv, "contracts");
	strlist_add(&argv, "--" TRANSCRIPT_OPTION);
	for (char *const *word = command_arguments(); *word; word++)
		strlist_add(&argv, *word);
	if (isatty(STDERR_FILENO) && !getenv("FICKLE_PROGRESS"))
		strlist_add(&spec.env, "FICKLE_PROGRESS=always");
	spec.argv = argv.items;
	spec.kernel = which->name;
	spec.no_stdin = true;
	spec.stdout_fd = open_transcript();

	result = vm_run(&spec);
	close_transcript(spec.stdout_fd, suite, matrix, kernel);
	strlist_free(&argv);
	strlist_free(&spec.env);

	if (*result.release)
		which->release = xstrdup(result.release);
	if (vm_trouble(&result))
		report_inconclusive(report, "%s: %s", which->name,
				    vm_trouble(&result));
	return result.end == VM_BAD_SPEC ? STATUS_USAGE : 0;
}
