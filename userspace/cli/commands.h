/* SPDX-License-Identifier: GPL-2.0-only */
/* The subcommands. Each is defined in the file of its name. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "util/options.h"

extern const struct command help_command;
extern const struct command vm_command;

/* In the order of the help; ends with NULL. */
extern const struct command *const commands[];

/* Returns NULL, after saying so, if there is no such command. */
const struct command *command_find(const char *name);

#endif
