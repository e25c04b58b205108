// SPDX-License-Identifier: GPL-2.0-only
/* Reads the transcript that a worker prints as it runs the suite. */
#include "contracts/run.h"

#include "contracts/transcript.h"
#include "util/alloc.h"

int check_kernel(const struct vm_spec *machine, const char *name)
{
	char *argv[] = { "true", NULL };
	struct vm_spec spec = *machine;

	spec.argv = argv;
	spec.kernel = name;
	spec.no_stdin = true;
	return vm_run(&spec).end == VM_BAD_SPEC ? STATUS_USAGE : 0;
}

int run_on_kernel(const struct suite *suite, const struct vm_spec *machine,
		  struct matrix *matrix, size_t kernel, struct report *report)
{
	struct kernel *which = &matrix->kernels[kernel];
	struct vm_spec vm = machine ? *machine : (struct vm_spec){};
	struct workers worker = { .vm = machine ? &vm : NULL };
	struct vm_result result;

	vm.kernel = which->name;
	workers_run(&worker);
	result = worker.all->result;
	transcript_read(worker.all->output->str, worker.all->output->len, suite,
			matrix, kernel);
	workers_free(&worker);

	if (*result.release || !machine)
		which->release =
			xstrdup(machine ? result.release : which->name);
	if (vm_trouble(&result) || result.status)
		report_inconclusive(report, "%s: %s", which->name,
				    vm_trouble(&result) ?:
					    "the suite could not be run");
	return result.end == VM_BAD_SPEC ? STATUS_USAGE : 0;
}
