/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs a subcommand from its command line. */
#ifndef UTIL_COMMAND_LINE_H
#define UTIL_COMMAND_LINE_H

#include "util/options.h"

/*
 * Parses @argv, which starts after the command's name, and runs @command or
 * prints its help. Returns the exit status.
 */
int command_run(const struct command *command, int argc, char **argv);

/* The running command and what it was given, unparsed, to run it again. */
const char *command_name(void);
char *const *command_arguments(void);

#endif
