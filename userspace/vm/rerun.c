// SPDX-License-Identifier: GPL-2.0-only
/* Decides whether a subcommand runs here, and otherwise moves it into a VM. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/data.h"
#include "util/message.h"
#include "vm/vm.h"

#define RERUN_VARIABLE "FICKLE_RERUN"

bool vm_inside(void)
{
	return getenv("FICKLE_VM");
}

bool vm_emulated(void)
{
	return !strcmp(getenv("FICKLE_VM") ?: "", "tcg");
}

bool vm_needed(const char *kernel)
{
	if (getenv(RERUN_VARIABLE))
		return false;
	return kernel || access("/dev/fickle-control", F_OK);
}

int vm_rerun(const char *name, const struct vm_spec *spec)
{
	struct vm_spec own = *spec;
	struct strlist argv = {};
	struct vm_result result;

	strlist_add(&argv, program_path());
	strlist_add(&argv, name);
	for (char *const *word = command_arguments(); *word; word++)
		strlist_add(&argv, *word);
	own.argv = argv.items;
	own.env = (struct strlist){};
	strlist_add(&own.env, RERUN_VARIABLE "=1");
	for (size_t i = 0; i < spec->env.count; i++)
		strlist_add(&own.env, spec->env.items[i]);

	result = vm_run(&own);
	strlist_free(&argv);
	strlist_free(&own.env);
	if (result.end == VM_EXITED && result.status > STATUS_INCONCLUSIVE)
		return fail(
			STATUS_INCONCLUSIVE,
			"%s ended with status %d in the VM; it may have run out of memory",
			name, result.status);
	return vm_exit_status(&result, STATUS_INCONCLUSIVE);
}
