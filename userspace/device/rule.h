/* SPDX-License-Identifier: GPL-2.0-only */
/* Rules as command-line options, and back. */
#ifndef DEVICE_RULE_H
#define DEVICE_RULE_H

#include <fickle.h>

#include "util/json.h"
#include "util/options.h"

/* To include in a command's table. They fill in a draft. */
extern const struct opt rule_options[];

bool rule_drafted(void);

/*
 * Turns the draft into @rule and starts an empty one. Returns NULL, or the
 * cause (to free) if the options do not make one rule. @aimed says that the
 * caller will set the rule's inode.
 */
char *rule_take(struct fickle_rule *rule, bool aimed);

/* The options that make this rule, as a new string. */
char *rule_format(const struct fickle_rule *rule);
struct json_object *rule_to_json(const struct fickle_rule *rule);

#endif
