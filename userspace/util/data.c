// SPDX-License-Identifier: GPL-2.0-only
/* PREFIX/bin/fickle keeps its data in PREFIX/lib/fickle, wherever PREFIX is. */
#include <libgen.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/data.h"
#include "util/message.h"

const char *program_path(void)
{
	static char *path;

	if (!path)
		path = realpath("/proc/self/exe", NULL);
	if (!path)
		die(STATUS_INCONCLUSIVE,
		    "cannot find the running program: %m; is /proc mounted?");
	return path;
}

char *data_path(const char *name)
{
	char *program = xstrdup(program_path());
	char *path;

	path = xasprintf("%s/lib/fickle/%s", dirname(dirname(program)), name);
	free(program);
	return path;
}
