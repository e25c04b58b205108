/* SPDX-License-Identifier: GPL-2.0-only */
/* The words for the ABI's numbers. Scripts depend on them. */
#ifndef DEVICE_NAMES_H
#define DEVICE_NAMES_H

#include <fickle.h>

#include "util/json.h"

#define ON_STREAM (1U << FICKLE_STREAM)
#define ON_FILE (1U << FICKLE_FILE)
#define ON_DISK (1U << FICKLE_DISK)
#define ON_SOCKET (1U << FICKLE_SOCKET)
#define ON_STORE (ON_FILE | ON_DISK)
#define ON_ANY (ON_STREAM | ON_STORE | ON_SOCKET)

/* Each list ends with NULL. These are indexed by value... */
extern const char *const keep_names[];
extern const char *const view_names[];
/* ...these by bit number... */
extern const char *const rule_op_names[];
extern const char *const io_names[];
extern const char *const state_names[];
/* ...and this one like ready_bits. */
extern const char *const ready_names[];
extern const uint32_t ready_bits[];

const char *type_name(unsigned int type);
const char *op_name(unsigned int op);

struct statistic {
	const char *name;
	enum fickle_stat stat;
	unsigned int types; /* ON_* */
	const char *meaning;
};

extern const struct statistic statistics[]; /* ends with {} */

/*
 * The names of the bits in @mask: "in,hup" or "none" as a new string, or an
 * array. A NULL @bits means that the names are indexed by bit number.
 */
char *mask_phrase(uint64_t mask, const char *const *names,
		  const uint32_t *bits);
struct json_object *mask_to_json(uint64_t mask, const char *const *names,
				 const uint32_t *bits);

#endif
