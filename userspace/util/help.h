/* SPDX-License-Identifier: GPL-2.0-only */
/* A command's table, printed for people and for scripts. */
#ifndef UTIL_HELP_H
#define UTIL_HELP_H

#include "util/json.h"
#include "util/options.h"

bool is_help_option(const char *word);
void help_print(FILE *out, const struct command *command);
/* One row of a two-column list, aligned with the options. */
void help_print_row(FILE *out, const char *term, const char *meaning);
/* The help of @opt with its choices, as a new string. */
char *help_of_option(const struct opt *opt);
struct json_object *help_to_json(const struct command *command);

#endif
