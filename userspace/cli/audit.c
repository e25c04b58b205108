// SPDX-License-Identifier: GPL-2.0-only
/* fickle audit: which of the saves in a test suite could lose a file? */
#include "audit/audit.h"

#include "cli/commands.h"

static struct audit_config config;

static int run(int argc, char **argv)
{
	config.command = argv;
	return audit_main(&config);
}

static const struct opt options[] = {
	{ "ignore", "GLOB",
	  "leave out these files, or the calls made in these sources; may be repeated",
	  .list = &config.ignored },
	{ "baseline", "FILE",
	  "a baseline.txt or report.json whose findings are accepted",
	  .string = &config.baseline },
	{ "out", "DIR", "write the reports here", .string = &config.out },
	{ "only-trace", NULL, "judge nothing, as a benchmark's peer",
	  .flag = &config.only_traces, .hidden = true },
	{},
};

const struct command audit_command = {
	.name = "audit",
	.summary =
		"find unsafe saves in whatever a command runs, such as tests",
	.operands = "-- COMMAND...",
	.description =
		"Run a command once, and judge each time that it rewrites or replaces a file: a power cut must leave the old content or the new. Each mistake is confirmed on the model of POSIX, and reported once for its line.\n"
		"COMMAND runs in the current folder, without a network, and what it writes is thrown away. Its output goes to standard error. If it fails, it is still audited.\n"
		"Exit status: 0 nothing found, 1 findings, 2 wrong usage, 3 inconclusive.",
	.example = "fickle audit -- make test\n"
		   "fickle audit --ignore tests --out out -- pytest",
	.options = options,
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.run = run,
};
