// SPDX-License-Identifier: GPL-2.0-only
/* Has workers run the suite, and starts another after each that loses its kernel. */
#include "contracts/run.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "contracts/transcript.h"
#include "util/alloc.h"

/* For a worker: a 1 for each selected contract that it is to run, and else a 0. */
#define PENDING_VARIABLE "FICKLE_PENDING"
/* A kernel that dies this often will not tell us more. */
#define MAX_LOST 20

int check_kernel(const struct vm_spec *machine, const char *name)
{
	char *argv[] = { "true", NULL };
	struct vm_spec spec = *machine;

	spec.argv = argv;
	spec.kernel = name;
	spec.no_stdin = true;
	return vm_run(&spec).end == VM_BAD_SPEC ? STATUS_USAGE : 0;
}

void run_as_worker(const struct suite *suite, struct matrix *matrix)
{
	const char *pending = getenv(PENDING_VARIABLE) ?: "";

	if (strlen(pending) != matrix->nr_contracts)
		die(STATUS_INCONCLUSIVE,
		    "the suite has changed during the run");
	for (size_t i = 0; i < matrix->nr_contracts; i++)
		matrix->contracts[i].pending = pending[i] == '1';
	suite_run(suite, matrix, STDOUT_FILENO);
}

struct run {
	const struct suite *suite;
	const struct vm_spec *vm;
	struct matrix *matrix;
	size_t kernel;
	struct vm_result result; /* of the latest worker */
};

/* Returns as transcript_read() does. */
static struct contract *run_pending(struct run *run)
{
	struct workers worker = { .vm = run->vm };
	struct matrix *matrix = run->matrix;
	char *pending = xcalloc(matrix->nr_contracts + 1, 1);
	struct contract *unfinished;

	for (size_t i = 0; i < matrix->nr_contracts; i++)
		pending[i] = matrix->contracts[i].pending ? '1' : '0';
	setenv(PENDING_VARIABLE, pending, 1);
	workers_run(&worker);
	run->result = worker.all->result;
	unfinished = transcript_read(worker.all->output->str,
				     worker.all->output->len, run->suite,
				     matrix, run->kernel);
	workers_free(&worker);
	free(pending);
	return unfinished;
}

static bool lost_the_kernel(const struct vm_result *result)
{
	return result->end == VM_DIED || result->end == VM_HUNG;
}

/* A kernel takes its last output with it, so only a run alone shows who is to blame. */
static void run_alone(struct run *run, struct contract *suspect)
{
	struct matrix *matrix = run->matrix;
	bool *others = xcalloc(matrix->nr_contracts, sizeof(*others));

	for (size_t i = 0; i < matrix->nr_contracts; i++) {
		struct contract *contract = &matrix->contracts[i];

		others[i] = contract->pending && contract != suspect;
		contract->pending = contract == suspect;
	}
	message("running %s alone, and then the rest", suspect->name);
	run_pending(run);
	if (lost_the_kernel(&run->result))
		outcome_set_error(&suspect->on[run->kernel],
				  "%s while it ran alone",
				  vm_trouble(&run->result));
	for (size_t i = 0; i < matrix->nr_contracts; i++)
		matrix->contracts[i].pending = others[i];
	free(others);
}

static bool any_pending(const struct matrix *matrix)
{
	for (size_t i = 0; i < matrix->nr_contracts; i++)
		if (matrix->contracts[i].pending)
			return true;
	return false;
}

int run_on_kernel(const struct suite *suite, const struct vm_spec *machine,
		  struct matrix *matrix, size_t kernel, struct report *report)
{
	struct kernel *which = &matrix->kernels[kernel];
	struct vm_spec vm = machine ? *machine : (struct vm_spec){};
	struct run run = { suite, machine ? &vm : NULL, matrix, kernel, {} };
	const struct vm_result *result = &run.result;

	vm.kernel = which->name;
	for (size_t i = 0; i < matrix->nr_contracts; i++)
		matrix->contracts[i].pending = true;
	for (int lost = 0; lost < MAX_LOST && any_pending(matrix); lost++) {
		struct contract *suspect = run_pending(&run);

		if (vm_trouble(result) || result->status)
			report_inconclusive(
				report, "%s: %s", which->name,
				vm_trouble(result) ?:
					"the suite could not be run");
		if (!suspect || !lost_the_kernel(result))
			break;
		run_alone(&run, suspect);
	}
	if (*result->release || !machine)
		which->release =
			xstrdup(machine ? result->release : which->name);
	return result->end == VM_BAD_SPEC ? STATUS_USAGE : 0;
}
